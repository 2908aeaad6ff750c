#include "schedd/cluster_draft.h"

#include <string.h>

#include "classad/footprint.h"
#include "classad/plain.h"
#include "job/job_attributes.h"
#include "schedd/admission.h"
#include "schedd/budgets.h"
#include "schedd/classes.h"
#include "schedd/flow_rows.h"
#include "schedd/lessons.h"
#include "schedd/outbox.h"
#include "schedd/room.h"
#include "schedd/variety.h"
#include "schedd/workflow_rows.h"
#include "schedd/workflows.h"

enum { LONGEST_LABEL = 4096 };     /* of a batch's name or command, as summaries show it */
enum { SCHEDDS_BYTES = 64 << 10 }; /* of text, for the attributes that are added here */
enum { ROW_BYTES = 16 };           /* that a row takes on the disk, apart from its text */
/* About what these take in memory, apart from their text */
enum { DRAFT_BYTES = 2048, LOG_RUN_BYTES = 64, NODE_BYTES = 256 };

/* Jobs in a row that share an event log. */
struct log_run {
    char *path;
    int first_proc;
    int count;
};

/* The latest job that was parsed. Most of a sweep's differ from it only in values that nothing here
 * reads, and are stored as they come. */
struct model {
    char *text;
    size_t largest; /* of its texts so far */
    bool stands_for_its_like;
    enum job_state state;
    char *log;
};

struct cluster_draft {
    struct schedd *schedd;
    struct draft_origin origin;
    struct xp_error *refusal;
    struct budget *budget;
    int64_t bytes; /* that it counts for there */
    bool published;
    struct classad *ad;
    size_t ad_bytes;
    char *batch_name;
    char *command;
    GByteArray *states; /* a job_state for each job */
    GArray *logs;       /* struct log_run */
    struct classad *variety;
    struct model model;
    /* For a workflow */
    struct graph *graph;
    struct charter charter;
    size_t node_bytes;
    struct flow_past past;
};

static void clear_log_run(void *run)
{
    g_free(((struct log_run *)run)->path);
}

/* Past the limit, the submit is refused. */
static void take_memory(struct cluster_draft *draft, int64_t bytes)
{
    if (budget_take_memory(draft->schedd, draft->budget, bytes, draft->refusal) == 0)
        draft->bytes += bytes;
}

struct cluster_draft *cluster_draft_new(struct schedd *schedd, const struct draft_origin *origin)
{
    struct cluster_draft *draft = g_new(struct cluster_draft, 1);

    *draft = (struct cluster_draft){
        .schedd = schedd,
        .origin = *origin,
        .refusal = &origin->review->refusal,
        .budget = budget_of(schedd, origin->owner),
        .states = g_byte_array_new(),
        .logs = g_array_new(FALSE, FALSE, sizeof(struct log_run)),
        .variety = classad_new(),
    };
    g_array_set_clear_func(draft->logs, clear_log_run);
    take_memory(draft, DRAFT_BYTES);
    return draft;
}

void cluster_draft_drop_rows(struct db *db, int id)
{
    struct job_range range = job_range_of_cluster(id);

    db_write(db, "DELETE FROM jobs WHERE id BETWEEN ? AND ?",
             DB_VALUES(DB_INT(range.first), DB_INT(range.last)));
    db_write(db, "DELETE FROM cluster_ads WHERE id = ?", DB_VALUES(DB_INT(id)));
    workflow_rows_drop(db, id);
    flow_rows_drop(db, id);
}

void cluster_draft_free(struct cluster_draft *draft)
{
    if (!draft)
        return;
    if (!draft->published)
        cluster_draft_drop_rows(draft->schedd->db, draft->origin.id);
    draft->budget->request_bytes -= draft->bytes;
    classad_unref(draft->ad);
    g_free(draft->batch_name);
    g_free(draft->command);
    g_byte_array_unref(draft->states);
    g_array_unref(draft->logs);
    classad_unref(draft->variety);
    g_free(draft->model.text);
    g_free(draft->model.log);
    graph_free(draft->graph);
    charter_clear(&draft->charter);
    g_free(draft);
}

int cluster_draft_size(const struct cluster_draft *draft)
{
    return (int)draft->states->len;
}

/* Ads */

/* Also due for an ad as it is stored, which may be several times as long as it was sent. */
static int check_size(size_t size, size_t slack, struct xp_error *err)
{
    if (size <= JOB_AD_MAX_SIZE + slack)
        return 0;
    return xp_fail(err, "a job's attributes are over the limit of %d MiB", JOB_AD_MAX_SIZE >> 20);
}

/* Counters and sets go by it, so it must not follow the clock or another attribute. */
static void pin_universe(struct classad *ad)
{
    const struct classad_expr *universe = classad_lookup(ad, "JobUniverse");

    if (universe && !classad_expr_is_literal(universe))
        classad_set_int(ad, "JobUniverse", classad_int_or(ad, "JobUniverse", 0));
}

static struct classad *parse_ad(const struct cluster_draft *draft, const char *text)
{
    struct xp_error *err = draft->refusal;
    struct classad *ad;

    if (check_size(strlen(text), 0, err) < 0)
        return NULL;
    classad_lend_names(&draft->budget->name_bytes_left);
    ad = classad_parse(text, CLASSAD_NEW, err);
    classad_lend_names(NULL);
    if (!ad) {
        xp_wrap(err, "the schedd cannot read a job's ad");
        return NULL;
    }
    for (size_t i = classad_count(ad); i-- > 0;) {
        if (job_attribute_is_protected(classad_name_at(ad, i)))
            classad_remove(ad, classad_name_at(ad, i));
    }
    pin_universe(ad);
    /* A job may ask to start out held, and for nothing else. */
    if (classad_lookup(ad, "JobStatus")) {
        bool held = classad_int_or(ad, "JobStatus", 0) == JOB_STATUS_HELD;

        classad_set_int(ad, "JobStatus", held ? JOB_STATUS_HELD : JOB_STATUS_IDLE);
    }
    return ad;
}

static void add_schedd_attributes(const struct cluster_draft *draft)
{
    static const char *const starting_values[][2] = {
        { "JobStatus", "1" },
        { "JobPrio", "0" },
        { "NumJobStarts", "0" },
        { "NumJobCompletions", "0" },
        { "RemoteWallClockTime", "0.0" },
        { "RemoteUserCpu", "0.0" },
        { "RemoteSysCpu", "0.0" },
    };
    const struct draft_origin *origin = &draft->origin;
    struct classad *ad = draft->ad;
    char *user = g_strconcat(origin->owner, "@", draft->schedd->settings.uid_domain, NULL);
    int64_t now = schedd_wall_s(draft->schedd);

    classad_set_int(ad, "ClusterId", origin->id);
    classad_set_string(ad, "Owner", origin->owner);
    classad_set_string(ad, "User", user);
    classad_set_int(ad, "QDate", now);
    classad_set_int(ad, "EnteredCurrentStatus", now);
    for (size_t i = 0; i < G_N_ELEMENTS(starting_values); i++) {
        if (!classad_lookup(ad, starting_values[i][0]))
            classad_set_text(ad, starting_values[i][0], starting_values[i][1], CLASSAD_NEW, NULL);
    }
    if (origin->tie.workflow) {
        classad_set_int(ad, "DAGManJobId", origin->tie.workflow);
        classad_set_int(ad, "DAGManRootJobId", origin->tie.root);
        classad_set_string(ad, "DAGNodeName", origin->node_name);
        workflows_describe_node(draft->schedd->workflows, &origin->tie, ad);
    }
    g_free(user);
}

static int take_cluster_ad(struct cluster_draft *draft, struct frame *in)
{
    int64_t cluster = frame_get_int(in);
    const char *text = frame_get_string(in);
    g_autofree char *stored = NULL;

    if (in->bad || draft->ad)
        return -1;
    if (cluster != 0 && cluster != draft->origin.id) {
        xp_fail(draft->refusal, "the submit was interrupted for too long; submit again");
    } else if ((draft->ad = parse_ad(draft, text))) {
        add_schedd_attributes(draft);
        stored = classad_to_text(draft->ad);
        draft->ad_bytes = strlen(stored);
        take_memory(draft, (int64_t)classad_footprint(draft->ad));
        if (check_size(draft->ad_bytes, SCHEDDS_BYTES, draft->refusal) == 0)
            db_write(draft->schedd->db, "INSERT INTO cluster_ads VALUES (?, ?)",
                     DB_VALUES(DB_INT(draft->origin.id), DB_TEXT(stored)));
    }
    return 0;
}

static char *label(const struct classad *ad, const char *name)
{
    char *text = classad_eval_string(ad, name, NULL);
    char *shown = g_strndup(text ? text : "", LONGEST_LABEL);

    g_free(text);
    return shown;
}

static void add_log_run(struct cluster_draft *draft, int proc, const char *path)
{
    take_memory(draft, LOG_RUN_BYTES + (int64_t)strlen(path));
    g_array_append_vals(draft->logs, &(struct log_run){ g_strdup(path), proc, 1 }, 1);
}

static void note_log(struct cluster_draft *draft, int proc, const char *path)
{
    struct log_run *last = draft->logs->len > 0
                               ? &g_array_index(draft->logs, struct log_run, draft->logs->len - 1)
                               : NULL;

    if (path && last && last->first_proc + last->count == proc &&
        last->count < LOG_ENTRY_MAX_COUNT && strcmp(last->path, path) == 0)
        last->count++;
    else if (path)
        add_log_run(draft, proc, path);
}

/* A workflow is in the queue itself, so a node never has all of its owner's room. */
static int check_count(struct cluster_draft *draft)
{
    const struct admission *admission = draft->schedd->settings.admission;
    struct draft_review *review = draft->origin.review;
    int64_t queued = draft->origin.tie.workflow
                         ? workflows_count_owned(draft->schedd->workflows, draft->origin.owner)
                         : queue_count_owned(draft->schedd->queue, draft->origin.owner);

    if (admission_check_count(admission, review->job_count, queued, draft->refusal) == 0)
        return 0;
    review->lacks_room = admission_check_count(admission, review->job_count, 1, NULL) == 0;
    return -1;
}

/* The administrator's rules are for a workflow's nodes, and not for the job that stands for it. */
static enum job_state admit(struct cluster_draft *draft, struct classad *ad)
{
    struct schedd *schedd = draft->schedd;

    if (draft->graph) {
        classad_set_int(ad, "JobStatus", JOB_STATUS_IDLE);
        return JOB_IDLE;
    }
    admission_check_job(schedd->settings.admission, ad, &draft->origin.review->warning,
                        draft->refusal);
    return classad_int_or(ad, "JobStatus", 0) == JOB_STATUS_HELD ? JOB_HELD : JOB_IDLE;
}

/* With the model's state and log. */
static void store_job(struct cluster_draft *draft, const char *text)
{
    int proc = cluster_draft_size(draft);
    guint8 state = draft->model.state;

    db_write(draft->schedd->db, "INSERT INTO jobs VALUES (?, ?, 0, ?, 0)",
             DB_VALUES(DB_INT(job_id_make(draft->origin.id, proc)), DB_INT(state), DB_TEXT(text)));
    g_byte_array_append(draft->states, &state, 1);
    note_log(draft, proc, draft->model.log);
}

static bool stands_for_its_like(const struct cluster_draft *draft, const struct classad *ad)
{
    struct classad_reads reads;
    bool stands;

    classad_reads_init(&reads);
    classad_reads_add_attribute(&reads, "JobStatus", ad);
    classad_reads_add_attribute(&reads, "UserLog", ad);
    classad_reads_add_attribute(&reads, "Iwd", ad);
    admission_add_reads(draft->schedd->settings.admission, ad, &reads);
    stands = !reads.changing && !variety_is_read(ad, &reads);
    classad_reads_clear(&reads);
    return stands;
}

static void set_model_text(struct cluster_draft *draft, char *text)
{
    size_t size = strlen(text);

    if (size > draft->model.largest)
        take_memory(draft, (int64_t)(size - draft->model.largest));
    draft->model.largest = MAX(size, draft->model.largest);
    check_size(size, SCHEDDS_BYTES, draft->refusal);
    g_free(draft->model.text);
    draft->model.text = text;
}

/* A cluster's first job has nothing of its own and is often its only one, so it stands for none. */
static void adopt_model(struct cluster_draft *draft, struct classad *ad, bool is_new_kind)
{
    struct model *model = &draft->model;
    int proc = cluster_draft_size(draft);

    classad_chain(ad, draft->ad);
    if (draft->origin.earlier_try && !draft->graph)
        lessons_apply(draft->schedd, ad, job_id_make(draft->origin.earlier_try, proc));
    variety_add(draft->variety, ad);
    set_model_text(draft, classad_to_text(ad));
    classad_set_int(ad, "ProcId", proc);
    model->state = admit(draft, ad);
    g_free(model->log);
    model->log = outbox_log_path(ad);
    if (proc == 0) {
        draft->batch_name = label(ad, "JobBatchName");
        draft->command = label(ad, "Cmd");
    } else if (is_new_kind && !draft->origin.earlier_try) {
        model->stands_for_its_like = stands_for_its_like(draft, ad);
    }
}

static int take_job_ad(struct cluster_draft *draft, struct frame *in)
{
    const char *text = frame_get_string(in);
    struct classad *ad;
    bool is_like;

    if (in->bad || !draft->ad || (draft->graph && cluster_draft_size(draft) > 0))
        return -1;
    draft->origin.review->job_count++;
    if (check_count(draft) < 0)
        return 0;
    is_like = cluster_draft_size(draft) > 1 && strlen(text) <= JOB_AD_MAX_SIZE &&
              classad_text_is_like(text, draft->model.text);
    if (is_like && draft->model.stands_for_its_like) {
        store_job(draft, text);
    } else if ((ad = parse_ad(draft, text))) {
        adopt_model(draft, ad, !is_like);
        store_job(draft, draft->model.text);
        classad_unref(ad);
    }
    return 0;
}

/* A workflow */

static int take_charter(struct cluster_draft *draft, struct frame *in)
{
    struct fields fields;

    fields.bytes = frame_get_bytes(in, &fields.size);
    if (in->bad || draft->ad || draft->graph || fields.size > JOB_AD_MAX_SIZE)
        return -1;
    draft->graph = graph_new();
    charter_init(&draft->charter);
    take_memory(draft, (int64_t)fields.size);
    if (charter_read(&draft->charter, fields, draft->refusal) == 0)
        workflow_rows_add(draft->schedd->db, draft->origin.id, draft->origin.uid,
                          draft->charter.text[CHARTER_IDENTITY], fields);
    return 0;
}

/* A node may come in as done, or as failed, but never as under way. */
static int take_node(struct cluster_draft *draft, struct frame *in)
{
    size_t size = in->end - in->at;
    struct node_record record = record_get(in);
    const struct node_progress *progress = &record.progress;
    int number;

    if (in->bad || !draft->graph || size > NODE_MAX_SIZE ||
        (draft->node_bytes += size) > WORKFLOW_MAX_SIZE || progress->is_void || progress->is_busy ||
        (progress->stage != STAGE_FRESH && progress->stage < STAGE_SUCCEEDED))
        return -1;
    take_memory(draft, NODE_BYTES + 2 * (int64_t)record.definition.size);
    if ((number = record_add_node(&record, draft->graph, draft->refusal)) >= 0)
        workflow_rows_add_node(draft->schedd->db, draft->origin.id, number, &record);
    return 0;
}

/* Its value is parsed now, so that its names count against its owner. */
static int take_answer(struct cluster_draft *draft, struct frame *in)
{
    size_t size = in->end - in->at;
    struct flow_memo memo = { flow_answer_get(in), .serial = draft->past.answers + 1 };
    struct classad *value;

    if (in->bad || !draft->graph || !charter_is_flow(&draft->charter) || size > NODE_MAX_SIZE ||
        (draft->node_bytes += size) > WORKFLOW_MAX_SIZE)
        return -1;
    if (memo.serial > 2 * (int64_t)FLOW_MOST_CALLS) {
        xp_fail(draft->refusal, "a rescue file may have at most %d results", 2 * FLOW_MOST_CALLS);
        return 0;
    }
    if (memo.answer.ordinal > FLOW_HIGHEST_PAST_ORDINAL) {
        xp_fail(draft->refusal, "the number of a result is out of range");
        return 0;
    }
    classad_lend_names(&draft->budget->name_bytes_left);
    value = classad_parse(memo.answer.value, CLASSAD_NEW, draft->refusal);
    classad_lend_names(NULL);
    if (value)
        flow_rows_add_past(draft->schedd->db, draft->origin.id, &memo);
    draft->past =
        (struct flow_past){ memo.serial, MAX(draft->past.highest_ordinal, memo.answer.ordinal) };
    classad_unref(value);
    return 0;
}

static int take(struct cluster_draft *draft, struct frame *in)
{
    switch (in->type) {
    case MSG_JOB_AD:
        return take_job_ad(draft, in);
    case MSG_CLUSTER_AD:
        return take_cluster_ad(draft, in);
    case MSG_CHARTER:
        return take_charter(draft, in);
    case MSG_ANSWER:
        return take_answer(draft, in);
    default:
        return take_node(draft, in);
    }
}

int cluster_draft_take(struct cluster_draft *draft, struct frame *in)
{
    struct spending spending;
    int rc;

    draft->origin.review->stored_bytes += ROW_BYTES + (in->end - in->at);
    if (*draft->refusal->text ||
        room_check_submit(draft->schedd, draft->origin.review->stored_bytes, draft->refusal) < 0)
        return 0;
    spending = purse_open(&draft->budget->jobs, schedd_now_ms(draft->schedd));
    rc = take(draft, in);
    if (!purse_close(spending))
        xp_fail(draft->refusal, "a job's " PURSE_EXCESS);
    return rc;
}

/* Publishing */

static int check_depth(const struct cluster_draft *draft)
{
    const struct queue *queue = draft->schedd->queue;
    int depth = 0;

    for (const struct cluster *outer = queue_cluster(queue, draft->origin.tie.workflow); outer;
         outer = queue_cluster(queue, outer->tie.workflow))
        depth++;
    return admission_check_depth(draft->schedd->settings.admission, depth, draft->refusal);
}

static void check_workflow(struct cluster_draft *draft)
{
    if (charter_is_flow(&draft->charter))
        flows_check(draft->budget, &draft->charter, draft->graph, draft->refusal);
    else
        graph_finish(draft->graph, draft->refusal);
}

/* Another submit may have come in meanwhile. */
void cluster_draft_review(struct cluster_draft *draft)
{
    if (*draft->refusal->text || cluster_draft_size(draft) == 0 || check_count(draft) < 0)
        return;
    if (draft->graph && check_depth(draft) == 0 &&
        workflows_check_new(draft->schedd->workflows, draft->origin.uid, &draft->charter,
                            draft->refusal) == 0)
        check_workflow(draft);
}

static void log_submits(const struct cluster_draft *draft)
{
    const struct draft_origin *origin = &draft->origin;
    struct schedd *schedd = draft->schedd;
    g_autofree char *event =
        event_text_submitted(schedd_wall_s(schedd), schedd->host_name, origin->node_name);

    for (guint i = 0; i < draft->logs->len; i++) {
        const struct log_run *run = &g_array_index(draft->logs, struct log_run, i);
        job_id first = job_id_make(origin->id, run->first_proc);

        if (!workflows_is_nodes_log(schedd->workflows, origin->tie.workflow, run->path))
            outbox_add(schedd->outbox, origin->uid, run->path,
                       &(struct log_entry){ LOG_SUBMITTED, first, run->count, event });
    }
    for (int proc = 0; proc < cluster_draft_size(draft); proc += LOG_ENTRY_MAX_COUNT) {
        int count = MIN(cluster_draft_size(draft) - proc, LOG_ENTRY_MAX_COUNT);

        workflows_log(
            schedd->workflows, origin->tie.workflow,
            &(struct log_entry){ LOG_SUBMITTED, job_id_make(origin->id, proc), count, event });
    }
}

void cluster_draft_publish(struct cluster_draft *draft)
{
    const struct draft_origin *origin = &draft->origin;
    struct schedd *schedd = draft->schedd;

    draft->published = true;
    db_write(schedd->db,
             "UPDATE clusters SET published = 1, size = ?, batch_name = ?, command = ?,"
             " workflow = ?, node = ?, root = ?, height = ? WHERE id = ?",
             DB_VALUES(DB_INT(draft->states->len), DB_TEXT(draft->batch_name),
                       DB_TEXT(draft->command), DB_INT(origin->tie.workflow),
                       DB_INT(origin->tie.node), DB_INT(origin->tie.root),
                       DB_INT(origin->tie.height), DB_INT(origin->id)));
    variety_store(schedd->db, origin->id, cluster_draft_size(draft), draft->variety);
    queue_add_cluster(schedd->queue, origin->id, draft->states);
    queue_remember_cluster_ad(schedd->queue, origin->id, draft->ad, draft->ad_bytes);
    log_submits(draft);
    workflows_note_cluster(schedd->workflows, queue_cluster(schedd->queue, origin->id));
    if (draft->graph)
        workflows_start(schedd->workflows, origin->id, &draft->charter,
                        g_steal_pointer(&draft->graph), draft->past);
    else
        classes_add_cluster(schedd->classes, queue_cluster(schedd->queue, origin->id));
}
