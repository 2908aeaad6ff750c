/* errands.c - the part of workflows.h that summons stewards, and sends them orders.
 *
 * A steward keeps nothing, so one that is lost or idle is simply replaced. */
#include "base/descriptors.h"
#include "schedd/admission.h"
#include "schedd/agents.h"
#include "schedd/outbox.h"
#include "schedd/workflow_rows.h"
#include "schedd/workflows_internal.h"

enum {
    PATIENCE_MS = 10 * 1000,
    MOST_SUMMONSES = 8,
    IDLE_MS = 10 * 1000,
};

/* Claims that wait */

bool workflows_expect_job(const struct workflows *workflows, const char *owner)
{
    return g_hash_table_lookup(workflows->expected, owner);
}

void errand_note_free(struct live_workflow *workflow, struct errand_note *note)
{
    if (note->is_expected)
        workflow_tally(workflow, workflow->workflows->expected, -1);
    if (note->cluster)
        db_write(workflow->schedd->db, "DELETE FROM clusters WHERE id = ? AND NOT published",
                 DB_VALUES(DB_INT(note->cluster)));
    g_free(note);
}

/* Stewards */

static void tell_agent(struct live_workflow *workflow, struct conn *agent, bool is_wanted)
{
    struct frame_buffer *out = workflow->schedd->world->begin(agent, MSG_STEWARD);

    frame_put_int(out, workflow->id);
    frame_put_int(out, is_wanted);
}

/* Stewards must leave descriptors for clients and the other daemons. */
static bool are_too_many(const struct workflows *workflows)
{
    return workflows->steward_count >= descriptors_share(4, INT32_MAX);
}

static void set_counted(struct live_workflow *workflow, bool is_counted)
{
    if (workflow->errands.is_counted && !is_counted && are_too_many(workflow->workflows))
        workflow->schedd->world->wake(0, workflow->schedd->context); /* for one that waits */
    workflow->workflows->steward_count += is_counted - workflow->errands.is_counted;
    workflow->errands.is_counted = is_counted;
}

/* One that hangs would not see its connection end. */
static void dismiss(struct live_workflow *workflow)
{
    struct steward *steward = g_steal_pointer(&workflow->errands.steward);
    struct conn *agent = agents_find(workflow->schedd->agents, workflow->cluster->uid);

    set_counted(workflow, false);
    planners_note_loss(workflow);
    if (!steward)
        return;
    if (agent)
        tell_agent(workflow, agent, false);
    workflow->schedd->world->close(steward->conn);
    g_free(steward);
}

static void drop_all(struct live_workflow *workflow)
{
    struct errands *errands = &workflow->errands;

    cluster_draft_free(g_steal_pointer(&errands->draft));
    while (errands->submits.length > 0)
        errand_note_free(workflow, g_queue_pop_head(&errands->submits));
    while (errands->unsent.length > 0)
        errand_note_free(workflow, g_queue_pop_head(&errands->unsent));
    g_hash_table_remove_all(errands->scripts);
    errands->owes_start_report |= errands->report_is_out && errands->report == REPORT_START;
    errands->report_is_out = false;
}

void errands_init(struct live_workflow *workflow)
{
    workflow->errands.scripts = g_hash_table_new(NULL, NULL);
}

void errands_clear(struct live_workflow *workflow)
{
    dismiss(workflow);
    drop_all(workflow);
    g_hash_table_unref(workflow->errands.scripts);
}

bool errands_are_out(const struct live_workflow *workflow)
{
    const struct errands *errands = &workflow->errands;

    return errands->submits.length > 0 || g_hash_table_size(errands->scripts) > 0 ||
           errands->report_is_out;
}

void errands_start_over(struct live_workflow *workflow)
{
    bool were_out = errands_are_out(workflow);

    dismiss(workflow);
    workflow_stir(workflow);
    if (!were_out)
        return;
    drop_all(workflow);
    engine_lose_orders(workflow->engine);
}

/* Returns whether it waits for the agent. May free the workflow. */
static bool summon(struct live_workflow *workflow)
{
    struct errands *errands = &workflow->errands;
    struct agents *agents = workflow->schedd->agents;
    struct conn *agent = agents_reach(agents, workflow->cluster->uid);
    int64_t agent_count = agents_count(agents, workflow->cluster->uid);

    if (!errands->is_counted && are_too_many(workflow->workflows))
        return true;
    if (!agent || (agent_count == errands->summoning_agent &&
                   !schedd_is_due(workflow->schedd, errands->summon_ms)))
        return true;
    errands->summonses = agent_count == errands->summoning_agent ? errands->summonses + 1 : 1;
    if (errands->summonses > MOST_SUMMONSES) {
        set_counted(workflow, false);
        workflow_give_up(workflow, "the workflow's steward keeps dying; see the launcher's log");
        return false;
    }
    set_counted(workflow, true);
    tell_agent(workflow, agent, true);
    errands->summoning_agent = agent_count;
    errands->summon_ms = schedd_now_ms(workflow->schedd) + PATIENCE_MS;
    return !schedd_is_due(workflow->schedd, errands->summon_ms);
}

/* Sending */

void errands_wait_for_room(struct live_workflow *workflow, int node)
{
    journal_remark(workflow, workflow->schedd->refusal
                                 ? "Nodes wait until the queue's disk has room"
                                 : "Nodes wait until their owner has fewer jobs than "
                                   "MAX_JOBS_PER_OWNER");
    engine_postpone(workflow->engine, node, schedd_now_ms(workflow->schedd) + NO_ROOM_MS);
}

/* A retry prefers another host than the one whose claim is at hand. */
void errands_add(struct live_workflow *workflow, const struct order *order)
{
    const struct node *node = graph_node(workflow->graph, order->node);
    const struct schedd *schedd = workflow->schedd;
    struct errands *errands = &workflow->errands;
    int64_t coming = 1 + errands->unsent.length + errands->submits.length;
    struct errand_note note = { order->kind == ORDER_SUBMIT ? ERRAND_SUBMIT : (int)order->script,
                                .node = order->node };

    if (note.kind == ERRAND_SUBMIT &&
        admission_check_count(schedd->settings.admission, 1,
                              workflows_count_owned(workflow->workflows, workflow->cluster->owner) +
                                  coming - 1,
                              NULL) < 0) {
        errands_wait_for_room(workflow, order->node);
        return;
    }
    if ((note.is_expected =
             note.kind == ERRAND_SUBMIT && node->kind != NODE_SUBDAG && !node->progress.cluster))
        workflow_tally(workflow, workflow->workflows->expected, 1);
    g_queue_push_tail(&errands->unsent, g_memdup2(&note, sizeof note));
}

/* A submit that has been sent is dropped when it is answered. */
void errands_cancel(struct live_workflow *workflow, int node)
{
    struct errands *errands = &workflow->errands;

    for (GList *each = errands->unsent.head; each; each = each->next) {
        struct errand_note *note = each->data;

        if (note->node != node || note->kind == SCRIPT_HOLD || note->kind == ERRAND_CANCEL)
            continue;
        g_queue_delete_link(&errands->unsent, each);
        errand_note_free(workflow, note);
        engine_submitted(workflow->engine, node, 0);
        return;
    }
    if (g_hash_table_contains(errands->scripts, script_key(node, SCRIPT_PRE)) ||
        g_hash_table_contains(errands->scripts, script_key(node, SCRIPT_POST)))
        g_queue_push_head(&errands->unsent,
                          g_memdup2(&(struct errand_note){ ERRAND_CANCEL, .node = node },
                                    sizeof(struct errand_note)));
}

static int reserve(const struct live_workflow *workflow)
{
    return (int)db_write(
        workflow->schedd->db, "INSERT INTO clusters (owner, uid, submitted) VALUES (?, ?, ?)",
        DB_VALUES(DB_TEXT(workflow->cluster->owner), DB_INT(workflow->cluster->uid),
                  DB_INT(schedd_wall_s(workflow->schedd))));
}

static void send_errand(struct live_workflow *workflow, struct errand_note *note)
{
    struct schedd *schedd = workflow->schedd;
    struct errands *errands = &workflow->errands;
    bool is_submit = note->kind == ERRAND_SUBMIT;
    g_autofree char *parent_names =
        is_submit ? graph_parent_names(workflow->graph, note->node, LONGEST_PARENT_NAMES) : NULL;
    struct errand errand = { note->kind,
                             note->node,
                             is_submit ? reserve(workflow) : 0,
                             parent_names,
                             engine_status(workflow->engine),
                             .counts = *engine_counts(workflow->engine) };
    sqlite3_stmt *row = workflow_rows_nodes(schedd->db, workflow->id, note->node);

    db_next(schedd->db, row);
    errand.record = workflow_rows_record(row);
    errand_put(schedd->world->begin(errands->steward->conn, MSG_ERRAND), &errand);
    db_done(row);
    /* Reading a submit file can be repeated, and the answer counts only once it is committed. */
    if (note->is_expected)
        schedd->world->send_early(errands->steward->conn);
    note->cluster = errand.cluster;
    if (note->kind < SCRIPT_KINDS)
        g_hash_table_add(errands->scripts, script_key(note->node, note->kind));
    if (is_submit)
        g_queue_push_tail(&errands->submits, note);
    else
        errand_note_free(workflow, note);
}

/* A POST script may read its jobs' event logs. */
static bool awaits_logs(const struct live_workflow *workflow, const struct errand_note *note)
{
    int cluster = graph_node(workflow->graph, note->node)->progress.cluster;

    return note->kind == SCRIPT_POST && cluster &&
           outbox_delivery(workflow->schedd->outbox, job_range_of_cluster(cluster), LOG_TEXT - 1,
                           NULL) == DELIVERY_UNDER_WAY;
}

static void send_unsent(struct live_workflow *workflow)
{
    struct errands *errands = &workflow->errands;

    for (GList *next = errands->unsent.head;
         next && workflow->schedd->world->has_room(errands->steward->conn);) {
        GList *link = next;
        struct errand_note *note = link->data;

        next = next->next;
        if (awaits_logs(workflow, note) ||
            (note->kind == ERRAND_SUBMIT && workflow->schedd->refusal))
            continue;
        g_queue_delete_link(&errands->unsent, link);
        send_errand(workflow, note);
    }
}

/* The end waits for HOLD scripts, which the engine does not. */
static bool wants_report(struct live_workflow *workflow, enum report_kind *kind)
{
    if (workflow->errands.report_is_out || workflow->stage == CLOSES_JOURNAL)
        return false;
    *kind = workflow->errands.owes_start_report ? REPORT_START
            : workflow->stage == REPORTS_END    ? REPORT_END
                                                : REPORT_PROGRESS;
    if (*kind == REPORT_END)
        return workflow_job(workflow)->state != JOB_PAUSED && !errands_are_out(workflow);
    return *kind == REPORT_START ||
           (workflow->report_interval_ms &&
            (workflow->has_unreported_news || workflow->always_reports) &&
            workflow_is_due(workflow, workflow->reported_ms + workflow->report_interval_ms));
}

/* Whoever waits for the workflow expects its nodes' log to be whole. */
static bool send_report(struct live_workflow *workflow, enum report_kind kind)
{
    struct schedd *schedd = workflow->schedd;
    struct errands *errands = &workflow->errands;
    struct frame_buffer *out;

    if (kind == REPORT_END &&
        outbox_is_writing(schedd->outbox, workflow->cluster->uid, workflow->nodes_log) &&
        workflow_job(workflow)->state != JOB_UNWINDING)
        return false;
    out = schedd->world->begin(errands->steward->conn, MSG_REPORT);
    frame_put_int(out, kind);
    frame_put_int(out, kind == REPORT_END && engine_leaves_work(workflow->engine));
    errands->report = kind;
    errands->report_is_out = true;
    errands->owes_start_report = workflow->has_unreported_news = false;
    return true;
}

bool errands_send(struct live_workflow *workflow)
{
    struct errands *errands = &workflow->errands;
    enum report_kind kind = REPORT_START;
    bool reports = wants_report(workflow, &kind);
    bool plans = planners_is_wanted(workflow);

    if (!reports && !plans && errands->unsent.length == 0) {
        if (errands->steward && !errands_are_out(workflow) && !workflow->steering.is_asked &&
            (are_too_many(workflow->workflows) ||
             workflow_is_due(workflow, errands->idle_since_ms + IDLE_MS)))
            dismiss(workflow);
        return false;
    }
    if (!errands->steward)
        return errands->summonses <= MOST_SUMMONSES && summon(workflow);
    send_unsent(workflow);
    if (plans)
        planners_ask(workflow);
    return (reports && !send_report(workflow, kind)) || errands->unsent.length > 0;
}
