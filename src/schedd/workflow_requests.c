/* workflow_requests.c - the part of workflows.h that tells clients how workflows stand. */
#include <string.h>

#include "schedd/flow_rows.h"
#include "schedd/workflow_rows.h"
#include "schedd/workflows_internal.h"

enum { PAGE_BYTES = 256 << 10 };

void workflows_describe(const struct workflows *workflows, int id, struct classad *ad)
{
    static const char *const names[NODE_STATES] = {
        [NODE_UNREADY] = "DAG_NodesUnready", [NODE_READY] = "DAG_NodesReady",
        [NODE_IN_PRE] = "DAG_NodesPrerun",   [NODE_QUEUED] = "DAG_NodesQueued",
        [NODE_IN_POST] = "DAG_NodesPostrun", [NODE_DONE] = "DAG_NodesDone",
        [NODE_FAILED] = "DAG_NodesFailed",   [NODE_FUTILE] = "DAG_NodesFutile",
    };
    const struct live_workflow *workflow = workflow_find(workflows, id);
    const struct node_counts *counts = engine_counts(workflow->engine);

    classad_set_int(ad, "DAG_Status", engine_status(workflow->engine));
    classad_set_int(ad, "DAG_NodesTotal", counts->total);
    for (int state = 0; state < NODE_STATES; state++)
        classad_set_int(ad, names[state], counts->of[state]);
    classad_set_int(ad, "DAG_JobsIdle", workflow->jobs.idle);
    classad_set_int(ad, "DAG_JobsRunning", workflow->jobs.running);
    classad_set_int(ad, "DAG_JobsHeld", workflow->jobs.held);
}

bool workflows_count_unqueued(const struct workflows *workflows, int id, struct job_counts *counts)
{
    const struct live_workflow *workflow = workflow_find(workflows, id);
    const int *nodes = workflow ? engine_counts(workflow->engine)->of : NULL;

    if (!workflow)
        return false;
    *counts = (struct job_counts){
        .idle = nodes[NODE_UNREADY] + nodes[NODE_READY] + nodes[NODE_IN_PRE] + nodes[NODE_IN_POST] +
                workflow->errands.submits.length,
        .succeeded = nodes[NODE_DONE],
        .failed = nodes[NODE_FAILED],
    };
    return true;
}

bool workflows_count(const struct workflows *workflows, int id, struct job_counts *counts)
{
    const struct live_workflow *workflow = workflow_find(workflows, id);

    if (!workflows_count_unqueued(workflows, id, counts))
        return false;
    job_counts_add(counts, &workflow->jobs);
    counts->held += workflow_job(workflow)->state == JOB_PAUSED && counts->held == 0;
    return true;
}

/* Each of these is for a workflow that the session may see. */

static void tell_found(const struct session *session, int id, const struct workflow_row *row)
{
    const struct live_workflow *workflow = workflow_find(session->schedd->workflows, id);
    struct job_counts jobs = workflow ? workflow->jobs : (struct job_counts){ 0 };
    struct frame_buffer *out = session_begin(session, MSG_DONE);

    frame_put_int(out, id);
    frame_put_int(out, row->has_ended);
    frame_put_int(out, row->halt.cause);
    frame_put_int(out, row->halt.exit_code);
    frame_put_int(out, jobs.idle);
    frame_put_int(out, jobs.running);
    frame_put_int(out, jobs.held);
    frame_put_bytes(out, row->charter.bytes, row->charter.size);
}

static size_t tell_node(const struct session *session, struct node_record record,
                        const struct node *live)
{
    const struct cluster *cluster =
        record.progress.stage == STAGE_JOBS
            ? queue_cluster(session->schedd->queue, record.progress.cluster)
            : NULL;
    struct frame_buffer *out = session_begin(session, MSG_NODE);

    record.progress.is_busy = live && live->progress.is_busy;
    record_put(out, &record);
    frame_put_int(out, cluster ? job_counts_queued(&cluster->counts) : 0);
    frame_put_int(out, cluster ? cluster->counts.held : 0);
    return out->size - out->last_frame;
}

static void list_nodes(const struct session *session, int id, int number, bool wants_recipes)
{
    const struct live_workflow *workflow = workflow_find(session->schedd->workflows, id);
    sqlite3_stmt *rows = workflow_rows_nodes(session->schedd->db, id, number);
    size_t bytes = 0;

    for (; bytes < PAGE_BYTES && db_next(session->schedd->db, rows); number++) {
        struct node_record record = workflow_rows_record(rows);

        if (!wants_recipes)
            record.recipe.size = 0;
        bytes += tell_node(session, record, workflow ? graph_node(workflow->graph, number) : NULL);
    }
    db_done(rows);
    frame_put_int(session_begin(session, MSG_DONE), bytes >= PAGE_BYTES);
}

struct outline_request {
    const struct session *session;
    int id;
};

/* Large values take long to print, so it is a later answer, which is paced. */
static bool tell_outline(void *state)
{
    const struct outline_request *request = state;
    const struct session *session = request->session;
    const struct live_workflow *workflow = workflow_find(session->schedd->workflows, request->id);
    g_autofree char *outline = workflow && workflow->flow
                                   ? flows_outline(workflow)
                                   : flow_rows_outline(session->schedd->db, request->id);
    struct xp_error err;

    if (outline) {
        frame_put_string(session_begin(session, MSG_DONE), outline);
    } else {
        xp_fail(&err, "workflow %d is no flow", request->id);
        session_refuse(session, &err);
    }
    return true;
}

/* Those of a flow that has ended are being dropped, and must not pass for all. */
static int list_answers(const struct session *session, int id, int cursor, struct xp_error *err)
{
    enum { ROW_BYTES = 32 };
    struct db *db = session->schedd->db;
    sqlite3_stmt *rows;
    size_t bytes = 0;

    if (!workflow_find(session->schedd->workflows, id))
        return xp_fail(err, "workflow %d has ended", id);
    for (rows = flow_rows_memos(db, id, cursor); bytes < PAGE_BYTES && db_next(db, rows);) {
        struct flow_memo memo = flow_rows_memo(rows);

        if (memo.doubt == 0)
            flow_answer_put(session_begin(session, MSG_ANSWER), &memo.answer);
        bytes += ROW_BYTES + strlen(memo.answer.arguments) + strlen(memo.answer.value);
        cursor = (int)memo.serial;
    }
    db_done(rows);
    frame_put_int(session_begin(session, MSG_DONE), bytes >= PAGE_BYTES ? cursor : 0);
    return 0;
}

static int rerun(const struct session *session, int id, const char *name, struct xp_error *err)
{
    struct live_workflow *workflow = workflow_find(session->schedd->workflows, id);
    int number;
    int count;

    if (workflow && workflow->flow)
        return xp_fail(err, "workflow %d is a flow, whose activities cannot be run again", id);
    number = workflow ? graph_find(workflow->graph, name, err) : 0;
    if (number < 0 || (workflow && engine_check_unblocked(workflow->engine, number, err) < 0))
        return -1;
    if (!workflow || (count = engine_rerun(workflow->engine, number)) < 0)
        return xp_fail(err, "workflow %d is ending; ask again when it has ended", id);
    journal_add(workflow, "Node %s and the %d that depend on it run again, as %s asks", name,
                count - 1, session->owner);
    steering_note_rerun(workflow);
    workflow_stir(workflow);
    frame_put_int(session_begin(session, MSG_DONE), count);
    return 0;
}

struct question {
    int type;
    int id;
    const char *text; /* an identity, or a node's name */
    int first_node;   /* or the cursor among answers */
    bool wants_recipes;
};

static int answer(struct session *session, const struct question *question, struct xp_error *err)
{
    int type = question->type;
    int id = question->id;
    struct workflow_row row = workflow_rows_read(session->schedd->db, id);
    bool is_allowed = row.statement && session_speaks_for(session, row.owner);

    if (!row.statement && type == MSG_FIND_WORKFLOW) {
        frame_put_int(session_begin(session, MSG_DONE), 0);
        return 0;
    }
    if (!row.statement)
        return xp_fail(err, "there is no workflow %d", id);
    if (!is_allowed)
        xp_fail(err, "only %.100s or an administrator may ask about workflow %d", row.owner, id);
    else if (type == MSG_FIND_WORKFLOW)
        tell_found(session, id, &row);
    db_done(row.statement);
    if (is_allowed && type == MSG_LIST_NODES)
        list_nodes(session, id, question->first_node, question->wants_recipes);
    if (is_allowed && type == MSG_GET_OUTLINE)
        session_answer_later(session,
                             (struct later){ tell_outline, g_free,
                                             g_memdup2(&(struct outline_request){ session, id },
                                                       sizeof(struct outline_request)) });
    if (is_allowed && type == MSG_LIST_ANSWERS)
        return list_answers(session, id, question->first_node, err);
    if (is_allowed && type == MSG_RERUN_NODE)
        return rerun(session, id, question->text, err);
    return is_allowed ? 0 : -1;
}

static int get_appended(struct frame *in, int most)
{
    return in->at < in->end ? (int)frame_get_range(in, 0, most) : 0;
}

int workflows_serve(struct session *session, struct frame *in)
{
    struct question question = { in->type, .id = (int)frame_get_range(in, 0, INT32_MAX) };
    struct xp_error err;
    int later;

    if (in->type == MSG_LIST_NODES) {
        question.first_node = (int)frame_get_range(in, 0, GRAPH_MAX_NODES);
        question.wants_recipes = get_appended(in, true);
    } else if (in->type == MSG_LIST_ANSWERS) {
        question.first_node = (int)frame_get_range(in, 0, INT32_MAX);
    } else if (in->type != MSG_GET_OUTLINE) {
        question.text = frame_get_string(in);
    }
    later = in->type == MSG_FIND_WORKFLOW ? get_appended(in, INT32_MAX) : 0;
    if (in->bad)
        return -1;
    if (question.id == 0 && in->type == MSG_FIND_WORKFLOW)
        question.id = workflow_rows_find(session->schedd->db, session->uid, question.text, later);
    return answer(session, &question, &err) < 0 ? session_refuse(session, &err) : 0;
}
