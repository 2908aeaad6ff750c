#include "base/order.h"
#include "workflow/engine_internal.h"

/* Enough to keep a steward busy, and few enough that a better node soon has its turn. */
enum { MOST_SUBMITTING = 64 };

/* Lanes */

static int compare_urgency(const void *a, const void *b, void *context)
{
    const struct engine *engine = context;
    const struct node *left = graph_node(engine->graph, GPOINTER_TO_INT(a));
    const struct node *right = graph_node(engine->graph, GPOINTER_TO_INT(b));
    int order = XP_ORDER(right->rules.priority, left->rules.priority);

    if (order == 0)
        order = XP_ORDER(right->height, left->height);
    if (order == 0 && engine->graph->is_open)
        order = XP_ORDER(engine->standings[GPOINTER_TO_INT(a)].turn,
                         engine->standings[GPOINTER_TO_INT(b)].turn);
    return order ? order : XP_ORDER(GPOINTER_TO_INT(a), GPOINTER_TO_INT(b));
}

static int compare_due(const void *a, const void *b, void *context)
{
    const struct standing *standings = context;

    return XP_ORDER(standings[GPOINTER_TO_INT(a)].due_ms, standings[GPOINTER_TO_INT(b)].due_ms);
}

static int first_of(GSequence *sequence)
{
    return GPOINTER_TO_INT(g_sequence_get(g_sequence_get_begin_iter(sequence)));
}

static int pop(GSequence *sequence)
{
    int number = first_of(sequence);

    g_sequence_remove(g_sequence_get_begin_iter(sequence));
    return number;
}

static void empty(GSequence *sequence)
{
    g_sequence_remove_range(g_sequence_get_begin_iter(sequence), g_sequence_get_end_iter(sequence));
}

/* Nodes mostly come in order, which spares the search. */
static void lane_join(struct engine *engine, struct lane *lane, int number)
{
    GSequenceIter *last = g_sequence_iter_prev(g_sequence_get_end_iter(lane->waiting));
    void *item = GINT_TO_POINTER(number);

    if (g_sequence_iter_is_end(last) || compare_urgency(g_sequence_get(last), item, engine) < 0)
        g_sequence_append(lane->waiting, item);
    else
        g_sequence_insert_sorted(lane->waiting, item, compare_urgency, engine);
}

static bool lane_is_full(const struct lane *lane)
{
    return lane->limit > 0 && lane->taken >= lane->limit;
}

static bool lane_moves(const struct lane *lane)
{
    return !lane_is_full(lane) && !g_sequence_is_empty(lane->waiting);
}

static void lane_free(void *lane)
{
    g_sequence_free(((struct lane *)lane)->waiting);
    g_free(lane);
}

/* NULL if its category has no limit. */
static struct lane *category_of(struct engine *engine, const struct node *node)
{
    void *key = GINT_TO_POINTER(node->rules.category);
    struct lane *lane = g_hash_table_lookup(engine->categories, key);

    if (!lane && node->rules.category_limit > 0) {
        lane = g_new(struct lane, 1);
        *lane = (struct lane){ g_sequence_new(NULL), .limit = node->rules.category_limit };
        g_hash_table_insert(engine->categories, key, lane);
    }
    return lane;
}

/* Where a node is */

/* A fresh node that has no PRE script begins with its submit. */
static enum node_stage step_of(const struct node *node)
{
    if (node->progress.stage == STAGE_FRESH && !node->rules.scripts[SCRIPT_PRE].exists)
        return STAGE_SUBMIT;
    return node->progress.stage;
}

static bool is_throttled(const struct node *node)
{
    return !node->rules.is_noop && (node->kind == NODE_JOB || node->kind == NODE_SUBDAG);
}

static bool may_begin(const struct engine *engine, int number)
{
    if (engine->graph->is_open)
        return true;
    if (number == engine->final)
        return engine->phase >= PHASE_FINAL;
    return engine->standings[number].awaited == 0 && engine->halt.cause == WORKFLOW_OK &&
           engine->phase < PHASE_SERVICES;
}

static enum node_state state_of(const struct engine *engine, int number)
{
    const struct node *node = graph_node(engine->graph, number);

    if (node_has_ended(node))
        return node->progress.stage == STAGE_SUCCEEDED ? NODE_DONE : NODE_FAILED;
    if (node->progress.stage == STAGE_POST)
        return NODE_IN_POST;
    if (node_is_under_way(node))
        return step_of(node) == STAGE_FRESH ? NODE_IN_PRE : NODE_QUEUED;
    if (node->progress.stage == STAGE_SUBMIT || may_begin(engine, number))
        return NODE_READY;
    return engine->standings[number].is_futile ? NODE_FUTILE : NODE_UNREADY;
}

void lanes_count(struct engine *engine, int number, int change)
{
    enum node_kind kind = graph_node(engine->graph, number)->kind;
    enum node_state state = engine->standings[number].state;

    if (kind == NODE_JOIN || (engine->graph->is_open && state >= NODE_DONE))
        return;
    if (state >= NODE_READY && state <= NODE_IN_POST)
        engine->active[kind] += change;
    if (kind != NODE_SERVICE) {
        engine->counts.of[state] += change;
        engine->counts.total += change;
    }
}

static void renew_state(struct engine *engine, int number)
{
    lanes_count(engine, number, -1);
    engine->standings[number].state = state_of(engine, number);
    lanes_count(engine, number, 1);
}

static void wait_for_step(struct engine *engine, int number)
{
    const struct node *node = graph_node(engine->graph, number);
    enum node_stage step = step_of(node);

    if (engine->standings[number].due_ms)
        g_sequence_insert_sorted(engine->deferred, GINT_TO_POINTER(number), compare_due,
                                 engine->standings);
    else if (step != STAGE_SUBMIT)
        lane_join(engine, &engine->scripts[step == STAGE_POST ? SCRIPT_POST : SCRIPT_PRE], number);
    else if (!is_throttled(node))
        g_queue_push_tail(&engine->unthrottled, GINT_TO_POINTER(number));
    else if (engine->gate && engine->gate(number, engine->context))
        engine->standings[number].is_held_back = true;
    else
        lane_join(engine, &engine->submits, number);
}

void engine_set_gate(struct engine *engine, engine_gate *gate)
{
    engine->gate = gate;
    lanes_rebuild(engine);
}

bool engine_holds_back(const struct engine *engine, int number)
{
    return engine->standings[number].is_held_back;
}

bool engine_let_go(struct engine *engine, int number)
{
    if (!engine_holds_back(engine, number))
        return false;
    engine->standings[number].is_held_back = false;
    lane_join(engine, &engine->submits, number);
    return true;
}

static bool wants_cancel(const struct node *node)
{
    return node_is_under_way(node) &&
           (node->progress.is_void ||
            (node->progress.stage == STAGE_JOBS && node->progress.job_result != 0));
}

void lanes_place(struct engine *engine, int number)
{
    const struct node *node = graph_node(engine->graph, number);
    enum node_state state;

    renew_state(engine, number);
    state = engine->standings[number].state;
    if (wants_cancel(node))
        g_queue_push_tail(&engine->cancelled, GINT_TO_POINTER(number));
    else if (!node_is_under_way(node) && (state == NODE_READY || state == NODE_IN_POST))
        wait_for_step(engine, number);
}

static void take_place(struct engine *engine, const struct node *node, int change)
{
    enum node_stage step = step_of(node);
    struct lane *category;

    if (step == STAGE_FRESH || step == STAGE_POST) {
        engine->scripts[step == STAGE_POST ? SCRIPT_POST : SCRIPT_PRE].taken += change;
        return;
    }
    engine->submitting += step == STAGE_SUBMIT ? change : 0;
    if (!is_throttled(node))
        return;
    engine->submits.taken += change;
    if (!(category = category_of(engine, node)))
        return;
    category->taken += change;
    if (change < 0 && lane_moves(category))
        lane_join(engine, &engine->submits, pop(category->waiting));
}

void lanes_leave(struct engine *engine, int number)
{
    struct node *node = graph_node(engine->graph, number);

    take_place(engine, node, -1);
    node->progress.is_busy = false;
}

static bool lane_drop(struct engine *engine, struct lane *lane, int number)
{
    GSequenceIter *place =
        g_sequence_lookup(lane->waiting, GINT_TO_POINTER(number), compare_urgency, engine);

    if (place)
        g_sequence_remove(place);
    return place;
}

/* One that had left its category's lane had a place there, which another now gets. */
void lanes_drop_waiting(struct engine *engine, int number)
{
    struct lane *category = category_of(engine, graph_node(engine->graph, number));

    if (!lane_drop(engine, &engine->submits, number))
        lane_drop(engine, category, number);
    else if (category && lane_moves(category))
        lane_join(engine, &engine->submits, pop(category->waiting));
}

void lanes_add_hold_script(struct engine *engine, int number)
{
    if (!engine->standings[number].wants_hold_script)
        lane_join(engine, &engine->scripts[SCRIPT_HOLD], number);
    engine->standings[number].wants_hold_script = true;
}

/* Parents and children */

typedef void node_fn(struct engine *engine, int number);

/* Counts the node as done for each of its children, and has `act` see those that it frees. */
static void satisfy_children(struct engine *engine, int number, node_fn *act)
{
    const struct node_numbers *children = &graph_node(engine->graph, number)->children;

    for (int i = 0; i < children->count; i++) {
        if (--engine->standings[children->at[i]].awaited == 0)
            act(engine, children->at[i]);
    }
}

static void place_if_waiting(struct engine *engine, int number)
{
    if (engine->standings[number].state == NODE_UNREADY)
        lanes_place(engine, number);
}

static void pass_join_or_place(struct engine *engine, int number)
{
    if (graph_node(engine->graph, number)->kind == NODE_JOIN)
        satisfy_children(engine, number, place_if_waiting);
    else
        place_if_waiting(engine, number);
}

void lanes_release_children(struct engine *engine, int number)
{
    satisfy_children(engine, number, pass_join_or_place);
}

/* A node that was marked as done shields those below it. */
void lanes_block_children(struct engine *engine, int number)
{
    struct node_numbers blocked = { 0 };

    node_numbers_add(&blocked, number);
    while (blocked.count > 0) {
        const struct node *node = graph_node(engine->graph, blocked.at[--blocked.count]);

        for (int i = 0; i < node->children.count; i++) {
            int child = node->children.at[i];

            if (engine->standings[child].is_futile ||
                node_has_ended(graph_node(engine->graph, child)))
                continue;
            engine->standings[child].is_futile = true;
            renew_state(engine, child);
            node_numbers_add(&blocked, child);
        }
    }
    g_free(blocked.at);
}

/* Starting over */

static void empty_lanes(struct engine *engine)
{
    for (int i = SCRIPT_PRE; i <= SCRIPT_POST; i++) {
        empty(engine->scripts[i].waiting);
        engine->scripts[i].taken = 0;
    }
    empty(engine->submits.waiting);
    engine->submits.taken = engine->submitting = 0;
    g_hash_table_remove_all(engine->categories);
    empty(engine->deferred);
    g_queue_clear(&engine->unthrottled);
    g_queue_clear(&engine->cancelled);
}

static void do_nothing(struct engine *engine XP_UNUSED, int number XP_UNUSED)
{
}

static void count_awaited(struct engine *engine)
{
    const struct graph *graph = engine->graph;

    for (int i = 0; i < graph_size(graph); i++) {
        engine->standings[i].awaited = graph_node(graph, i)->parents.count;
        engine->standings[i].is_futile = engine->standings[i].is_held_back = false;
    }
    for (int i = 0; i < graph_size(graph); i++) {
        if (graph_node(graph, i)->progress.stage == STAGE_SUCCEEDED)
            satisfy_children(engine, i, do_nothing);
    }
    for (int i = 0; i < graph_size(graph); i++) {
        if (graph_node(graph, i)->kind == NODE_JOIN && engine->standings[i].awaited == 0)
            satisfy_children(engine, i, do_nothing);
    }
}

void lanes_rebuild(struct engine *engine)
{
    empty_lanes(engine);
    count_awaited(engine);
    for (int i = 0; i < graph_size(engine->graph); i++) {
        const struct node *node = graph_node(engine->graph, i);

        if (node->kind == NODE_JOIN)
            continue;
        if (node_is_under_way(node))
            take_place(engine, node, 1);
        if (node->progress.stage == STAGE_FAILED)
            lanes_block_children(engine, i);
        lanes_place(engine, i);
    }
}

void lanes_init(struct engine *engine)
{
    engine->capacity = graph_size(engine->graph) + 1;
    engine->standings = g_new0(struct standing, engine->capacity);
    for (int i = 0; i < SCRIPT_KINDS; i++)
        engine->scripts[i] = (struct lane){ g_sequence_new(NULL), 0, engine->throttles.scripts[i] };
    engine->submits = (struct lane){ g_sequence_new(NULL), 0, engine->throttles.nodes };
    engine->categories = g_hash_table_new_full(NULL, NULL, NULL, lane_free);
    engine->deferred = g_sequence_new(NULL);
    for (int i = 0; i < graph_size(engine->graph); i++)
        lanes_count(engine, i, 1);
}

void lanes_clear(struct engine *engine)
{
    empty_lanes(engine);
    for (int i = 0; i < SCRIPT_KINDS; i++)
        g_sequence_free(engine->scripts[i].waiting);
    g_sequence_free(engine->submits.waiting);
    g_hash_table_unref(engine->categories);
    g_sequence_free(engine->deferred);
    g_free(engine->standings);
}

/* Letting out */

bool lanes_next_cancel(struct engine *engine, struct order *order)
{
    while (engine->cancelled.length > 0) {
        *order = (struct order){ .kind = ORDER_CANCEL,
                                 .node = GPOINTER_TO_INT(g_queue_pop_head(&engine->cancelled)) };
        if (wants_cancel(graph_node(engine->graph, order->node)))
            return true;
    }
    return false;
}

static void end_deferrals(struct engine *engine, int64_t now_ms)
{
    while (!g_sequence_is_empty(engine->deferred) &&
           engine->standings[first_of(engine->deferred)].due_ms <= now_ms) {
        int number = pop(engine->deferred);

        engine->standings[number].due_ms = 0;
        wait_for_step(engine, number);
    }
    if (now_ms >= engine->submits_due_ms)
        engine->submits_due_ms = 0;
}

int64_t engine_due_ms(const struct engine *engine)
{
    int64_t due_ms = engine->submits_due_ms ? engine->submits_due_ms : INT64_MAX;

    if (!g_sequence_is_empty(engine->deferred))
        due_ms = MIN(due_ms, engine->standings[first_of(engine->deferred)].due_ms);
    return engine->is_paused || engine->phase == PHASE_OVER ? INT64_MAX : due_ms;
}

static bool may_submit(const struct engine *engine)
{
    int most_idle = engine->throttles.idle_jobs;

    return engine->submitting < MOST_SUBMITTING &&
           (most_idle == 0 || engine->idle_jobs + engine->submitting < most_idle);
}

/* Returns -1 if none may go. */
static int next_to_submit(struct engine *engine)
{
    if (engine->submits_due_ms)
        return -1;
    if (engine->unthrottled.length > 0)
        return GPOINTER_TO_INT(g_queue_pop_head(&engine->unthrottled));
    while (may_submit(engine) && lane_moves(&engine->submits)) {
        int number = pop(engine->submits.waiting);
        struct lane *category = category_of(engine, graph_node(engine->graph, number));

        if (!category || !lane_is_full(category))
            return number;
        lane_join(engine, category, number);
    }
    return -1;
}

static void begin_step(struct engine *engine, int number)
{
    struct node *node = graph_node(engine->graph, number);

    node->progress.is_busy = true;
    take_place(engine, node, 1);
    renew_state(engine, number);
}

bool lanes_next(struct engine *engine, int64_t now_ms, struct order *order)
{
    end_deferrals(engine, now_ms);
    for (int script = 0; script < SCRIPT_KINDS; script++) {
        if (!lane_moves(&engine->scripts[script]))
            continue;
        *order = (struct order){ ORDER_SCRIPT, pop(engine->scripts[script].waiting), script };
        if (script == SCRIPT_HOLD)
            engine->scripts[script].taken++;
        else
            begin_step(engine, order->node);
        return true;
    }
    *order = (struct order){ .kind = ORDER_SUBMIT, .node = next_to_submit(engine) };
    if (order->node >= 0)
        begin_step(engine, order->node);
    return order->node >= 0;
}
