/* gang_rows.c - the part of gang.h that keeps gangs, in memory and in the database alike. */
#include "schedd/gang.h"

#include "base/log.h"
#include "job/parallel.h"

/* The frame type of both blobs, which is the version of their layout. */
enum { BLOB_TYPE = 1 };

static job_id first_id(const struct gang *gang)
{
    return g_array_index(gang->jobs, job_id, 0);
}

static struct gang *gang_add(struct dispatch *dispatch, GArray *jobs, struct layout *layout)
{
    struct gang *gang = g_new(struct gang, 1);

    *gang = (struct gang){ dispatch, jobs, layout,
                           .runs = g_new0(struct attempt *, layout_member_count(layout) + 1) };
    for (guint i = 0; i < jobs->len; i++)
        g_hash_table_insert(dispatch->gangs, &g_array_index(jobs, job_id, i), gang);
    return gang;
}

static void gang_free(struct gang *gang)
{
    for (guint i = 0; i < gang->jobs->len; i++)
        g_hash_table_remove(gang->dispatch->gangs, &g_array_index(gang->jobs, job_id, i));
    g_hash_table_remove(gang->dispatch->reviewed_gangs, gang);
    g_array_unref(gang->jobs);
    roll_free(gang->roll);
    layout_free(gang->layout);
    ending_clear(&gang->ending);
    g_free(gang->runs);
    g_free(gang->first_slot);
    g_free(gang->tree);
    g_free(gang);
}

struct gang *gang_new(struct dispatch *dispatch, GArray *jobs, struct layout *layout,
                      struct roll *roll)
{
    struct gang *gang = gang_add(dispatch, jobs, layout);

    gang->roll = roll;
    gang->wanted_slots = INT32_MAX;
    gang->has_news = true;
    db_write(dispatch->schedd->db, "INSERT INTO gangs VALUES (?, x'', x'')",
             DB_VALUES(DB_INT(first_id(gang))));
    gang_store_plan(gang);
    gang_store_ending(gang);
    return gang;
}

void gang_store_plan(const struct gang *gang)
{
    struct frame_buffer plan = { 0 };

    frame_begin(&plan, BLOB_TYPE);
    layout_put(&plan, gang->layout);
    for (guint i = 0; i < gang->jobs->len; i++)
        frame_put_int(&plan, g_array_index(gang->jobs, job_id, i));
    if (gang->roll)
        roll_put(&plan, gang->roll);
    db_write(gang->dispatch->schedd->db, "UPDATE gangs SET plan = ? WHERE job = ?",
             DB_VALUES(DB_BLOB(plan.data, plan.size), DB_INT(first_id(gang))));
    frame_buffer_clear(&plan);
}

void gang_store_ending(struct gang *gang)
{
    struct frame_buffer ending = { 0 };

    frame_begin(&ending, BLOB_TYPE);
    ending_put(&ending, &gang->ending);
    db_write(gang->dispatch->schedd->db, "UPDATE gangs SET ending = ? WHERE job = ?",
             DB_VALUES(DB_BLOB(ending.data, ending.size), DB_INT(first_id(gang))));
    frame_buffer_clear(&ending);
    gang_review(gang);
}

void gang_delete(struct gang *gang)
{
    db_write(gang->dispatch->schedd->db, "DELETE FROM gangs WHERE job = ?",
             DB_VALUES(DB_INT(first_id(gang))));
    gang_free(gang);
}

struct gang *gang_of(const struct dispatch *dispatch, const struct job *job)
{
    return g_hash_table_lookup(dispatch->gangs, &job->id);
}

static struct frame blob_at(sqlite3_stmt *row, int column)
{
    const unsigned char *bytes = sqlite3_column_blob(row, column);
    int size = sqlite3_column_bytes(row, column);

    return size < FRAME_HEADER_SIZE ? (struct frame){ .bad = true } : frame_open(bytes, size);
}

static G_NORETURN void fail_as_damaged(struct db *db, job_id first)
{
    db_fail(db, "the queue is damaged: the attempt of job " JOB_ID_FORMAT " cannot be read",
            JOB_ID_PARTS(first));
}

/* NULL if the parts of the plan do not fit each other. */
static struct gang *load_plan(struct dispatch *dispatch, struct frame *plan)
{
    struct layout *layout = layout_get(plan);
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(job_id));
    struct roll *roll;
    struct gang *gang;

    if (!layout)
        return NULL;
    for (int i = 0; i < layout->job_count; i++) {
        job_id id = frame_get_int(plan);

        plan->bad |= !queue_job(dispatch->schedd->queue, id);
        g_array_append_val(jobs, id);
    }
    roll = plan->at < plan->end ? roll_get(plan, layout) : NULL;
    if (plan->bad || plan->at < plan->end) {
        roll_free(roll);
        layout_free(layout);
        return NULL;
    }
    gang = gang_add(dispatch, g_steal_pointer(&jobs), layout);
    gang->roll = roll;
    return gang;
}

/* Returns false, and loads nothing, for a row that is whole but whose plan does not fit. */
static bool load_gang(struct dispatch *dispatch, sqlite3_stmt *row)
{
    struct frame plan = blob_at(row, 1);
    struct frame ending = blob_at(row, 2);
    bool is_whole = !plan.bad && !ending.bad && plan.type == BLOB_TYPE;
    struct gang *gang = is_whole ? load_plan(dispatch, &plan) : NULL;

    if (gang) {
        ending_get(&ending, &gang->ending);
        is_whole = !ending.bad && gang->ending.culprit <= layout_member_count(gang->layout);
    }
    if (!is_whole)
        fail_as_damaged(dispatch->schedd->db, sqlite3_column_int64(row, 0));
    return gang;
}

/* Plans that do not fit, which earlier releases could store */

/* Of the runs that are left; -1 for none. */
static int64_t last_node(struct db *db, job_id id)
{
    return db_read_int(db, "SELECT coalesce(max(node), -1) FROM runs WHERE job = ?",
                       DB_VALUES(DB_INT(id)), -1);
}

/* The runs are all the first job's, so the others have an attempt and no run. */
static GArray *jobs_running_with(const struct dispatch *dispatch, const struct job *first)
{
    const struct schedd *schedd = dispatch->schedd;
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(job_id));
    const struct job *job = first;

    g_array_append_val(jobs, first->id);
    while ((job = queue_job_from(schedd->queue, job->id + 1)) && job->cluster == first->cluster) {
        if (job_state_has_attempt(job->state) && !gang_of(dispatch, job) &&
            last_node(schedd->db, job->id) < 0)
            g_array_append_val(jobs, job->id);
    }
    return jobs;
}

/* It has a place for each run and each job, and serves only to see the attempt to its end. */
static struct layout *stand_in_layout(int members, int jobs)
{
    struct layout *layout = layout_new();

    for (int i = 0; i < members; i++)
        layout_add_member(layout, "unknown", "unknown", "");
    for (int i = 0; i < MAX(members, jobs); i++)
        layout_add_node(layout, MIN(i, members - 1), MIN(i, jobs - 1));
    return layout;
}

/* Its runs are still waited for, so that the next attempt does not begin beside them. */
static void call_off_misfit(struct dispatch *dispatch, job_id id)
{
    struct db *db = dispatch->schedd->db;
    const struct job *first = queue_job(dispatch->schedd->queue, id);
    int64_t members = last_node(db, id);
    struct gang *gang;
    GArray *jobs;

    if (!first || gang_of(dispatch, first) || members < 0 || members > PARALLEL_MOST_NODES)
        fail_as_damaged(db, id);
    jobs = jobs_running_with(dispatch, first);
    gang = gang_add(dispatch, jobs, stand_in_layout((int)MAX(members, 1), (int)jobs->len));
    ending_note_call_off(&gang->ending);
    gang_store_plan(gang);
    gang_store_ending(gang);
    xp_log("the stored plan of job " JOB_ID_FORMAT " cannot be read, so its attempt is called off",
           JOB_ID_PARTS(id));
}

void gangs_load(struct dispatch *dispatch)
{
    struct db *db = dispatch->schedd->db;
    sqlite3_stmt *rows = db_read(db, "SELECT job, plan, ending FROM gangs", NULL);
    g_autoptr(GArray) misfits = g_array_new(FALSE, FALSE, sizeof(job_id));

    dispatch->gangs = g_hash_table_new(g_int64_hash, g_int64_equal);
    dispatch->reviewed_gangs = g_hash_table_new(NULL, NULL);
    while (db_next(db, rows)) {
        job_id id = sqlite3_column_int64(rows, 0);

        if (!load_gang(dispatch, rows))
            g_array_append_val(misfits, id);
    }
    for (guint i = 0; i < misfits->len; i++)
        call_off_misfit(dispatch, g_array_index(misfits, job_id, i));
}

static gboolean is_any(void *id XP_UNUSED, void *gang XP_UNUSED, void *context XP_UNUSED)
{
    return TRUE;
}

void gangs_free(struct dispatch *dispatch)
{
    for (struct gang *gang; (gang = g_hash_table_find(dispatch->gangs, is_any, NULL));)
        gang_free(gang);
    g_hash_table_unref(dispatch->reviewed_gangs);
    g_hash_table_unref(dispatch->gangs);
}
