#include <string.h>

#include "config/statements.h"
#include "workflow/activity_dag.h"
#include "workflow/dag_reader.h"

enum { STATUS_INTERVAL_S = 60, DOT_INTERVAL_S = 5 };

/* Absolute. Free it with g_free(). */
static char *need_path(struct dag_reader *reader, const char *what)
{
    return path_from(reader->workflow->charter.text[CHARTER_DIRECTORY], dag_need(reader, what));
}

/* The same for a file that the workflow writes. */
static char *need_report_path(struct dag_reader *reader)
{
    g_autofree char *path = need_path(reader, "a file");

    return activity_dag_tagged(&reader->workflow->charter, path);
}

static void report_every(struct charter *charter, int seconds)
{
    int *interval_s = &charter->number[CHARTER_REPORT_INTERVAL_S];

    *interval_s = *interval_s ? MIN(*interval_s, seconds) : seconds;
}

void dag_config(struct dag_reader *reader)
{
    const struct charter *charter = &reader->workflow->charter;
    struct surroundings around = { charter->text[CHARTER_DIRECTORY],
                                   charter->list[CHARTER_ENVIRONMENT] };
    const char *path = dag_scoped_path(reader, dag_need(reader, "a file"));
    struct xp_error cause;

    if (reader->config_path && strcmp(reader->config_path, path) != 0)
        dag_fail(reader, "a workflow can have only one CONFIG file, and has %s",
                 reader->config_path);
    reader->config_path = path;
    if (!reader->failed && dag_settings_read(reader->settings, path, &around, &cause) < 0)
        dag_fail(reader, "%s", cause.text);
}

void dag_set_job_attr(struct dag_reader *reader)
{
    g_autofree char *name = NULL;
    g_autofree char *value = NULL;
    struct xp_error cause;

    if (statements_split_assignment(dag_take_rest(reader), &name, &value, &cause) < 0 ||
        classad_set_text(reader->workflow->ad,
                         name + (strchr(name, '.') ? strcspn(name, ".") + 1 : 0), value,
                         CLASSAD_OLD, &cause) < 0)
        dag_fail(reader, "%s", cause.text);
}

/* A workflow has all of its submitter's variables, so GET has nothing to add. */
void dag_env(struct dag_reader *reader)
{
    bool sets = dag_keyword(reader, "SET");
    struct xp_error cause;

    if ((!sets && !dag_keyword(reader, "GET")) || !*reader->rest)
        dag_fail(reader, "write ENV GET and some names, or ENV SET NAME=VALUE;NAME=VALUE");
    else if (sets && charter_set_variables(&reader->workflow->charter, reader->rest, &cause) < 0)
        dag_fail(reader, "%s", cause.text);
    dag_take_rest(reader);
}

void dag_dot(struct dag_reader *reader)
{
    struct charter *charter = &reader->workflow->charter;

    charter_set_text(charter, CHARTER_DOT_FILE, need_report_path(reader));
    for (;;) {
        if (dag_keyword(reader, "UPDATE"))
            charter->number[CHARTER_DOT_UPDATES] = true;
        else if (dag_keyword(reader, "DONT-OVERWRITE"))
            charter->number[CHARTER_DOT_IS_NUMBERED] = true;
        else if (dag_keyword(reader, "INCLUDE"))
            charter_set_text(charter, CHARTER_DOT_HEADER,
                             need_path(reader, "a file after INCLUDE"));
        else if (!dag_keyword(reader, "DONT-UPDATE") && !dag_keyword(reader, "OVERWRITE"))
            break;
    }
    if (charter->number[CHARTER_DOT_UPDATES])
        report_every(charter, DOT_INTERVAL_S);
}

void dag_status_file(struct dag_reader *reader)
{
    struct charter *charter = &reader->workflow->charter;
    int interval_s = STATUS_INTERVAL_S;

    charter_set_text(charter, CHARTER_STATUS_FILE, need_report_path(reader));
    while (!reader->failed) {
        if (dag_keyword(reader, "ALWAYS-UPDATE"))
            charter->number[CHARTER_ALWAYS_REPORTS] = true;
        else if (g_ascii_isdigit(*reader->rest))
            interval_s = dag_need_int(reader, "a number of seconds", 0, INT32_MAX);
        else
            break;
    }
    report_every(charter, MAX(interval_s, 1));
}

void dag_jobstate_log(struct dag_reader *reader)
{
    dag_need(reader, "a file");
    dag_warn(reader, "no JOBSTATE_LOG is written; the .nodes.log has the jobs' events");
}

void dag_reject(struct dag_reader *reader)
{
    dag_fail(reader, "the file is marked REJECT, so it must not run");
}
