#include "tools/job_table.h"

#include <inttypes.h>
#include <string.h>

#include "job/job_summary.h"
#include "tools/phrase.h"

struct row {
    struct table *table;
    const struct classad *job;
    int64_t now;
};

struct column {
    const char *heading;
    enum table_align align;
    int width;
    void (*add_cell)(const struct row *row, const char *attribute);
    const char *attribute;
};

static char *string_or(const struct classad *job, const char *attribute, const char *fallback)
{
    char *value = classad_eval_string(job, attribute, NULL);

    return value ? value : g_strdup(fallback);
}

static void add_id(const struct row *row, const char *cluster)
{
    table_add_cell(row->table, "%4" PRId64 ".%" PRId64, classad_int_or(row->job, cluster, 0),
                   classad_int_or(row->job, "ProcId", 0));
}

static void add_text(const struct row *row, const char *attribute)
{
    char *text = string_or(row->job, attribute, "");

    table_add_cell(row->table, "%s", text);
    g_free(text);
}

/* Stays one field for those who split the row at spaces. */
static void add_word(const struct row *row, const char *attribute)
{
    char *word = string_or(row->job, attribute, "?");

    table_add_cell(row->table, "%s", g_strdelimit(word, " ", '_'));
    g_free(word);
}

static void add_node_or_owner(const struct row *row, const char *attribute)
{
    g_autofree char *node = classad_eval_string(row->job, attribute, NULL);

    if (node)
        table_add_cell(row->table, " |-%s", g_strdelimit(node, " ", '_'));
    else
        add_word(row, "Owner");
}

static void add_number(const struct row *row, const char *attribute)
{
    table_add_cell(row->table, "%" PRId64, classad_int_or(row->job, attribute, 0));
}

static void add_date(const struct row *row, const char *attribute)
{
    int64_t when = classad_int_or(row->job, attribute, 0);

    table_add_cell(row->table, "%s", when > 0 ? phrase_date(when).text : "");
}

static void add_run_time(const struct row *row, const char *finished_runs)
{
    int64_t seconds = classad_int_or(row->job, finished_runs, 0);

    if (classad_int_or(row->job, "JobStatus", 0) == JOB_STATUS_RUNNING)
        seconds += row->now - classad_int_or(row->job, "JobCurrentStartDate", row->now);
    table_add_cell(row->table, "%s", phrase_run_time(seconds).text);
}

static void add_status(const struct row *row, const char *attribute)
{
    static const char letters[] = "UIRXCH";
    int64_t status = classad_int_or(row->job, attribute, 0);

    table_add_cell(row->table, "%c", letters[status > 0 && status <= JOB_STATUS_HELD ? status : 0]);
}

static void add_size(const struct row *row, const char *measured_mib)
{
    double mib = (double)classad_int_or(row->job, "ImageSize", 0) / 1024;

    classad_eval_real(row->job, measured_mib, NULL, &mib);
    table_add_cell(row->table, "%.1f", mib);
}

static void add_hold_code(const struct row *row, const char *code)
{
    table_add_cell(row->table, "%" PRId64 "/%" PRId64, classad_int_or(row->job, code, 0),
                   classad_int_or(row->job, "HoldReasonSubCode", 0));
}

static void add_command(const struct row *row, const char *attribute)
{
    char *path = string_or(row->job, attribute, "");
    char *arguments = classad_eval_string(row->job, "Arguments", NULL);
    g_autofree char *description = classad_eval_string(row->job, "JobDescription", NULL);
    const char *slash = strrchr(path, '/');

    if (!arguments)
        arguments = string_or(row->job, "Args", "");
    if (description)
        table_add_cell(row->table, "(%s)", description);
    else
        table_add_cell(row->table, "%s %s", slash ? slash + 1 : path, arguments);
    g_free(path);
    g_free(arguments);
}

static const struct column id = { " ID", TABLE_LEFT, 8, add_id, "ClusterId" };
static const struct column owner = { "OWNER", TABLE_LEFT, 14, add_word, "Owner" };
static const struct column node = { "OWNER/NODENAME", TABLE_LEFT, 18, add_node_or_owner,
                                    "DAGNodeName" };
static const struct column submitted = { "SUBMITTED", TABLE_RIGHT, 11, add_date, "QDate" };
static const struct column run_time = { "RUN_TIME", TABLE_RIGHT, 12, add_run_time,
                                        "RemoteWallClockTime" };
static const struct column status = { "ST", TABLE_LEFT, 2, add_status, "JobStatus" };
static const struct column priority = { "PRI", TABLE_LEFT, 3, add_number, "JobPrio" };
static const struct column size = { "SIZE", TABLE_RIGHT, 4, add_size, "MemoryUsage" };
static const struct column command = { "CMD", TABLE_LEFT, 0, add_command, "Cmd" };
static const struct column host = { "HOST(S)", TABLE_LEFT, 0, add_text, "RemoteHost" };
static const struct column held_since = { "HELD_SINCE", TABLE_LEFT, 11, add_date,
                                          "EnteredCurrentStatus" };
static const struct column hold_code = { "CODE/SUB", TABLE_LEFT, 0, add_hold_code,
                                         "HoldReasonCode" };
static const struct column hold_reason = { "HOLD_REASON", TABLE_LEFT, 0, add_text, "HoldReason" };
static const struct column completed = { "COMPLETED", TABLE_RIGHT, 11, add_date, "CompletionDate" };

/* Each is ended by NULL. */
static const struct column *const views[][9] = {
    [JOB_VIEW_QUEUE] = { &id, &owner, &submitted, &run_time, &status, &priority, &size, &command },
    [JOB_VIEW_RUNNING] = { &id, &owner, &submitted, &run_time, &host },
    [JOB_VIEW_HELD] = { &id, &owner, &held_since, &hold_code, &hold_reason },
    [JOB_VIEW_HISTORY] = { &id, &owner, &submitted, &run_time, &status, &completed, &command },
    [JOB_VIEW_NODES] = { &id, &node, &submitted, &run_time, &status, &priority, &size, &command },
};

struct table *job_table_new(FILE *stream, enum job_view view)
{
    struct table *table = table_new(stream, 1);

    for (const struct column *const *column = views[view]; *column; column++)
        table_add_column(table, (*column)->heading, (*column)->align, (*column)->width);
    return table;
}

void job_table_add(struct table *table, enum job_view view, const struct classad *job, int64_t now)
{
    struct row row = { .table = table, .job = job, .now = now };

    for (const struct column *const *column = views[view]; *column; column++)
        (*column)->add_cell(&row, (*column)->attribute);
}
