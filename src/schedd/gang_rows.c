/* gang_rows.c - the part of gang.h that keeps gangs, in memory and in the database alike. */
#include "schedd/gang.h"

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

static bool load_gang(struct dispatch *dispatch, struct frame *plan, struct frame *ending)
{
    struct layout *layout = plan->bad ? NULL : layout_get(plan);
    struct gang *gang;
    GArray *jobs;

    if (!layout)
        return false;
    jobs = g_array_new(FALSE, FALSE, sizeof(job_id));
    for (int i = 0; i < layout->job_count; i++) {
        job_id id = frame_get_int(plan);

        plan->bad |= !queue_job(dispatch->schedd->queue, id);
        g_array_append_val(jobs, id);
    }
    gang = gang_add(dispatch, jobs, layout);
    if (plan->at < plan->end)
        gang->roll = roll_get(plan, layout);
    ending_get(ending, &gang->ending);
    return !plan->bad && !ending->bad && gang->ending.culprit <= layout_member_count(layout);
}

void gangs_load(struct dispatch *dispatch)
{
    struct db *db = dispatch->schedd->db;
    sqlite3_stmt *rows = db_read(db, "SELECT job, plan, ending FROM gangs", NULL);

    dispatch->gangs = g_hash_table_new(g_int64_hash, g_int64_equal);
    dispatch->reviewed_gangs = g_hash_table_new(NULL, NULL);
    while (db_next(db, rows)) {
        struct frame plan = blob_at(rows, 1);
        struct frame ending = blob_at(rows, 2);

        if (!load_gang(dispatch, &plan, &ending))
            db_fail(db, "the queue is damaged: the attempt of job " JOB_ID_FORMAT " cannot be read",
                    JOB_ID_PARTS(sqlite3_column_int64(rows, 0)));
    }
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
