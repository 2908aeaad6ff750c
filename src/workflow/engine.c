#include "workflow/engine_internal.h"

static void tell(struct engine *engine, int number, enum node_news news)
{
    if (engine->listener)
        engine->listener(number, news, engine->context);
}

static void move(struct engine *engine, int number, enum node_stage stage, enum node_news news)
{
    graph_node(engine->graph, number)->progress.stage = stage;
    lanes_place(engine, number);
    tell(engine, number, news);
}

/* Its last cluster is remembered, for the next one to learn from. */
static void start_try(struct node *node, int try)
{
    node->progress = (struct node_progress){ .try = try,
                                             .cluster = node->progress.cluster,
                                             .is_stale = node->progress.is_stale };
}

/* Undoing. The lanes must be rebuilt after each of these two. */

static void undo(struct engine *engine, int number)
{
    struct node *node = graph_node(engine->graph, number);
    bool was_begun =
        node->progress.stage != STAGE_FRESH || node->progress.try > 0 || node->progress.is_stale;

    engine->standings[number].due_ms = 0;
    if (node_is_under_way(node))
        node->progress.is_void = true;
    else
        start_try(node, 0);
    if (was_begun || node->progress.is_void)
        tell(engine, number, NEWS_MOVED);
}

/* A FINAL node that has not begun is still to run, and one that has is not to run again. */
static void undo_unfinished(struct engine *engine)
{
    for (int i = 0; i < graph_size(engine->graph); i++) {
        struct node *node = graph_node(engine->graph, i);

        if (node->kind == NODE_JOIN || node_has_ended(node) ||
            (i == engine->final && engine->phase < PHASE_FINAL))
            continue;
        undo(engine, i);
        if (i == engine->final && !node_is_under_way(node))
            move(engine, i, STAGE_FAILED, NEWS_FAILED);
    }
}

static void settle_void(struct engine *engine, int number)
{
    start_try(graph_node(engine->graph, number), 0);
    if (engine->graph->is_open)
        move(engine, number, STAGE_FAILED, NEWS_WITHDRAWN);
    else if (number == engine->final)
        move(engine, number, STAGE_FAILED, NEWS_FAILED);
    else
        move(engine, number, STAGE_FRESH, NEWS_MOVED);
}

/* Ends the step that is under way, and returns whether it counts. */
static bool end_step(struct engine *engine, int number)
{
    bool is_void = graph_node(engine->graph, number)->progress.is_void;

    lanes_leave(engine, number);
    if (is_void)
        settle_void(engine, number);
    return !is_void;
}

/* Judging */

static void succeed(struct engine *engine, int number)
{
    move(engine, number, STAGE_SUCCEEDED, NEWS_SUCCEEDED);
    lanes_release_children(engine, number);
}

static void fail(struct engine *engine, int number)
{
    move(engine, number, STAGE_FAILED, NEWS_FAILED);
    lanes_block_children(engine, number);
}

static void abort_workflow(struct engine *engine, int number)
{
    engine->halt =
        (struct halt){ WORKFLOW_ABORTED, graph_node(engine->graph, number)->rules.abort_with };
    tell(engine, number, NEWS_ABORTS);
    undo_unfinished(engine);
    lanes_rebuild(engine);
}

/* A submit file that is wrong would be so again. */
static void judge(struct engine *engine, int number, int result)
{
    struct node *node = graph_node(engine->graph, number);
    bool aborts = result == node->rules.abort_on && engine->phase == PHASE_NODES;

    if (result == 0) {
        succeed(engine, number);
    } else if (aborts || node->progress.try >= node->rules.retries ||
               result == node->rules.unless_exit ||
               node->progress.job_result == RESULT_NOT_SUBMITTED) {
        fail(engine, number);
    } else {
        tell(engine, number, NEWS_WILL_RETRY);
        start_try(node, node->progress.try + 1);
        move(engine, number, STAGE_FRESH, NEWS_MOVED);
    }
    if (aborts)
        abort_workflow(engine, number);
}

static void after_jobs(struct engine *engine, int number)
{
    const struct node *node = graph_node(engine->graph, number);

    if (node->rules.scripts[SCRIPT_POST].exists)
        move(engine, number, STAGE_POST, NEWS_MOVED);
    else
        judge(engine, number, node->progress.job_result);
}

static void after_pre(struct engine *engine, int number, int result)
{
    struct node *node = graph_node(engine->graph, number);

    if (result == node->rules.pre_skip) {
        succeed(engine, number);
        return;
    }
    node->progress.pre_result = result;
    if (result == 0) {
        move(engine, number, STAGE_SUBMIT, NEWS_MOVED);
    } else if (engine->throttles.always_runs_post && node->rules.scripts[SCRIPT_POST].exists &&
               result != node->rules.abort_on) {
        node->progress.job_result = RESULT_NOT_RUN;
        move(engine, number, STAGE_POST, NEWS_MOVED);
    } else {
        judge(engine, number, result);
    }
}

/* Events */

void engine_script_ended(struct engine *engine, int number, enum script_kind script, int result,
                         int64_t now_ms)
{
    struct node *node = graph_node(engine->graph, number);
    const struct script_rules *rules = &node->rules.scripts[script];

    if (script == SCRIPT_HOLD) {
        engine->scripts[script].taken--;
        engine->standings[number].wants_hold_script = false;
    } else if (!end_step(engine, number)) {
        return;
    } else if (result != 0 && result == rules->defer_on) {
        engine->standings[number].due_ms = now_ms + MAX(rules->defer_s * INT64_C(1000), 1);
        lanes_place(engine, number);
    } else if (script == SCRIPT_PRE) {
        after_pre(engine, number, result);
    } else {
        node->progress.post_result = result;
        judge(engine, number, result);
    }
}

/* Its jobs keep the place that the submit took. */
void engine_submitted(struct engine *engine, int number, int cluster)
{
    struct node_progress *progress = &graph_node(engine->graph, number)->progress;

    if (cluster) {
        engine->submitting--;
        progress->is_busy = progress->is_stale = false;
        progress->cluster = cluster;
        move(engine, number, STAGE_JOBS, NEWS_MOVED);
    } else if (end_step(engine, number)) {
        progress->job_result = RESULT_NOT_SUBMITTED;
        after_jobs(engine, number);
    }
}

void engine_postpone(struct engine *engine, int number, int64_t until_ms)
{
    engine->submits_due_ms = until_ms;
    if (end_step(engine, number))
        lanes_place(engine, number);
}

static void settle_orphans(struct engine *engine)
{
    for (int i = 0; i < graph_size(engine->graph); i++) {
        const struct node *node = graph_node(engine->graph, i);

        if (node->progress.is_void && !node_is_under_way(node))
            settle_void(engine, i);
    }
}

void engine_lose_orders(struct engine *engine)
{
    GSequence *holds = engine->scripts[SCRIPT_HOLD].waiting;

    g_sequence_remove_range(g_sequence_get_begin_iter(holds), g_sequence_get_end_iter(holds));
    engine->scripts[SCRIPT_HOLD].taken = 0;
    for (int i = 0; i < graph_size(engine->graph); i++) {
        graph_node(engine->graph, i)->progress.is_busy = false;
        if (engine->standings[i].wants_hold_script) {
            engine->standings[i].wants_hold_script = false;
            lanes_add_hold_script(engine, i);
        }
    }
    settle_orphans(engine);
    lanes_rebuild(engine);
}

void engine_job_held(struct engine *engine, int number)
{
    if (graph_node(engine->graph, number)->rules.scripts[SCRIPT_HOLD].exists)
        lanes_add_hold_script(engine, number);
}

void engine_job_failed(struct engine *engine, int number, int proc, int result)
{
    struct node_progress *progress = &graph_node(engine->graph, number)->progress;

    if (progress->job_result != 0 || (progress->is_void && !engine->graph->is_open))
        return;
    progress->job_result = result;
    progress->failed_proc = proc;
    move(engine, number, STAGE_JOBS, NEWS_MOVED);
}

/* Jobs may all succeed before their withdrawal reaches them, and that work is not to be lost. */
void engine_jobs_ended(struct engine *engine, int number)
{
    struct node_progress *progress = &graph_node(engine->graph, number)->progress;

    if (engine->graph->is_open && progress->job_result == 0)
        progress->is_void = false;
    if (end_step(engine, number))
        after_jobs(engine, number);
}

void engine_count_idle_jobs(struct engine *engine, int change)
{
    engine->idle_jobs += change;
}

void engine_pause(struct engine *engine, bool is_paused)
{
    engine->is_paused = is_paused;
}

void engine_remove(struct engine *engine)
{
    engine->halt = (struct halt){ WORKFLOW_REMOVED, 1 };
    engine->is_paused = false;
    if (engine->graph->is_open)
        return;
    undo_unfinished(engine);
    lanes_rebuild(engine);
}

int engine_rerun(struct engine *engine, int number)
{
    struct node_numbers nodes;

    if (engine->phase != PHASE_NODES || engine->halt.cause != WORKFLOW_OK)
        return -1;
    nodes = graph_dependants(engine->graph, number);
    for (int i = 0; i < nodes.count; i++) {
        node_note_rerun(graph_node(engine->graph, nodes.at[i]), i == 0);
        undo(engine, nodes.at[i]);
    }
    lanes_rebuild(engine);
    g_free(nodes.at);
    return nodes.count;
}

/* Orders */

static bool advance_phase(struct engine *engine)
{
    static const enum node_kind awaited[PHASE_OVER][2] = {
        [PHASE_NODES] = { NODE_JOB, NODE_SUBDAG },
        [PHASE_FINAL] = { NODE_FINAL, NODE_FINAL },
        [PHASE_SERVICES] = { NODE_SERVICE, NODE_SERVICE },
    };

    if (engine->phase == PHASE_OVER || engine->active[awaited[engine->phase][0]] > 0 ||
        engine->active[awaited[engine->phase][1]] > 0 ||
        (engine->graph->is_open && engine->verdict == VERDICT_NONE))
        return false;
    if (++engine->phase == PHASE_FINAL && engine->final >= 0)
        lanes_place(engine, engine->final);
    if (engine->phase == PHASE_SERVICES && engine->active[NODE_SERVICE] > 0) {
        undo_unfinished(engine);
        lanes_rebuild(engine);
    }
    return true;
}

bool engine_next(struct engine *engine, int64_t now_ms, struct order *order)
{
    if (lanes_next_cancel(engine, order))
        return true;
    if (engine->is_paused || engine->phase == PHASE_OVER)
        return false;
    if (advance_phase(engine)) {
        *order = (struct order){ .kind = engine->phase == PHASE_OVER ? ORDER_END : ORDER_NOTHING };
        return true;
    }
    if (!lanes_next(engine, now_ms, order))
        return false;
    if (order->kind == ORDER_SUBMIT && graph_node(engine->graph, order->node)->rules.is_noop) {
        order->kind = ORDER_NOTHING;
        engine_jobs_ended(engine, order->node);
    }
    return true;
}

/* Questions */

enum node_state engine_state(const struct engine *engine, int number)
{
    return engine->standings[number].state;
}

int engine_check_unblocked(const struct engine *engine, int number, struct xp_error *err)
{
    int above = number;

    if (engine_state(engine, number) != NODE_FUTILE)
        return 0;
    while (engine_state(engine, above) != NODE_FAILED) {
        const int *parent = graph_node(engine->graph, above)->parents.at;

        while (!engine->standings[*parent].is_futile &&
               engine_state(engine, *parent) != NODE_FAILED)
            parent++;
        above = *parent;
    }
    return xp_fail(err, "%.400s waits for %.400s, which has failed; retry that",
                   graph_node(engine->graph, number)->name, graph_node(engine->graph, above)->name);
}

const struct node_counts *engine_counts(const struct engine *engine)
{
    return &engine->counts;
}

struct halt engine_halt(const struct engine *engine)
{
    return engine->halt;
}

/* The failures in an open graph may have been dealt with. */
static bool has_failed(const struct engine *engine)
{
    return engine->graph->is_open ? engine->verdict == VERDICT_FAILURE
                                  : engine->counts.of[NODE_FAILED] > 0;
}

enum workflow_status engine_status(const struct engine *engine)
{
    if (engine->halt.cause != WORKFLOW_OK)
        return engine->halt.cause;
    return has_failed(engine) ? WORKFLOW_HAS_FAILURES : WORKFLOW_OK;
}

int engine_exit_code(const struct engine *engine)
{
    if (engine->final >= 0 && engine->halt.cause != WORKFLOW_REMOVED)
        return engine_state(engine, engine->final) != NODE_DONE;
    if (engine->halt.cause != WORKFLOW_OK)
        return engine->halt.exit_code;
    return has_failed(engine);
}

bool engine_leaves_work(const struct engine *engine)
{
    bool is_content = engine->graph->is_open ||
                      (engine->halt.cause == WORKFLOW_ABORTED && engine->halt.exit_code == 0);

    return engine_exit_code(engine) != 0 ||
           (!is_content && engine->counts.of[NODE_DONE] < engine->counts.total);
}

struct engine *engine_new(struct graph *graph, const struct throttles *throttles, struct halt halt,
                          engine_listener *listener, void *context)
{
    struct engine *engine = g_new(struct engine, 1);

    *engine = (struct engine){ .graph = graph,
                               .throttles = *throttles,
                               .listener = listener,
                               .context = context,
                               .halt = halt,
                               .final = -1 };
    for (int i = 0; i < graph_size(graph); i++) {
        const struct node *node = graph_node(graph, i);

        if (node->kind != NODE_FINAL)
            continue;
        engine->final = i;
        if (node->progress.stage != STAGE_FRESH || node->progress.is_busy)
            engine->phase = PHASE_FINAL;
    }
    lanes_init(engine);
    settle_orphans(engine);
    lanes_rebuild(engine);
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    lanes_clear(engine);
    g_free(engine);
}
