/* flows.c - the part of workflows.h that joins a flow's machine to its workflow's engine.
 *
 * Each call of an activity is a node for as long as it runs, and the node's number is its ticket.
 * The machine's rows are stored at the end of each turn, with whatever changed them. */
#include <string.h>

#include "job/published.h"
#include "schedd/budgets.h"
#include "schedd/flow_rows.h"
#include "schedd/workflow_rows.h"
#include "schedd/workflows_internal.h"
#include "workflow/activity_node.h"
#include "workflow/flow_file.h"

enum {
    SLICE_STEPS = 10 * CLASSAD_STEPS_PER_MS,
    /* What `print` may add to the journal */
    FREE_WORDS_BYTES = 1 << 20,
    WORDS_BYTES_PER_CALL = 4 << 10,
    LONGEST_WORDS = 3000,
};

struct live_flow {
    struct flow_program *program;
    struct flow *machine;
    int64_t *owners_bytes;
    int64_t program_bytes;
    struct node_numbers ended; /* that are still to be vacated */
    bool is_closed;
    bool owes_release;
    GList unstored; /* its data is NULL unless it is in that queue */
    int64_t words_bytes;
    GString *recalled;
    struct frame_buffer record;
    struct frame_buffer scratch[2];
};

/* The machine's world */

static int begin(void *context, const struct flow_request *request)
{
    struct live_workflow *workflow = context;
    struct live_flow *flow = workflow->flow;
    struct node_record record;
    struct xp_error err;
    struct frame in;
    int number;

    flow->record.size = 0;
    frame_begin(&flow->record, MSG_NODE);
    activity_node_put(&flow->record, request, flow->scratch);
    in = frame_open(flow->record.data, flow->record.size);
    record = record_get(&in);
    if ((number = record_add_node(&record, workflow->graph, &err)) < 0)
        db_fail(workflow->schedd->db, "workflow %d: %s", workflow->id, err.text);
    graph_node(workflow->graph, number)->height = request->urgency;
    workflow_rows_add_node(workflow->schedd->db, workflow->id, number, &record);
    engine_admit(workflow->engine, number);
    if (classad_count(request->arguments) > 0) {
        g_autofree char *arguments = classad_to_text(request->arguments);

        journal_add(workflow, "Node %s has %.200s", graph_node(workflow->graph, number)->name,
                    arguments);
    }
    return number;
}

static const struct job_counts *jobs_of(const struct live_workflow *workflow, int number)
{
    const struct node_progress *progress = &graph_node(workflow->graph, number)->progress;
    const struct cluster *cluster = progress->stage == STAGE_JOBS
                                        ? queue_cluster(workflow->schedd->queue, progress->cluster)
                                        : NULL;

    return cluster ? &cluster->counts : NULL;
}

static bool stop(void *context, int number, bool gently)
{
    struct live_workflow *workflow = context;
    const struct job_counts *jobs = jobs_of(workflow, number);

    if (gently && jobs && jobs->running > 0) {
        graph_node(workflow->graph, number)->rules.retries = 0;
        return false;
    }
    if (!engine_withdraw(workflow->engine, number))
        return false;
    engine_vacate(workflow->engine, number);
    return true;
}

static bool recall(void *context, struct flow_memo *memo)
{
    const struct live_workflow *workflow = context;

    return flow_rows_recall(workflow->schedd->db, workflow->id, memo, workflow->flow->recalled);
}

static void remember(void *context, const struct flow_memo *memo)
{
    const struct live_workflow *workflow = context;

    flow_rows_remember(workflow->schedd->db, workflow->id, memo);
}

static void settle(void *context, int64_t doubt, int64_t new_doubt)
{
    const struct live_workflow *workflow = context;

    flow_rows_settle(workflow->schedd->db, workflow->id, doubt, new_doubt);
}

static void say(void *context, const char *text)
{
    struct live_workflow *workflow = context;
    struct live_flow *flow = workflow->flow;
    struct flow_tally tally = flow_tally(flow->machine);

    if (flow->words_bytes > FREE_WORDS_BYTES + WORDS_BYTES_PER_CALL * (tally.done + tally.failed)) {
        journal_remark(workflow, "Warning: the flow prints too much, and lines are left out");
        return;
    }
    flow->words_bytes += (int64_t)strnlen(text, LONGEST_WORDS) + (int64_t)sizeof "Print: ";
    journal_add(workflow, "Print: %.*s", LONGEST_WORDS, text);
}

static void describe(void *context, int number, struct classad *row)
{
    const struct live_workflow *workflow = context;
    const struct node_progress *progress = &graph_node(workflow->graph, number)->progress;
    const struct job_counts *jobs = jobs_of(workflow, number);

    classad_set_string(row, "State",
                       !jobs                                ? "ready"
                       : jobs->held > 0                     ? "held"
                       : jobs->running + jobs->removing > 0 ? "running"
                                                            : "idle");
    classad_set_int(row, "Try", progress->try);
    if (jobs)
        classad_set_int(row, "Cluster", progress->cluster);
}

static void store(void *context, int row, const void *bytes, size_t size)
{
    const struct live_workflow *workflow = context;

    flow_rows_store(workflow->schedd->db, workflow->id, row, bytes, size);
}

static void erase(void *context, int row)
{
    const struct live_workflow *workflow = context;

    flow_rows_erase(workflow->schedd->db, workflow->id, row);
}

static const struct flow_world world = { begin, stop,     recall, remember, settle,
                                         say,   describe, store,  erase };

/* Beginning */

static struct classad *parameters_of(const struct charter *charter, struct xp_error *err)
{
    const char *text = charter->text[CHARTER_FLOW_PARAMETERS];

    return *text ? classad_parse(text, CLASSAD_NEW, err) : classad_new();
}

int flows_check(struct budget *budget, const struct charter *charter, const struct graph *graph,
                struct xp_error *err)
{
    struct flow_program *program;
    struct classad *parameters;
    int64_t bytes;

    if (graph_size(graph) > 0 || charter->number[CHARTER_PLANNING] != PLANNING_NONE)
        return xp_fail(err, "a flow can have neither nodes nor a plan");
    classad_lend_names(&budget->name_bytes_left);
    program = flow_file_program(charter, err);
    parameters = program ? parameters_of(charter, err) : NULL;
    classad_lend_names(NULL);
    bytes = program ? (int64_t)program->bytes : 0;
    flow_program_free(program);
    classad_unref(parameters);
    if (parameters && budget->flow_bytes + bytes > FLOW_MOST_OWNERS_BYTES)
        return xp_fail(err, "one user's flows may take at most %d MiB; wait for some to end",
                       FLOW_MOST_OWNERS_BYTES >> 20);
    return parameters ? 0 : -1;
}

static void note_change(struct live_workflow *workflow)
{
    struct live_flow *flow = workflow->flow;

    if (!flow->unstored.data) {
        flow->unstored.data = flow;
        g_queue_push_tail_link(&workflow->workflows->unstored_flows, &flow->unstored);
    }
}

/* The graph still has the nodes that had ended, or had been withdrawn. */
static void match_nodes(struct live_workflow *workflow)
{
    for (int i = 0; i < graph_size(workflow->graph); i++) {
        int urgency = flow_urgency(workflow->flow->machine, i);

        if (urgency < 0)
            graph_vacate(workflow->graph, i);
        else
            graph_node(workflow->graph, i)->height = urgency;
    }
}

void flows_open(struct live_workflow *workflow, const struct charter *charter,
                const struct flow_past *past)
{
    struct live_flow *flow = workflow->flow = g_new0(struct live_flow, 1);
    struct db *db = workflow->schedd->db;
    struct classad *parameters = NULL;
    struct xp_error err;

    if (!(flow->program = flow_file_program(charter, &err)) ||
        !(parameters = parameters_of(charter, &err)))
        db_fail(db, "the queue is damaged: workflow %d: %s", workflow->id, err.text);
    flow->owners_bytes = &budget_of(workflow->schedd, workflow->cluster->owner)->flow_bytes;
    *flow->owners_bytes += flow->program_bytes = (int64_t)flow->program->bytes;
    flow->recalled = g_string_new(NULL);
    flow->machine = flow_new(flow->program, &world, workflow, flow->owners_bytes);
    if (past)
        flow_start(flow->machine, parameters, *past);
    else if (flow_rows_load(db, workflow->id, flow->machine, &err) < 0)
        db_fail(db, "the queue is damaged: workflow %d: %s", workflow->id, err.text);
    workflow->graph->is_open = true;
    match_nodes(workflow);
    note_change(workflow);
    classad_unref(parameters);
}

void flows_free(struct live_workflow *workflow)
{
    struct live_flow *flow = workflow->flow;

    if (!flow)
        return;
    if (flow->unstored.data)
        g_queue_unlink(&workflow->workflows->unstored_flows, &flow->unstored);
    flow_free(flow->machine);
    flow_program_free(flow->program);
    *flow->owners_bytes -= flow->program_bytes;
    g_free(flow->ended.at);
    g_string_free(flow->recalled, TRUE);
    frame_buffer_clear(&flow->record);
    frame_buffer_clear(&flow->scratch[0]);
    frame_buffer_clear(&flow->scratch[1]);
    g_free(flow);
}

/* What the nodes do */

void flows_note_job_end(struct live_workflow *workflow, const struct job_step *step, int result)
{
    struct classad *values;

    if (!workflow->flow ||
        (result != 0 && graph_node(workflow->graph, step->tie.node)->progress.is_void))
        return;
    values = result == 0 ? job_published_values(step->ad) : classad_ref(step->ad);
    if (values) {
        flow_note_job(workflow->flow->machine, step->tie.node, values, result != 0);
        note_change(workflow);
    }
    classad_unref(values);
}

static char *cause_of_failure(const struct live_workflow *workflow, int number)
{
    const struct node *node = graph_node(workflow->graph, number);
    g_autofree char *failure = node_failure(node);
    sqlite3_stmt *row = workflow_rows_nodes(workflow->schedd->db, workflow->id, number);
    GString *cause = g_string_new(failure);

    if (node->progress.try > 0)
        g_string_append_printf(cause, ", in the last of %d tries", node->progress.try + 1);
    if (db_next(workflow->schedd->db, row) && *workflow_rows_record(row).complaint)
        g_string_append_printf(cause, ": %s", workflow_rows_record(row).complaint);
    db_done(row);
    return g_string_free(cause, FALSE);
}

void flows_note_node(struct live_workflow *workflow, int number, enum node_news news)
{
    struct live_flow *flow = workflow->flow;
    g_autofree char *cause = NULL;
    struct flow_end end = { FLOW_SUCCEEDED };

    if (!flow || news == NEWS_MOVED)
        return;
    note_change(workflow);
    if (news == NEWS_WILL_RETRY) {
        flow_note_retry(flow->machine, number);
        return;
    }
    cause = news == NEWS_FAILED ? cause_of_failure(workflow, number) : NULL;
    if (cause)
        end = (struct flow_end){ FLOW_FAILED,
                                 graph_node(workflow->graph, number)->progress.job_result, cause };
    else if (news == NEWS_WITHDRAWN)
        end.how = FLOW_WITHDRAWN;
    flow_note_end(flow->machine, number, end);
    node_numbers_add(&flow->ended, number);
    workflow_stir(workflow);
}

void flows_remove(struct live_workflow *workflow, bool was_held)
{
    if (!workflow->flow)
        return;
    flow_remove(workflow->flow->machine);
    workflow->flow->owes_release = was_held;
    note_change(workflow);
}

/* Advancing */

static void count_absent(struct live_workflow *workflow)
{
    struct flow_tally tally = flow_tally(workflow->flow->machine);

    engine_count_absent(
        workflow->engine,
        &(struct node_counts){ .of = { [NODE_UNREADY] = (int)MIN(tally.foreseen, FLOW_MOST_CALLS),
                                       [NODE_DONE] = (int)tally.done,
                                       [NODE_FAILED] = (int)tally.failed } });
}

static void close_flow(struct live_workflow *workflow)
{
    struct live_flow *flow = workflow->flow;
    g_autofree char *failure = flow_failure(flow->machine);

    if (failure)
        journal_add(workflow, "ERROR: %s", failure);
    engine_close(workflow->engine, flow_has_succeeded(flow->machine));
    flow->is_closed = true;
}

/* What a removal has not stopped is in a finally block, and would wait for ever. */
static void release_survivors(struct live_workflow *workflow)
{
    for (int i = 0; i < graph_size(workflow->graph); i++) {
        const struct node_progress *progress = &graph_node(workflow->graph, i)->progress;

        if (progress->stage == STAGE_JOBS && !progress->is_void)
            workflow_sweep(workflow, progress->cluster, ON_RELEASE, NULL);
    }
    workflow->flow->owes_release = false;
}

/* The reserve of a full disk is too small for all that a flow may store. A removal makes room. */
static bool may_run(struct live_workflow *workflow)
{
    const struct schedd *schedd = workflow->schedd;
    enum job_state state = workflow_job(workflow)->state;

    if (!schedd->refusal || state != JOB_STEERING)
        return state != JOB_PAUSED;
    if (workflow_is_due(workflow, schedd_now_ms(schedd) + NO_ROOM_MS))
        workflow_stir(workflow);
    return false;
}

bool flows_advance(struct live_workflow *workflow)
{
    struct live_flow *flow = workflow->flow;
    bool has_more = false;

    while (flow->ended.count > 0)
        engine_vacate(workflow->engine, flow->ended.at[--flow->ended.count]);
    if (may_run(workflow))
        has_more = flow_run(flow->machine, engine_room(workflow->engine), SLICE_STEPS);
    if (flow->owes_release && !has_more)
        release_survivors(workflow);
    count_absent(workflow);
    note_change(workflow);
    if (flow_has_ended(flow->machine) && !flow->is_closed)
        close_flow(workflow);
    return has_more;
}

char *flows_outline(const struct live_workflow *workflow)
{
    struct classad *outline = flow_outline(workflow->flow->machine);
    char *text = classad_to_text(outline);

    classad_unref(outline);
    return text;
}

/* Ending */

void flows_end(struct live_workflow *workflow)
{
    g_autofree char *outline = workflow->flow ? flows_outline(workflow) : NULL;

    if (!outline)
        return;
    flow_store(workflow->flow->machine);
    flow_rows_store_outline(workflow->schedd->db, workflow->id, outline);
    g_queue_push_tail(&workflow->workflows->ended_flows, GINT_TO_POINTER(workflow->id));
}

void flows_find_leftovers(struct workflows *workflows)
{
    for (int id = 0; (id = flow_rows_next_flow(workflows->schedd->db, id));) {
        if (!workflow_find(workflows, id))
            g_queue_push_tail(&workflows->ended_flows, GINT_TO_POINTER(id));
    }
}

void workflows_store(struct workflows *workflows)
{
    struct schedd *schedd = workflows->schedd;
    GQueue *ended = &workflows->ended_flows;

    while (workflows->unstored_flows.length > 0) {
        struct live_flow *flow = g_queue_pop_head_link(&workflows->unstored_flows)->data;

        flow->unstored.data = NULL;
        flow_store(flow->machine);
    }
    if (ended->length == 0 || workflows->is_draining)
        return;
    if (!flow_rows_drop_some(schedd->db, GPOINTER_TO_INT(g_queue_peek_head(ended))))
        g_queue_pop_head(ended);
    if (ended->length > 0)
        schedd->world->wake(0, schedd->context);
}
