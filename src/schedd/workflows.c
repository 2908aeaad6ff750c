/* workflows.c - the part of workflows.h that begins, advances and ends them. */
#include <limits.h>
#include <string.h>

#include "job/job_attributes.h"
#include "schedd/outbox.h"
#include "schedd/room.h"
#include "schedd/workflow_rows.h"
#include "schedd/workflows_internal.h"

enum {
    MOST_UNCOUNTED = 1000,
    SLICE_MS = 20,
    SLICE_STEPS = 100,      /* between looks at the clock */
    HELD_UNSPECIFIED = 0,   /* HTCondor's HoldReasonCode for a cause that has no other */
    NODES_A_SECOND = 20000, /* that reports may cost */
};

struct live_workflow *workflow_find(const struct workflows *workflows, int id)
{
    return id ? g_hash_table_lookup(workflows->by_id, GINT_TO_POINTER(id)) : NULL;
}

struct job *workflow_job(const struct live_workflow *workflow)
{
    return workflow->cluster->jobs->pdata[0];
}

void workflow_tally(const struct live_workflow *workflow, GHashTable *by_owner, int change)
{
    void *owner = (void *)workflow->cluster->owner;
    int count = GPOINTER_TO_INT(g_hash_table_lookup(by_owner, owner));

    g_hash_table_insert(by_owner, owner, GINT_TO_POINTER(count + change));
}

int64_t workflows_count_owned(const struct workflows *workflows, const char *owner)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(workflows->owned, owner));

    return queue_count_owned(workflows->schedd->queue, owner) - MIN(count - 1, MOST_UNCOUNTED);
}

void workflow_stir(struct live_workflow *workflow)
{
    if (workflow->link.data)
        return;
    workflow->link.data = workflow;
    g_queue_push_tail_link(&workflow->workflows->restless, &workflow->link);
}

static void settle(struct live_workflow *workflow)
{
    struct workflows *workflows = workflow->workflows;

    if (workflow->link.data)
        g_queue_unlink(workflow->is_computing ? &workflows->computing : &workflows->restless,
                       &workflow->link);
    workflow->link.data = NULL;
    workflow->is_computing = false;
}

/* However many there are, the other workflows then wait for only one of them in a turn. */
static void line_up_to_compute(struct live_workflow *workflow)
{
    settle(workflow);
    workflow->is_computing = true;
    workflow->link.data = workflow;
    g_queue_push_tail_link(&workflow->workflows->computing, &workflow->link);
}

bool workflow_is_due(struct live_workflow *workflow, int64_t at_ms)
{
    if (schedd_is_due(workflow->schedd, at_ms))
        return true;
    workflow->due_ms = MIN(workflow->due_ms, at_ms);
    workflow->workflows->first_due_ms = MIN(workflow->workflows->first_due_ms, at_ms);
    return false;
}

/* Beginning */

static void on_news(int number, enum node_news news, void *context)
{
    struct live_workflow *workflow = context;
    struct db *db = workflow->schedd->db;

    if (news == NEWS_ABORTS)
        workflow_rows_store_halt(db, workflow->id, engine_halt(workflow->engine), false);
    else if (news != NEWS_WILL_RETRY)
        workflow_rows_store_progress(db, workflow->id, number,
                                     &graph_node(workflow->graph, number)->progress);
    workflow->has_unreported_news = true;
    journal_note_node(workflow, number, news);
    steering_note_node(workflow, number);
    flows_note_node(workflow, number, news);
}

static void plan_reports(struct live_workflow *workflow, const struct charter *charter)
{
    int64_t interval_s = charter->number[CHARTER_REPORT_INTERVAL_S];

    if (interval_s > 0)
        workflow->report_interval_ms =
            MAX(interval_s, graph_size(workflow->graph) / NODES_A_SECOND) * 1000;
    workflow->always_reports = charter->number[CHARTER_ALWAYS_REPORTS];
    workflow->reported_ms = schedd_now_ms(workflow->schedd);
    workflow->errands.owes_start_report = charter->number[CHARTER_RETIRES_RESCUES] ||
                                          *charter->text[CHARTER_STATUS_FILE] ||
                                          *charter->text[CHARTER_DOT_FILE];
}

/* A path that is no file's would be taken for something else by the outbox. */
static char *log_path(const char *stem, const char *suffix)
{
    bool is_usable = g_path_is_absolute(stem) && strlen(stem) < PATH_MAX;

    return is_usable ? g_strconcat(stem, suffix, NULL) : g_strdup("/dev/null");
}

/* Only one that is new has a past. */
static struct live_workflow *workflow_new(struct workflows *workflows, int id,
                                          const struct charter *charter, struct graph *graph,
                                          struct halt halt, const struct flow_past *past)
{
    struct live_workflow *workflow = g_new(struct live_workflow, 1);
    struct throttles throttles = charter_throttles(charter);

    *workflow = (struct live_workflow){
        .workflows = workflows,
        .schedd = workflows->schedd,
        .id = id,
        .cluster = queue_cluster(workflows->schedd->queue, id),
        .graph = graph,
        .nodes_log = log_path(charter->text[CHARTER_STEM], NODES_LOG_SUFFIX),
        .journal = { log_path(charter->text[CHARTER_JOURNAL], ""), g_string_new(NULL) },
        .due_ms = INT64_MAX,
    };
    workflow_tally(workflow, workflows->owned, 1);
    errands_init(workflow);
    plan_reports(workflow, charter);
    if (charter_is_flow(charter))
        flows_open(workflow, charter, past);
    workflow->engine = engine_new(graph, &throttles, halt, on_news, workflow);
    steering_begin(workflow, charter);
    g_hash_table_insert(workflows->by_id, GINT_TO_POINTER(id), workflow);
    workflow_stir(workflow);
    return workflow;
}

static void workflow_free(void *data)
{
    struct live_workflow *workflow = data;

    settle(workflow);
    errands_clear(workflow);
    steering_end(workflow);
    workflow_tally(workflow, workflow->workflows->owned, -1);
    flows_free(workflow);
    engine_free(workflow->engine);
    graph_free(workflow->graph);
    g_string_free(workflow->journal.lines, TRUE);
    g_free(workflow->journal.path);
    g_free(workflow->journal.last_remark);
    g_free(workflow->nodes_log);
    g_free(workflow);
}

int workflows_check_new(struct workflows *workflows, uid_t uid, const struct charter *charter,
                        struct xp_error *err)
{
    int id =
        workflow_rows_find_running(workflows->schedd->db, uid, charter->text[CHARTER_IDENTITY]);

    if (id == 0)
        return 0;
    return xp_fail(err,
                   "%.700s is already running as workflow %d; wait for it, or end it with "
                   "'xrm %d'",
                   charter->list[CHARTER_FILES][0], id, id);
}

void workflows_start(struct workflows *workflows, int id, const struct charter *charter,
                     struct graph *graph, struct flow_past past)
{
    struct schedd *schedd = workflows->schedd;
    struct live_workflow *workflow =
        workflow_new(workflows, id, charter, graph, (struct halt){ 0 }, &past);
    const struct node_counts *counts = engine_counts(workflow->engine);

    lifecycle_move(schedd, workflow_job(workflow),
                   &(struct job_news){ ON_STEER, .slot = schedd->host_name,
                                       .started_wall_ms = schedd->world->wall_ms() });
    journal_add(workflow, "** condor_scheduniv_exec.%d.0 (xpool) STARTING UP", id);
    if (workflow->flow)
        journal_add(workflow, "%s is a flow, and has %d results from a rescue file",
                    charter->list[CHARTER_FILES][0], (int)past.answers);
    else
        journal_add(workflow, "%s has %d nodes, of which %d are done already",
                    charter->list[CHARTER_FILES][0], counts->total, counts->of[NODE_DONE]);
    journal_hurry(workflow);
    workflow->journal.has_news = true;
}

static struct graph *load_graph(struct db *db, int id, struct xp_error *err)
{
    sqlite3_stmt *rows = workflow_rows_nodes(db, id, 0);
    struct graph *graph = graph_new();
    int rc = 0;

    while (rc >= 0 && db_next(db, rows)) {
        struct node_record record = workflow_rows_record(rows);

        rc = record_add_node(&record, graph, err);
    }
    if (rc >= 0 && graph_finish(graph, err) == 0)
        return graph;
    graph_free(graph);
    return NULL;
}

static void load_workflow(struct workflows *workflows, const struct job *job)
{
    struct db *db = workflows->schedd->db;
    int id = job->cluster->id;
    struct workflow_row row = workflow_rows_read(db, id);
    struct xp_error err = { "it has no record" };
    struct live_workflow *workflow;
    struct charter charter;
    struct graph *graph;

    charter_init(&charter);
    if (!row.statement || charter_read(&charter, row.charter, &err) < 0 ||
        !(graph = load_graph(db, id, &err)))
        db_fail(db, "the queue is damaged: workflow %d: %s", id, err.text);
    db_done(row.statement);
    workflow = workflow_new(workflows, id, &charter, graph, row.halt, NULL);
    if (job->state == JOB_PAUSED)
        engine_pause(workflow->engine, true);
    charter_clear(&charter);
}

/* A workflow's cluster comes before those of its nodes. */
struct workflows *workflows_load(struct schedd *schedd)
{
    struct workflows *workflows = g_new(struct workflows, 1);

    *workflows = (struct workflows){
        .schedd = schedd,
        .by_id = g_hash_table_new_full(NULL, NULL, NULL, workflow_free),
        .owned = g_hash_table_new(NULL, NULL),
        .expected = g_hash_table_new(NULL, NULL),
        .first_due_ms = INT64_MAX,
        .timetable = timetable_new(),
        .planning_lines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free),
    };
    for (const struct cluster *cluster = queue_cluster_from(schedd->queue, 0); cluster;
         cluster = queue_cluster_from(schedd->queue, (int64_t)cluster->id + 1)) {
        const struct job *job = cluster->jobs->pdata[cluster->first_proc];

        if (job_state_is_workflow(job->state))
            load_workflow(workflows, job);
        else
            workflow_count_cluster(workflows, cluster);
    }
    flows_find_leftovers(workflows);
    return workflows;
}

void workflows_free(struct workflows *workflows)
{
    workflows_drop_sweeps(workflows);
    g_hash_table_unref(workflows->by_id);
    g_queue_clear(&workflows->ended_flows);
    g_hash_table_unref(workflows->owned);
    g_hash_table_unref(workflows->expected);
    timetable_free(workflows->timetable);
    g_hash_table_unref(workflows->planning_lines);
    g_free(workflows);
}

/* Ending */

void workflow_close(struct live_workflow *workflow)
{
    if (workflow->stage != CLOSES_JOURNAL)
        journal_close(workflow, engine_exit_code(workflow->engine));
    workflow->stage = CLOSES_JOURNAL;
}

static void workflow_end(struct live_workflow *workflow)
{
    struct schedd *schedd = workflow->schedd;
    struct job *job = workflow_job(workflow);
    struct classad *ad = queue_job_ad(schedd->queue, job);
    int64_t started_s = CLAMP(classad_int_or(ad, "JobStartDate", 0), 0, schedd_wall_s(schedd));
    struct outcome outcome = { OUTCOME_EXITED, engine_exit_code(workflow->engine),
                               .ended_wall_ms = schedd->world->wall_ms(),
                               .run_us = (schedd_wall_s(schedd) - started_s) * G_USEC_PER_SEC };
    struct classad *counts = classad_new();

    workflows_describe(workflow->workflows, workflow->id, counts);
    lifecycle_edit(schedd, job, counts);
    workflow_close(workflow);
    journal_flush(workflow);
    workflow_rows_store_halt(schedd->db, workflow->id, engine_halt(workflow->engine), true);
    flows_end(workflow);
    if (room_allows_dropping(schedd, workflow->id)) /* or else they go with its history */
        workflow_rows_drop_recipes(schedd->db, workflow->id);
    g_hash_table_remove(workflow->workflows->by_id, GINT_TO_POINTER(workflow->id));
    lifecycle_move(schedd, job, &(struct job_news){ ON_FINISH, .outcome = &outcome });
    classad_unref(counts);
    classad_unref(ad);
}

void workflow_give_up(struct live_workflow *workflow, const char *cause)
{
    struct job *job = workflow_job(workflow);

    journal_add(workflow, "ERROR: %s", cause);
    if (job->state == JOB_UNWINDING) {
        workflow_sweep_nodes(workflow, ON_REMOVE);
        workflow_end(workflow);
        return;
    }
    lifecycle_move(workflow->schedd, job,
                   &(struct job_news){ ON_HOLD, .reason = cause, .hold_code = HELD_UNSPECIFIED });
    engine_pause(workflow->engine, true);
    workflow_stir(workflow);
}

/* Advancing */

struct slice {
    const struct schedd *schedd;
    int64_t ends_ms;
    int steps;
    bool is_over;
};

static void slice_look(struct slice *slice)
{
    slice->is_over |= schedd_now_ms(slice->schedd) >= slice->ends_ms;
}

static bool slice_goes_on(struct slice *slice)
{
    if (++slice->steps % SLICE_STEPS == 0)
        slice_look(slice);
    return !slice->is_over;
}

static void cancel(struct live_workflow *workflow, int number)
{
    const struct node_progress *progress = &graph_node(workflow->graph, number)->progress;
    const char *cause = "another job of its node failed";

    if (engine_halt(workflow->engine).cause != WORKFLOW_OK)
        cause = engine_halt(workflow->engine).cause == WORKFLOW_REMOVED ? NULL : "it was aborted";
    else if (progress->is_void)
        cause = "its node is no longer wanted";
    if (progress->stage == STAGE_JOBS)
        workflow_sweep(workflow, progress->cluster, ON_REMOVE, cause);
    else
        errands_cancel(workflow, number);
}

static void take_orders(struct live_workflow *workflow, struct slice *slice)
{
    int64_t now_ms = schedd_now_ms(workflow->schedd);
    struct order order;

    while (slice_goes_on(slice) && engine_next(workflow->engine, now_ms, &order)) {
        if (order.kind == ORDER_CANCEL)
            cancel(workflow, order.node);
        else if (order.kind == ORDER_END)
            workflow->stage = REPORTS_END;
        else if (order.kind != ORDER_NOTHING)
            errands_add(workflow, &order);
    }
    if (workflow_is_due(workflow, engine_due_ms(workflow->engine)))
        workflow_stir(workflow);
}

static void stir_if_due(void *id XP_UNUSED, void *data, void *context XP_UNUSED)
{
    struct live_workflow *workflow = data;

    if (workflow_is_due(workflow, workflow->due_ms))
        workflow_stir(workflow);
}

/* Whoever sees it end may read its journal. Returns whether it must wait for that. */
static bool end_once_written(struct live_workflow *workflow)
{
    if (workflow_job(workflow)->state == JOB_PAUSED)
        return false;
    if (journal_hurry(workflow))
        return true;
    workflow_end(workflow);
    return false;
}

/* Those that must wait for a peer go in `waiting`, so that this turn looks at them only once. */
static void advance(struct live_workflow *workflow, struct slice *slice, GArray *waiting)
{
    struct workflows *workflows = workflow->workflows;
    int id = workflow->id;
    bool waits = false;
    bool computes;

    settle(workflow);
    workflow->due_ms = INT64_MAX;
    computes = workflow->flow && flows_advance(workflow);
    if (computes)
        line_up_to_compute(workflow);
    if (!workflows->is_draining)
        take_orders(workflow, slice);
    if (workflow->flow)
        slice_look(slice);
    slice->is_over |= computes;
    if (workflow->stage == CLOSES_JOURNAL)
        waits = end_once_written(workflow);
    else if (!workflows->is_draining)
        waits = errands_send(workflow);
    if (waits || slice->is_over)
        g_array_append_val(waiting, id);
    if ((workflow = workflow_find(workflows, id)))
        journal_flush(workflow);
}

void workflows_advance(struct workflows *workflows)
{
    struct schedd *schedd = workflows->schedd;
    struct slice slice = { schedd, .ends_ms = schedd_now_ms(schedd) + SLICE_MS };
    bool computes = workflows->computing.length > 0;
    g_autoptr(GArray) waiting = NULL;

    if (schedd_is_due(schedd, workflows->first_due_ms)) {
        workflows->first_due_ms = INT64_MAX;
        g_hash_table_foreach(workflows->by_id, stir_if_due, NULL);
    }
    waiting = g_array_new(FALSE, FALSE, sizeof(int));
    if (computes) { /* which does not end the slice of the others */
        advance(g_queue_peek_head(&workflows->computing), &slice, waiting);
        slice = (struct slice){ schedd, .ends_ms = schedd_now_ms(schedd) + SLICE_MS };
    }
    while (slice_goes_on(&slice)) {
        if (workflows_sweep_step(workflows) || steering_step(workflows))
            continue;
        if (workflows->restless.length == 0)
            break;
        advance(g_queue_peek_head(&workflows->restless), &slice, waiting);
    }
    for (guint i = 0; i < waiting->len; i++) {
        struct live_workflow *workflow = workflow_find(workflows, g_array_index(waiting, int, i));

        if (workflow)
            workflow_stir(workflow);
    }
    if (slice.is_over || computes)
        schedd->world->wake(0, schedd->context);
}

void workflows_drain(struct workflows *workflows)
{
    workflows->is_draining = true;
}

static gboolean has_errands(void *id XP_UNUSED, void *workflow, void *context XP_UNUSED)
{
    return errands_are_out(workflow);
}

bool workflows_have_errands(const struct workflows *workflows)
{
    return g_hash_table_find(workflows->by_id, has_errands, NULL);
}
