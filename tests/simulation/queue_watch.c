#include "simulation/queue_watch.h"

#include <stdlib.h>
#include <string.h>

#include "simulation/calls.h"
#include "simulation/ledger.h"
#include "simulation/moments.h"
#include "simulation/os/stand_in.h"
#include "simulation/promises.h"
#include "simulation/story.h"
#include "simulation/tally.h"

/* In the order in which they are read. */
enum table { CLUSTERS, HISTORY, JOBS, TABLE_COUNT };

/* The ids of the rows that may have changed since the last commit. */
struct watch {
    GArray *rows[TABLE_COUNT];
};

static struct watch watches[MOST_HOSTS];
/* They are judged last, since they may follow from an outcome in the same commit. */
static GQueue new_calls;

static void note_change(void *context, int operation, const char *schema UNUSED, const char *name,
                        sqlite3_int64 row)
{
    static const char *const names[TABLE_COUNT] = { "clusters", "history", "jobs" };

    for (int table = 0; table < TABLE_COUNT; table++) {
        GArray *rows = ((struct watch *)context)->rows[table];
        guint known = 0;

        /* A row of the history whose deletion is rolled back would pass for a second one. */
        if (strcmp(name, names[table]) != 0 || (table == HISTORY && operation == SQLITE_DELETE))
            continue;
        while (known < rows->len && g_array_index(rows, sqlite3_int64, known) != row)
            known++;
        if (known == rows->len)
            g_array_append_val(rows, row);
    }
}

void queue_watch_begin(struct host *host, sqlite3 *handle)
{
    for (int table = 0; table < TABLE_COUNT; table++)
        watches[host - hosts].rows[table] = g_array_new(FALSE, FALSE, sizeof(sqlite3_int64));
    if (!ledger_jobs)
        ledger_jobs = g_ptr_array_new();
    sqlite3_update_hook(handle, note_change, &watches[host - hosts]);
}

static void publish(struct cluster *cluster, struct work *work, int size, bool is_node)
{
    if (!is_node && work->cluster && !work->is_sent_again)
        story_fail("work %d is queued twice, as clusters %d and %d", work->number,
                   work->cluster->id, cluster->id);
    if (work->is_refused)
        story_fail("work %d was refused, and is queued", work->number);
    if (!is_node && size != work->jobs)
        story_fail("cluster %d has %d jobs of %d", cluster->id, size, work->jobs);
    story("commits cluster %d, of work %d", cluster->id, work->number);
    cluster->work = work;
    cluster->size = size;
    if (!is_node) {
        work->cluster = cluster;
        work->is_sent_again = false;
    }
    for (int proc = 0; proc < size; proc++) {
        struct job *job = ledger_job(cluster->host, job_id_make(cluster->id, proc));

        job->may_be_removed = is_node || work->removes_itself;
        job->is_rival = is_node && work->plot && size > 1;
        g_ptr_array_add(ledger_jobs, job);
    }
}

static void read_cluster(struct host *host, struct db *db, int64_t id)
{
    struct cluster *cluster = ledger_cluster(host, (int)id);
    sqlite3_stmt *row;

    if (cluster->work)
        return;
    row = db_read(db,
                  "SELECT batch_name, size, workflow, id IN (SELECT id FROM workflows)"
                  " FROM clusters WHERE id = ? AND published",
                  DB_VALUES(DB_INT(id)));
    while (db_next(db, row)) {
        cluster->is_workflow = sqlite3_column_int(row, 3);
        publish(cluster,
                work_numbered((int)strtol(db_text(row, 0) + strlen(WORK_PREFIX), NULL, 10)),
                sqlite3_column_int(row, 1), sqlite3_column_int(row, 2));
    }
    if (cluster->work && cluster->work->plot && !cluster->is_workflow)
        g_queue_push_tail(&new_calls, cluster);
}

static int number_in(const char *ad, const char *label)
{
    const char *at = strstr(ad, label);

    return at ? (int)strtol(at + strlen(label), NULL, 10) : 0;
}

static void read_edits(struct job *job, const char *ad)
{
    unsigned edits = 0;

    for (const char *at = ad; (at = strstr(at, EDIT_MARK)); at++)
        edits |= 1U << number_in(at, EDIT_MARK);
    if (job->edits & ~edits)
        story_fail("job " JOB_FORMAT " has lost an edit", JOB_PARTS(job));
    job->edits = edits;
}

static void read_history(struct host *host, struct db *db, int64_t seq)
{
    sqlite3_stmt *row =
        db_read(db, "SELECT id, result, ad FROM history WHERE seq = ?", DB_VALUES(DB_INT(seq)));

    while (db_next(db, row)) {
        struct job *job = ledger_job(host, sqlite3_column_int64(row, 0));

        if (job->is_recorded)
            story_fail("the outcome of job " JOB_FORMAT " is recorded twice", JOB_PARTS(job));
        job->is_recorded = true;
        job->recorded_us = world_now_us;
        job->result = sqlite3_column_int(row, 1);
        story("commits the result %d of job " JOB_FORMAT, job->result, JOB_PARTS(job));
        read_edits(job, db_text(row, 2));
        promises_check_outcome(job, number_in(db_text(row, 2), " ExitCode = "));
        if (job->cluster->work->plot)
            calls_note_outcome(job, db);
    }
}

static void count_state(const struct job *job)
{
    if (job->state == JOB_SENT)
        moment_occurs(MOMENT_SENT, (struct job *)job, job->cluster->host);
    if (job->state == JOB_RECALLING)
        TALLY("User: held a job that was on its way");
    if (job->state == JOB_RETURNING)
        TALLY("User: released a job before its processes were gone");
    if (job->state == JOB_UNWINDING)
        TALLY("User: removed a workflow");
    if (job->state == JOB_PAUSED)
        TALLY("User: held a workflow");
    if (job->state == JOB_UNWINDING && job->cluster->work->plot)
        TALLY("User: removed a flow");
    if (job->state == JOB_PAUSED && job->cluster->work->plot)
        TALLY("User: held a flow");
}

static void read_job(struct host *host, struct db *db, job_id id)
{
    sqlite3_stmt *row =
        db_read(db, "SELECT state, attempt, ad FROM jobs WHERE id = ?", DB_VALUES(DB_INT(id)));
    struct job *job = ledger_job(host, id);
    struct job before = *job;

    job->is_queued = db_next(db, row);
    job->state = job->is_queued ? sqlite3_column_int(row, 0) : JOB_GONE;
    job->attempt = job->is_queued ? sqlite3_column_int(row, 1) : job->attempt;
    if (job->is_queued)
        read_edits(job, db_text(row, 2));
    if (job->cluster->work && job->state == JOB_IDLE && before.state != JOB_IDLE)
        promises_check_tries(job, number_in(db_text(row, 2), " NumJobCompletions = "));
    db_done(row);
    if (!job->cluster->work || (job->state == before.state && job->attempt == before.attempt))
        return;
    if (!job->is_queued && !job->is_recorded)
        story_fail("job " JOB_FORMAT " is lost", JOB_PARTS(job));
    if (job->is_recorded && !job_state_is_final(job->state))
        story_fail("job " JOB_FORMAT " has an outcome, and is still to run", JOB_PARTS(job));
    if (job->is_surely_held && (job->attempt != before.attempt || !job_is_kept_from_running(job)))
        story_fail("job " JOB_FORMAT " is let run while its user holds it", JOB_PARTS(job));
    if (job->is_queued)
        story("commits the state %d of job " JOB_FORMAT ", at attempt %d", job->state,
              JOB_PARTS(job), job->attempt);
    count_state(job);
}

void queue_watch_commit(struct host *host, struct db *db)
{
    static void (*const readers[TABLE_COUNT])(
        struct host * host, struct db * db, int64_t row) = { read_cluster, read_history, read_job };

    for (int table = 0; table < TABLE_COUNT; table++) {
        GArray *rows = watches[host - hosts].rows[table];

        for (guint i = 0; i < rows->len; i++)
            readers[table](host, db, g_array_index(rows, sqlite3_int64, i));
        g_array_set_size(rows, 0);
    }
    while (new_calls.length > 0)
        calls_note_cluster(g_queue_pop_head(&new_calls), db);
    TALLY("World: commits of schedds");
}
