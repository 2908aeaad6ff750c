#include "tools/batch_table.h"

#include <inttypes.h>
#include <stddef.h>

#include "job/job_attributes.h"
#include "tools/phrase.h"
#include "tools/table.h"

struct batch {
    char *owner;
    char *label;
    int64_t submitted;
    int64_t last_ended;
    struct job_range ids;
    struct job_counts counts; /* with a workflow's nodes that have ended, and without its own job */
    int64_t unqueued;         /* nodes */
    struct batch_wait wait;   /* zeroed if no job waits */
};

struct batch_table {
    enum job_source source;
    GPtrArray *rows;
    GHashTable *by_key;
    struct batch sum;
};

static void free_batch(void *element)
{
    struct batch *batch = element;

    g_free(batch->owner);
    g_free(batch->label);
    g_free(batch->wait.why);
    g_free(batch);
}

struct batch_table *batch_table_new(enum job_source source)
{
    struct batch_table *batches = g_new0(struct batch_table, 1);

    batches->source = source;
    batches->rows = g_ptr_array_new_with_free_func(free_batch);
    batches->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return batches;
}

void batch_table_free(struct batch_table *batches)
{
    if (!batches)
        return;
    g_ptr_array_unref(batches->rows);
    g_hash_table_unref(batches->by_key);
    g_free(batches);
}

/* Gathering */

static struct batch *batch_of(struct batch_table *batches, const struct job_batch *cluster)
{
    char *key = *cluster->name ? g_strconcat(cluster->owner, "/", cluster->name, NULL)
                               : g_strdup_printf("%d", cluster->cluster);
    struct batch *batch = g_hash_table_lookup(batches->by_key, key);

    if (!batch) {
        batch = g_new0(struct batch, 1);
        batch->owner = g_strdup(cluster->owner);
        batch->label =
            *cluster->name ? g_strdup(cluster->name) : g_path_get_basename(cluster->command);
        batch->submitted = cluster->submitted;
        batch->ids.first = INT64_MAX;
        g_ptr_array_add(batches->rows, batch);
        g_hash_table_insert(batches->by_key, g_steal_pointer(&key), batch);
    }
    g_free(key);
    return batch;
}

static void add_counts(struct batch *batch, const struct job_batch *cluster)
{
    job_counts_add(&batch->counts, &cluster->counts);
    if (!cluster->is_workflow)
        return;
    batch->counts.running -= cluster->counts.running;
    batch->counts.succeeded += cluster->nodes.succeeded;
    batch->counts.failed += cluster->nodes.failed;
    batch->unqueued += cluster->nodes.idle;
}

void batch_table_add_cluster(struct batch_table *batches, const struct job_batch *cluster)
{
    struct batch *batch = batch_of(batches, cluster);
    struct job_range ids = { job_id_make(cluster->cluster, cluster->first_proc),
                             job_id_make(cluster->cluster, cluster->last_proc) };

    if (cluster->counts.idle > 0 && batch->wait.status != JOB_STATUS_IDLE)
        batch->wait = (struct batch_wait){ JOB_STATUS_IDLE, ids, cluster->class_id, NULL };
    else if (cluster->counts.held > 0 && !batch->wait.status)
        batch->wait = (struct batch_wait){ JOB_STATUS_HELD, ids, 0, NULL };
    batch->submitted = MIN(batch->submitted, cluster->submitted);
    batch->last_ended = MAX(batch->last_ended, cluster->last_ended);
    batch->ids.first = MIN(batch->ids.first, ids.first);
    batch->ids.last = MAX(batch->ids.last, ids.last);
    add_counts(batch, cluster);
    add_counts(&batches->sum, cluster);
}

struct job_counts batch_table_count_job(const struct classad *job, enum job_source source)
{
    int64_t status = classad_int_or(job, "JobStatus", 0);
    bool succeeded = job_succeeded(job);

    return (struct job_counts){
        .idle = status == JOB_STATUS_IDLE,
        .running = status == JOB_STATUS_RUNNING,
        .held = status == JOB_STATUS_HELD,
        .removing = status == JOB_STATUS_REMOVED && source == JOB_SOURCE_QUEUE,
        .removed = status == JOB_STATUS_REMOVED && source == JOB_SOURCE_HISTORY,
        .succeeded = status == JOB_STATUS_COMPLETED && succeeded,
        .failed = status == JOB_STATUS_COMPLETED && !succeeded,
    };
}

void batch_table_add_job(struct batch_table *batches, const struct classad *job)
{
    char *owner = classad_eval_string(job, "Owner", NULL);
    char *name = classad_eval_string(job, "JobBatchName", NULL);
    char *command = classad_eval_string(job, "Cmd", NULL);
    int proc = (int)classad_int_or(job, "ProcId", 0);
    struct job_batch part = {
        .cluster = (int)classad_int_or(job, "ClusterId", 0),
        .owner = owner ? owner : "",
        .name = name ? name : "",
        .command = command ? command : "",
        .submitted = classad_int_or(job, "QDate", 0),
        .last_ended = classad_int_or(job, "EnteredCurrentStatus", 0),
        .first_proc = proc,
        .last_proc = proc,
        .counts = batch_table_count_job(job, batches->source),
    };

    batch_table_add_cluster(batches, &part);
    g_free(owner);
    g_free(name);
    g_free(command);
}

GPtrArray *batch_table_waits(struct batch_table *batches)
{
    GPtrArray *waits = g_ptr_array_new();

    for (guint i = 0; i < batches->rows->len; i++) {
        struct batch *batch = batches->rows->pdata[i];

        if (batch->wait.status)
            g_ptr_array_add(waits, &batch->wait);
    }
    return waits;
}

/* Printing */

enum count { SUCCEEDED, FAILED, REMOVED, RUNNING, IDLE, HELD, UNQUEUED, QUEUED, TOTAL };

struct count_column {
    const char *heading;
    enum count count;
    bool always; /* else only if some row has such a job */
};

/* In each, the columns before TOTAL add up to it. */
static const struct count_column count_columns[][9] = {
    [JOB_SOURCE_QUEUE] = { { "DONE", SUCCEEDED, true },
                           { "FAILED", FAILED, false },
                           { "REMOVED", REMOVED, false },
                           { "RUN", RUNNING, true },
                           { "IDLE", IDLE, true },
                           { "HOLD", HELD, false },
                           { "LATER", UNQUEUED, false },
                           { "TOTAL", TOTAL, true } },
    [JOB_SOURCE_HISTORY] = { { "DONE", SUCCEEDED, true },
                             { "FAILED", FAILED, true },
                             { "REMOVED", REMOVED, false },
                             { "QUEUED", QUEUED, false },
                             { "TOTAL", TOTAL, true } },
};

static int64_t count_of(const struct batch *batch, enum count count)
{
    const struct job_counts *counts = &batch->counts;
    const int64_t values[] = {
        [SUCCEEDED] = counts->succeeded,
        [FAILED] = counts->failed,
        [REMOVED] = counts->removed + counts->removing,
        [RUNNING] = counts->running,
        [IDLE] = counts->idle,
        [HELD] = counts->held,
        [UNQUEUED] = batch->unqueued,
        [QUEUED] = job_counts_queued(counts) - counts->removing,
        [TOTAL] = job_counts_queued(counts) + job_counts_ended(counts) + batch->unqueued,
    };

    return values[count];
}

static bool is_shown(const struct batch_table *batches, const struct count_column *column)
{
    return column->always || count_of(&batches->sum, column->count) > 0;
}

static bool shows_why(const struct batch_table *batches)
{
    for (guint i = 0; i < batches->rows->len; i++) {
        if (((const struct batch *)batches->rows->pdata[i])->wait.why)
            return true;
    }
    return false;
}

static void add_columns(const struct batch_table *batches, struct table *table)
{
    table_add_column(table, "OWNER", TABLE_LEFT, 0);
    table_add_column(table, "BATCH_NAME", TABLE_LEFT, 0);
    table_add_column(table, "SUBMITTED", TABLE_LEFT, 0);
    if (batches->source == JOB_SOURCE_HISTORY)
        table_add_column(table, "ENDED", TABLE_LEFT, 0);
    for (const struct count_column *each = count_columns[batches->source]; each->heading; each++) {
        if (is_shown(batches, each))
            table_add_column(table, each->heading, TABLE_RIGHT, 0);
    }
    table_add_column(table, "JOB_IDS", TABLE_LEFT, 0);
}

static void add_count(struct table *table, int64_t count)
{
    if (count > 0)
        table_add_cell(table, "%" PRId64, count);
    else
        table_add_text(table, "_");
}

static void add_ids(struct table *table, struct job_range ids)
{
    if (ids.first == ids.last)
        table_add_cell(table, JOB_ID_FORMAT, JOB_ID_PARTS(ids.first));
    else if (job_id_cluster(ids.first) == job_id_cluster(ids.last))
        table_add_cell(table, JOB_ID_FORMAT "-%d", JOB_ID_PARTS(ids.first), job_id_proc(ids.last));
    else
        table_add_cell(table, JOB_ID_FORMAT " ... " JOB_ID_FORMAT, JOB_ID_PARTS(ids.first),
                       JOB_ID_PARTS(ids.last));
}

static void add_row(const struct batch_table *batches, struct table *table,
                    const struct batch *batch)
{
    table_add_text(table, batch->owner);
    table_add_text(table, batch->label);
    table_add_text(table, phrase_date(batch->submitted).text);
    if (batches->source == JOB_SOURCE_HISTORY)
        table_add_text(table, phrase_date(batch->last_ended).text);
    for (const struct count_column *each = count_columns[batches->source]; each->heading; each++) {
        if (is_shown(batches, each))
            add_count(table, count_of(batch, each->count));
    }
    add_ids(table, batch->ids);
}

void batch_table_print(const struct batch_table *batches, FILE *stream)
{
    bool has_why = shows_why(batches);
    struct table *table;

    if (batches->rows->len == 0)
        return;
    table = table_new(stream, 2);
    add_columns(batches, table);
    if (has_why)
        table_add_column(table, "WHY", TABLE_LEFT, 0);
    for (guint i = 0; i < batches->rows->len; i++) {
        const struct batch *batch = batches->rows->pdata[i];

        add_row(batches, table, batch);
        if (has_why)
            table_add_text(table, batch->wait.why ? batch->wait.why : "");
    }
    table_flush(table);
    table_free(table);
}
