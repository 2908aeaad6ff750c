#include "schedd/queue.h"

#include <string.h>

#include "job/job_attributes.h"
#include "schedd/retention.h"

/* When the cached ads come from more text than this, those of ended clusters are dropped, or all.
 */
enum { CLUSTER_AD_CACHE_BYTES = 2 << 20 };

struct cached_ad {
    struct classad *ad;
    size_t bytes;
};

struct queue {
    struct db *db;
    GTree *clusters;
    GHashTable *owners; /* interned name -> how many jobs it has */
    GHashTable *cluster_ads;
    size_t cached_bytes;
};

static int64_t *status_counter(struct job_counts *counts, enum job_state state)
{
    if (job_state_is_final(state))
        return state == JOB_COMPLETED ? &counts->left_completed : &counts->left_removed;
    switch (job_state_status(state)) {
    case JOB_STATUS_IDLE:
        return &counts->idle;
    case JOB_STATUS_RUNNING:
        return &counts->running;
    case JOB_STATUS_HELD:
        return &counts->held;
    default:
        return &counts->removing;
    }
}

static int64_t *result_counter(struct job_counts *counts, enum job_result result)
{
    if (result == JOB_RESULT_REMOVED)
        return &counts->removed;
    return result == JOB_RESULT_SUCCEEDED ? &counts->succeeded : &counts->failed;
}

int64_t queue_count_owned(const struct queue *queue, const char *owner)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(queue->owners, owner));
}

static void add_owned(struct queue *queue, const char *owner, int change)
{
    g_hash_table_insert(queue->owners, (void *)owner,
                        GINT_TO_POINTER(queue_count_owned(queue, owner) + change));
}

/* Loading */

static void job_free(struct job *job)
{
    if (job)
        classad_unref(job->ad);
    g_free(job);
}

static void cluster_free(void *data)
{
    struct cluster *cluster = data;

    for (int proc = cluster->first_proc; proc <= cluster->last_proc; proc++)
        job_free(cluster->jobs->pdata[proc]);
    g_ptr_array_unref(cluster->jobs);
    g_free(cluster);
}

static void cached_ad_free(void *cached)
{
    classad_unref(((struct cached_ad *)cached)->ad);
    g_free(cached);
}

/* Fills in all but the jobs. */
static bool read_cluster(struct db *db, int id, struct cluster *cluster)
{
    sqlite3_stmt *row =
        db_read(db,
                "SELECT uid, owner, succeeded, failed, removed, workflow, node, root,"
                " height FROM clusters WHERE id = ? AND published",
                DB_VALUES(DB_INT(id)));

    if (!db_next(db, row))
        return false;
    *cluster = (struct cluster){
        .id = id,
        .uid = sqlite3_column_int64(row, 0),
        .owner = g_intern_string(db_text(row, 1)),
        .counts.succeeded = sqlite3_column_int64(row, 2),
        .counts.failed = sqlite3_column_int64(row, 3),
        .counts.removed = sqlite3_column_int64(row, 4),
        .tie = { sqlite3_column_int(row, 5), sqlite3_column_int(row, 6), sqlite3_column_int(row, 7),
                 sqlite3_column_int(row, 8) },
    };
    db_done(row);
    return true;
}

static struct cluster *load_cluster(struct queue *queue, int id, int first_proc)
{
    struct cluster *cluster = g_new(struct cluster, 1);

    if (!read_cluster(queue->db, id, cluster))
        db_fail(queue->db, "the queue is damaged: it has jobs of an unknown cluster %d", id);
    cluster->jobs = g_ptr_array_new();
    cluster->first_proc = first_proc;
    g_tree_insert(queue->clusters, GINT_TO_POINTER(id), cluster);
    return cluster;
}

/* In the order of their ids. */
static struct job *add_job(struct cluster *cluster, int proc, enum job_state state)
{
    struct job *job = g_new(struct job, 1);

    *job = (struct job){ job_id_make(cluster->id, proc), cluster, .state = state };
    g_ptr_array_set_size(cluster->jobs, proc);
    g_ptr_array_add(cluster->jobs, job);
    cluster->last_proc = proc;
    ++*status_counter(&cluster->counts, state);
    return job;
}

static int compare_ids(const void *a, const void *b, void *context XP_UNUSED)
{
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

struct queue *queue_load(struct db *db)
{
    struct queue *queue = g_new0(struct queue, 1);
    sqlite3_stmt *rows =
        db_read(db, "SELECT id, state, attempt, has_changed FROM jobs ORDER BY id", NULL);
    struct cluster *cluster = NULL;

    queue->db = db;
    queue->clusters = g_tree_new_full(compare_ids, NULL, NULL, cluster_free);
    queue->owners = g_hash_table_new(NULL, NULL);
    queue->cluster_ads = g_hash_table_new_full(NULL, NULL, NULL, cached_ad_free);
    while (db_next(db, rows)) {
        job_id id = sqlite3_column_int64(rows, 0);
        int state = sqlite3_column_int(rows, 1);
        struct job *job;

        if (state < JOB_IDLE || state > JOB_REMOVED)
            db_fail(db, "the queue is damaged: job " JOB_ID_FORMAT " has the unknown state %d",
                    JOB_ID_PARTS(id), state);
        if (!cluster || cluster->id != job_id_cluster(id))
            cluster = load_cluster(queue, job_id_cluster(id), job_id_proc(id));
        job = add_job(cluster, job_id_proc(id), state);
        job->attempt = sqlite3_column_int(rows, 2);
        job->has_changed = sqlite3_column_int(rows, 3);
        add_owned(queue, cluster->owner, 1);
    }
    return queue;
}

void queue_free(struct queue *queue)
{
    g_tree_unref(queue->clusters);
    g_hash_table_unref(queue->owners);
    g_hash_table_unref(queue->cluster_ads);
    g_free(queue);
}

void queue_add_cluster(struct queue *queue, int id, const GByteArray *states)
{
    struct cluster *cluster = load_cluster(queue, id, 0);

    for (guint proc = 0; proc < states->len; proc++)
        add_job(cluster, (int)proc, states->data[proc]);
    add_owned(queue, cluster->owner, (int)states->len);
}

void queue_name_batch(struct queue *queue, int id, const char *name)
{
    db_write(queue->db, "UPDATE clusters SET batch_name = substr(?, 1, 4096) WHERE id = ?",
             DB_VALUES(DB_TEXT(name), DB_INT(id)));
}

/* Finding */

struct cluster *queue_cluster(const struct queue *queue, int id)
{
    return g_tree_lookup(queue->clusters, GINT_TO_POINTER(id));
}

struct cluster *queue_cluster_from(const struct queue *queue, int64_t lowest_id)
{
    GTreeNode *node = lowest_id > INT32_MAX
                          ? NULL
                          : g_tree_lower_bound(queue->clusters, GINT_TO_POINTER(lowest_id));

    return node ? g_tree_node_value(node) : NULL;
}

struct job *queue_job(const struct queue *queue, job_id id)
{
    const struct cluster *cluster = queue_cluster(queue, job_id_cluster(id));

    return cluster && (uint32_t)id < cluster->jobs->len ? cluster->jobs->pdata[(uint32_t)id] : NULL;
}

struct job *queue_job_from(const struct queue *queue, job_id lowest_id)
{
    const struct cluster *cluster = queue_cluster_from(queue, job_id_cluster(lowest_id));
    int proc;

    if (cluster && lowest_id > job_id_make(cluster->id, cluster->last_proc))
        cluster = queue_cluster_from(queue, (int64_t)cluster->id + 1);
    if (!cluster)
        return NULL;
    proc = job_id_proc(MAX(lowest_id, job_id_make(cluster->id, cluster->first_proc)));
    while (!cluster->jobs->pdata[proc])
        proc++;
    return cluster->jobs->pdata[proc];
}

/* Ads */

static struct classad *parse(struct queue *queue, job_id id, const char *text)
{
    struct xp_error err;
    struct classad *ad = classad_parse(text, CLASSAD_NEW, &err);

    if (!ad)
        db_fail(queue->db, "the queue is damaged: the ad of job " JOB_ID_FORMAT ": %s",
                JOB_ID_PARTS(id), err.text);
    return ad;
}

static gboolean has_ended(void *id, void *cached, void *context)
{
    struct queue *queue = context;

    if (!queue_cluster(queue, GPOINTER_TO_INT(id)))
        return TRUE;
    queue->cached_bytes += ((struct cached_ad *)cached)->bytes;
    return FALSE;
}

static void shrink_cache(struct queue *queue)
{
    queue->cached_bytes = 0;
    g_hash_table_foreach_remove(queue->cluster_ads, has_ended, queue);
    if (queue->cached_bytes > CLUSTER_AD_CACHE_BYTES / 4 * 3) {
        g_hash_table_remove_all(queue->cluster_ads);
        queue->cached_bytes = 0;
    }
}

void queue_remember_cluster_ad(struct queue *queue, int id, const struct classad *ad, size_t bytes)
{
    struct cached_ad cached = { classad_ref(ad), bytes };

    if (queue->cached_bytes > CLUSTER_AD_CACHE_BYTES)
        shrink_cache(queue);
    queue->cached_bytes += bytes;
    g_hash_table_insert(queue->cluster_ads, GINT_TO_POINTER(id), g_memdup2(&cached, sizeof cached));
}

const struct classad *queue_cluster_ad(struct queue *queue, int id)
{
    const struct cached_ad *cached = g_hash_table_lookup(queue->cluster_ads, GINT_TO_POINTER(id));
    struct classad *ad;
    sqlite3_stmt *row;
    const char *text;

    if (cached)
        return cached->ad;
    row = db_read(queue->db, "SELECT ad FROM cluster_ads WHERE id = ?", DB_VALUES(DB_INT(id)));
    text = db_next(queue->db, row) ? db_text(row, 0) : "";
    ad = parse(queue, job_id_make(id, 0), text);
    queue_remember_cluster_ad(queue, id, ad, strlen(text));
    db_done(row);
    classad_unref(ad);
    return ad;
}

struct classad *queue_parse_ad(struct queue *queue, job_id id, const char *text)
{
    struct classad *ad = parse(queue, id, text);

    classad_set_int(ad, "ProcId", job_id_proc(id));
    classad_chain(ad, queue_cluster_ad(queue, job_id_cluster(id)));
    return ad;
}

struct classad *queue_job_ad(struct queue *queue, struct job *job)
{
    sqlite3_stmt *row;
    struct classad *ad;

    if (job->ad)
        return classad_ref(job->ad);
    row = db_read(queue->db, "SELECT ad FROM jobs WHERE id = ?", DB_VALUES(DB_INT(job->id)));
    ad = queue_parse_ad(queue, job->id, db_next(queue->db, row) ? db_text(row, 0) : "");
    db_done(row);
    if (job_state_has_attempt(job->state))
        job->ad = classad_ref(ad);
    return ad;
}

/* Moving */

static enum job_result result_of(enum job_state state, const struct classad *ad)
{
    if (state == JOB_REMOVED)
        return JOB_RESULT_REMOVED;
    return job_succeeded(ad) ? JOB_RESULT_SUCCEEDED : JOB_RESULT_FAILED;
}

static void forget(struct queue *queue, struct job *job)
{
    struct cluster *cluster = job->cluster;
    void **jobs = cluster->jobs->pdata;

    db_write(queue->db, "DELETE FROM jobs WHERE id = ?", DB_VALUES(DB_INT(job->id)));
    if (job_state_is_final(job->state)) /* it may have outstayed its row in the history */
        retention_review_cluster(queue->db, cluster->id);
    jobs[job_id_proc(job->id)] = NULL;
    add_owned(queue, cluster->owner, -1);
    job_free(job);
    while (cluster->first_proc <= cluster->last_proc && !jobs[cluster->first_proc])
        cluster->first_proc++;
    while (cluster->first_proc <= cluster->last_proc && !jobs[cluster->last_proc])
        cluster->last_proc--;
    if (cluster->first_proc > cluster->last_proc)
        g_tree_remove(queue->clusters, GINT_TO_POINTER(cluster->id));
}

static void record(struct queue *queue, struct job *job, enum job_result result, const char *ad,
                   int64_t wall_s)
{
    struct job_counts *counts = &job->cluster->counts;

    ++*result_counter(counts, result);
    db_write(queue->db, "INSERT INTO history (id, result, ad) VALUES (?, ?, ?)",
             DB_VALUES(DB_INT(job->id), DB_INT(result), DB_TEXT(ad)));
    db_write(queue->db,
             "UPDATE clusters SET succeeded = ?, failed = ?, removed = ?, last_ended = ?"
             " WHERE id = ?",
             DB_VALUES(DB_INT(counts->succeeded), DB_INT(counts->failed), DB_INT(counts->removed),
                       DB_INT(wall_s), DB_INT(job->cluster->id)));
}

bool queue_move(struct queue *queue, struct job *job, enum job_state state, struct classad *ad,
                int64_t wall_s)
{
    bool stays = !job_state_is_final(state);
    char *text;

    if (job_state_status(state) != job_state_status(job->state)) {
        classad_set_int(ad, "LastJobStatus", job_state_status(job->state));
        classad_set_int(ad, "JobStatus", job_state_status(state));
        classad_set_int(ad, "EnteredCurrentStatus", wall_s);
    }
    text = classad_to_text(ad);
    --*status_counter(&job->cluster->counts, job->state);
    if (!stays && !job_state_is_final(job->state))
        record(queue, job, result_of(state, ad), text, wall_s);
    if (!stays && state != JOB_GONE)
        classad_eval_bool(ad, "LeaveJobInQueue", NULL, &stays);
    if (!stays) {
        forget(queue, job);
    } else {
        ++*status_counter(&job->cluster->counts, state);
        job->state = state;
        job->has_changed = true;
        classad_unref(job->ad);
        job->ad = job_state_has_attempt(state) ? classad_ref(ad) : NULL;
        db_write(queue->db,
                 "UPDATE jobs SET state = ?, attempt = ?, has_changed = 1, ad = ? WHERE id = ?",
                 DB_VALUES(DB_INT(state), DB_INT(job->attempt), DB_TEXT(text), DB_INT(job->id)));
    }
    g_free(text);
    return stays;
}

/* Counting */

static bool count_cluster(struct queue *queue, int id, struct job_counts *counts)
{
    const struct cluster *live = queue_cluster(queue, id);
    struct cluster ended;

    if (!live && !read_cluster(queue->db, id, &ended))
        return false;
    job_counts_add(counts, live ? &live->counts : &ended.counts);
    return true;
}

bool queue_count(struct queue *queue, struct job_range range, struct job_counts *counts)
{
    struct job_range whole = job_range_of_cluster(job_id_cluster(range.first));
    bool found = false;
    sqlite3_stmt *rows;

    if (range.first == whole.first && range.last >= whole.last)
        return count_cluster(queue, job_id_cluster(range.first), counts);
    for (const struct job *job = queue_job_from(queue, range.first); job && job->id <= range.last;
         job = queue_job_from(queue, job->id + 1)) {
        ++*status_counter(counts, job->state);
        found = true;
    }
    rows = db_read(queue->db, "SELECT result FROM history WHERE id BETWEEN ? AND ?",
                   DB_VALUES(DB_INT(range.first), DB_INT(range.last)));
    while (db_next(queue->db, rows)) {
        ++*result_counter(counts, sqlite3_column_int(rows, 0));
        found = true;
    }
    return found;
}
