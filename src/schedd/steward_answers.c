/* steward_answers.c - the part of workflows.h that takes what stewards say. One has only its user's
 * rights, and its word counts only for errands that it was sent. */
#include "schedd/workflow_rows.h"
#include "schedd/workflows_internal.h"

enum { PAUSE_MS = 50 }; /* between the starts of one that keeps dying */

static void note_answer(struct live_workflow *workflow)
{
    workflow->errands.summonses = 0;
    workflow->errands.summon_ms = 0;
    workflow->errands.idle_since_ms = schedd_now_ms(workflow->schedd);
    workflow_stir(workflow);
}

static int on_steward_of(struct frame *in, void *context)
{
    struct steward *steward = context;
    struct schedd *schedd = steward->workflows->schedd;
    struct live_workflow *workflow =
        workflow_find(steward->workflows, (int)frame_get_range(in, 0, INT32_MAX));
    struct workflow_row row;

    if (steward->workflow || !workflow || workflow->cluster->uid != steward->uid ||
        workflow->errands.steward)
        return -1;
    steward->workflow = workflow;
    workflow->errands.steward = steward;
    workflow->errands.summon_ms = schedd_now_ms(schedd) + PAUSE_MS;
    workflow->errands.idle_since_ms = schedd_now_ms(schedd);
    row = workflow_rows_read(schedd->db, workflow->id);
    frame_put_bytes(schedd->world->begin(steward->conn, MSG_CHARTER), row.charter.bytes,
                    row.charter.size);
    db_done(row.statement);
    workflow_stir(workflow);
    return 0;
}

/* NULL if no submit is out. */
static struct cluster_draft *draft_of(struct live_workflow *workflow)
{
    struct errands *errands = &workflow->errands;
    const struct errand_note *note = g_queue_peek_head(&errands->submits);
    const struct node *node = note ? graph_node(workflow->graph, note->node) : NULL;
    const struct cluster_tie *own = &workflow->cluster->tie;

    if (!note || errands->draft)
        return errands->draft;
    errands->review = (struct draft_review){ 0 };
    errands->draft = cluster_draft_new(
        workflow->schedd,
        &(struct draft_origin){
            note->cluster, workflow->cluster->uid, workflow->cluster->owner, &errands->review,
            .tie = { workflow->id, note->node, own->workflow ? own->root : workflow->id,
                     (int)MIN((int64_t)own->height + node->height, INT32_MAX) },
            .node_name = node->name, .earlier_try = node->progress.cluster });
    return errands->draft;
}

/* A full disk is no fault of the node, which is judged again once there is room. */
static int on_part_of_cluster(struct frame *in, void *context)
{
    struct live_workflow *workflow = ((struct steward *)context)->workflow;
    struct cluster_draft *draft = workflow ? draft_of(workflow) : NULL;

    if (!draft || cluster_draft_take(draft, in) < 0)
        return -1;
    if (*workflow->errands.review.refusal.text && workflow->schedd->refusal)
        workflow->errands.review.lacks_room = true;
    return 0;
}

static void refuse_node(struct live_workflow *workflow, int number, const char *cause)
{
    journal_add(workflow, "Node %s: %s", graph_node(workflow->graph, number)->name, cause);
    workflow_rows_store_complaint(workflow->schedd->db, workflow->id, number, cause);
    engine_submitted(workflow->engine, number, 0);
}

static void conclude_submit(struct live_workflow *workflow, struct errand_note *note)
{
    struct errands *errands = &workflow->errands;
    const struct draft_review *review = &errands->review;

    if (*review->warning.text)
        journal_remark(workflow, review->warning.text);
    if (graph_node(workflow->graph, note->node)->progress.is_void) {
        engine_submitted(workflow->engine, note->node, 0);
    } else if (review->lacks_room) {
        errands_wait_for_room(workflow, note->node);
    } else if (*review->refusal.text) {
        refuse_node(workflow, note->node, review->refusal.text);
    } else {
        cluster_draft_publish(errands->draft);
        note->cluster = 0;
    }
}

static int on_submitted(struct frame *in, void *context)
{
    struct live_workflow *workflow = ((struct steward *)context)->workflow;
    const char *failure = frame_get_string(in);
    struct cluster_draft *draft = workflow ? draft_of(workflow) : NULL;
    struct xp_error *refusal = draft ? &workflow->errands.review.refusal : NULL;
    struct errand_note *note;

    if (in->bad || !draft)
        return -1;
    if (!*refusal->text && (*failure || cluster_draft_size(draft) == 0))
        xp_fail(refusal, "%s", *failure ? failure : "its submit file queues no job");
    cluster_draft_review(draft);
    conclude_submit(workflow, note = g_queue_pop_head(&workflow->errands.submits));
    cluster_draft_free(g_steal_pointer(&workflow->errands.draft));
    errand_note_free(workflow, note);
    note_answer(workflow);
    return 0;
}

static int on_script_ended(struct frame *in, void *context)
{
    struct live_workflow *workflow = ((struct steward *)context)->workflow;
    int number = (int)frame_get_range(in, 0, GRAPH_MAX_NODES);
    enum script_kind script = frame_get_range(in, SCRIPT_PRE, SCRIPT_HOLD);
    int result = (int)frame_get_range(in, -128, 255);
    const char *complaint = frame_get_string(in);

    if (in->bad || !workflow ||
        !g_hash_table_remove(workflow->errands.scripts, script_key(number, script)))
        return -1;
    if (result != 0 && script != SCRIPT_HOLD && *complaint)
        workflow_rows_store_complaint(workflow->schedd->db, workflow->id, number, complaint);
    engine_script_ended(workflow->engine, number, script, result, schedd_now_ms(workflow->schedd));
    note_answer(workflow);
    return 0;
}

static int on_remark(struct frame *in, void *context)
{
    struct live_workflow *workflow = ((struct steward *)context)->workflow;
    const char *text = frame_get_string(in);

    if (in->bad || !workflow)
        return -1;
    journal_remark(workflow, text);
    return 0;
}

/* One that was held meanwhile reports again when it is released. */
static int on_reported(struct frame *in, void *context)
{
    struct live_workflow *workflow = ((struct steward *)context)->workflow;
    g_autofree char *failure = g_strndup(frame_get_string(in), sizeof(struct xp_error));

    if (in->bad || !workflow || !workflow->errands.report_is_out)
        return -1;
    workflow->errands.report_is_out = false;
    workflow->reported_ms = schedd_now_ms(workflow->schedd);
    note_answer(workflow);
    if (workflow->errands.report != REPORT_END || workflow_job(workflow)->state == JOB_PAUSED)
        return 0;
    if (*failure)
        workflow_give_up(workflow, failure);
    else
        workflow_close(workflow);
    return 0;
}

static int on_planned(struct frame *in, void *context)
{
    struct live_workflow *workflow = ((struct steward *)context)->workflow;
    g_autofree char *failure = g_strndup(frame_get_string(in), ITINERARY_LONGEST_TEXT);

    if (in->bad || !workflow || !workflow->steering.is_asked)
        return -1;
    planners_note_end(workflow, failure);
    note_answer(workflow);
    return 0;
}

static void on_steward_gone(void *context)
{
    struct live_workflow *workflow = ((struct steward *)context)->workflow;

    g_free(context);
    if (!workflow)
        return;
    workflow->errands.steward = NULL;
    errands_start_over(workflow);
}

static const struct conn_route routes[] = {
    { MSG_CLUSTER_AD, on_part_of_cluster }, { MSG_JOB_AD, on_part_of_cluster },
    { MSG_SUBMITTED, on_submitted },        { MSG_SCRIPT_ENDED, on_script_ended },
    { MSG_NODE, on_part_of_cluster },       { MSG_CHARTER, on_part_of_cluster },
    { MSG_ANSWER, on_part_of_cluster },     { MSG_REMARK, on_remark },
    { MSG_REPORTED, on_reported },          { MSG_PLANNED, on_planned },
    { MSG_STEWARD_OF, on_steward_of },      { 0 },
};
const struct conn_handler workflows_steward_handler = { routes, on_steward_gone };

void *workflows_welcome_steward(struct workflows *workflows, struct conn *conn, uid_t uid)
{
    struct steward steward = { workflows, conn, .uid = uid };

    return g_memdup2(&steward, sizeof steward);
}
