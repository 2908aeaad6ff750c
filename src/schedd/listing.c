#include "schedd/listing.h"

#include "match/market.h"
#include "schedd/classes.h"
#include "schedd/dispatch.h"
#include "schedd/scope.h"
#include "schedd/workflows.h"

enum { PAGE_BYTES = 256 << 10 };

struct page {
    struct session *session;
    struct scope scope;
    int64_t (*list)(struct page *page, int64_t cursor);
    int64_t cursor;
    int64_t limit;
    size_t bytes;
    int cluster; /* whose ad was sent last */
};

static bool has_room(const struct page *page)
{
    return page->limit > 0 && page->bytes < PAGE_BYTES;
}

static void count_frame(struct page *page, const struct frame_buffer *out)
{
    page->bytes += out->size - out->last_frame;
}

/* Jobs */

static void add_job(struct page *page, job_id id, const struct classad *ad)
{
    struct frame_buffer *out;

    if (page->cluster != job_id_cluster(id)) {
        page->cluster = job_id_cluster(id);
        out = session_begin(page->session, MSG_CLUSTER_AD);
        frame_put_int(out, page->cluster);
        frame_put_ad(out, classad_parent(ad));
        count_frame(page, out);
    }
    out = session_begin(page->session, MSG_JOB_AD);
    frame_put_ad(out, ad);
    count_frame(page, out);
    page->limit--;
}

static struct classad *describe(struct schedd *schedd, const struct job *job,
                                const struct classad *ad)
{
    struct classad *described;

    if (!job_state_is_workflow(job->state))
        return dispatch_describe(schedd->dispatch, job, ad);
    described = classad_copy(ad);
    workflows_describe(schedd->workflows, job->cluster->id, described);
    return described;
}

/* Takes the ad, and returns a copy. */
static struct classad *add_pause(struct classad *ad, const char *reason)
{
    struct classad *copy = classad_copy(ad);

    classad_set_string(copy, "QueuePausedReason", reason);
    classad_unref(ad);
    return copy;
}

static bool add_queued_job(struct job *job, const struct classad *ad, void *context)
{
    struct page *page = context;
    struct classad *described = describe(page->scope.schedd, job, ad);

    if (page->scope.schedd->refusal && job->state == JOB_IDLE)
        described = add_pause(described, page->scope.schedd->refusal);
    add_job(page, job->id, described);
    classad_unref(described);
    return has_room(page);
}

static int64_t list_queued_jobs(struct page *page, int64_t cursor)
{
    page->scope.wants_ads = true;
    return scope_walk_queue(&page->scope, cursor, add_queued_job, page);
}

static void consider_ended_job(struct page *page, job_id id, const char *text)
{
    struct classad *ad = queue_parse_ad(page->session->schedd->queue, id, text);
    char *owner = classad_eval_string(ad, "Owner", NULL);

    if (scope_names(&page->scope, id, owner ? owner : "") &&
        (ad = scope_admit(&page->scope, id, owner ? owner : "", ad)))
        add_job(page, id, ad);
    g_free(owner);
    classad_unref(ad);
}

/* Jobs that are named by id come from the index of ids, and so in that order. The cursor is the
 * highest key that is left. */
static int64_t list_ended_jobs(struct page *page, int64_t cursor)
{
    struct db *db = page->session->schedd->db;
    const char *query =
        scope_is_by_id(&page->scope)
            ? "SELECT id, id, ad FROM history WHERE id <= ? ORDER BY id DESC LIMIT 1"
            : "SELECT seq, id, ad FROM history WHERE seq <= ? ORDER BY seq DESC LIMIT 1";

    for (cursor = cursor ? cursor : INT64_MAX; has_room(page) && scope_may_look(&page->scope);) {
        sqlite3_stmt *row =
            db_read(db, query, DB_VALUES(DB_INT(scope_skip_down(&page->scope, cursor))));

        if (!db_next(db, row))
            return 0;
        cursor = sqlite3_column_int64(row, 0) - 1;
        consider_ended_job(page, sqlite3_column_int64(row, 1), db_text(row, 2));
        db_done(row);
    }
    return cursor;
}

/* Batches */

static int64_t first_class_id(const struct cluster *cluster)
{
    const struct job *job = cluster->jobs->pdata[cluster->first_proc];

    return job->class && !job->has_changed ? job->class->id : 0;
}

static void consider_batch(struct page *page, int id, enum job_source source)
{
    struct schedd *schedd = page->session->schedd;
    const struct cluster *live = queue_cluster(schedd->queue, id);
    sqlite3_stmt *row = db_read(
        schedd->db,
        "SELECT owner, batch_name, command, submitted, last_ended, size FROM clusters WHERE id = ?",
        DB_VALUES(DB_INT(id)));
    bool is_queued = live && source == JOB_SOURCE_QUEUE;
    struct job_batch batch;

    if (!db_next(schedd->db, row))
        return;
    batch = (struct job_batch){
        .cluster = id,
        .owner = db_text(row, 0),
        .name = db_text(row, 1),
        .command = db_text(row, 2),
        .submitted = sqlite3_column_int64(row, 3),
        .last_ended = sqlite3_column_int64(row, 4),
        .first_proc = is_queued ? live->first_proc : 0,
        .last_proc = is_queued ? live->last_proc : sqlite3_column_int(row, 5) - 1,
        .class_id = is_queued ? first_class_id(live) : 0,
    };
    batch.is_workflow = is_queued && workflows_count_unqueued(schedd->workflows, id, &batch.nodes);
    if (!session_speaks_for(page->session, batch.owner))
        batch.name = batch.command = "";
    if (scope_names(&page->scope, job_id_make(id, 0), batch.owner) &&
        queue_count(schedd->queue, job_range_of_cluster(id), &batch.counts) &&
        (is_queued || job_counts_ended(&batch.counts) > 0)) {
        struct frame_buffer *out = session_begin(page->session, MSG_JOB_BATCH);

        job_batch_put(out, &batch);
        count_frame(page, out);
        page->limit--;
    }
    db_done(row);
}

/* Here too the cursor is a job's id. */
static int64_t list_queued_batches(struct page *page, int64_t cursor)
{
    while (has_room(page) && scope_may_look(&page->scope)) {
        const struct cluster *cluster = queue_cluster_from(
            page->session->schedd->queue, job_id_cluster(scope_skip_up(&page->scope, cursor)));

        if (!cluster)
            return 0;
        consider_batch(page, cluster->id, JOB_SOURCE_QUEUE);
        cursor = job_id_make(cluster->id + 1, 0);
    }
    return cursor;
}

static int64_t list_ended_batches(struct page *page, int64_t cursor)
{
    for (cursor = cursor ? cursor : INT64_MAX; has_room(page) && scope_may_look(&page->scope);) {
        int highest = job_id_cluster(scope_skip_down(&page->scope, cursor));
        int id = (int)db_read_int(page->session->schedd->db,
                                  "SELECT id FROM clusters WHERE id <= ? ORDER BY id DESC LIMIT 1",
                                  DB_VALUES(DB_INT(highest)), 0);

        if (id == 0)
            return 0;
        consider_batch(page, id, JOB_SOURCE_HISTORY);
        cursor = job_id_make(id, 0) - 1;
    }
    return cursor;
}

static void page_free(void *page)
{
    scope_clear(&((struct page *)page)->scope);
    g_free(page);
}

static bool answer_in_turn(void *state)
{
    struct page *page = state;
    int64_t cursor;

    if (!(page->scope.allowance = session_allowance(page->session)))
        return false;
    cursor = has_room(page) ? page->list(page, page->cursor) : 0;
    frame_put_int(session_begin(page->session, MSG_DONE), cursor);
    return true;
}

int listing_serve(struct session *session, struct frame *in)
{
    static int64_t (*const listers[2][2])(struct page * page, int64_t cursor) = {
        [JOB_SOURCE_QUEUE] = { list_queued_jobs, list_queued_batches },
        [JOB_SOURCE_HISTORY] = { list_ended_jobs, list_ended_batches },
    };
    enum job_source source = frame_get_range(in, JOB_SOURCE_QUEUE, JOB_SOURCE_HISTORY);
    struct page *page = g_new0(struct page, 1);
    struct xp_error err;
    int rc = scope_get(&page->scope, session, in, &err);

    page->session = session;
    page->list = listers[source][in->type == MSG_LIST_BATCHES];
    page->cursor = frame_get_range(in, 0, INT64_MAX);
    page->limit = frame_get_range(in, 0, INT64_MAX);
    if (rc < 0)
        session_refuse(session, &err);
    if (rc < 0 || in->bad)
        page_free(page);
    else
        session_answer_later(session, (struct later){ answer_in_turn, page_free, page });
    return in->bad ? -1 : 0;
}
