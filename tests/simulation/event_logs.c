#include "simulation/event_logs.h"

#include <stdio.h>
#include <string.h>

#include "job/event_text.h"
#include "simulation/ledger.h"
#include "simulation/os/accounts.h"
#include "simulation/os/files.h"
#include "simulation/story.h"

#define EVENT_END "\n...\n"

struct event_log {
    struct host *host;
    char *path;
    size_t offset; /* of the first event that has not been read */
};

static void check_end(struct job *job, enum log_code code)
{
    if (job->is_logged_as_ended)
        story_fail("job " JOB_FORMAT " ends twice in its event log", JOB_PARTS(job));
    if (!job->is_recorded || (code == LOG_ABORTED) != (job->result == RESULT_IS_REMOVAL))
        story_fail("the event log and the history differ on job " JOB_FORMAT, JOB_PARTS(job));
    job->is_logged_as_ended = true;
}

static void check_event(struct job *job, enum log_code code)
{
    if (!job->cluster->work)
        story_fail("job " JOB_FORMAT " is in an event log, and was never queued", JOB_PARTS(job));
    if ((code == LOG_SUBMITTED) == job->is_logged_as_submitted)
        story_fail("job " JOB_FORMAT " is not submitted once and first in its event log",
                   JOB_PARTS(job));
    job->is_logged_as_submitted = true;
    if (code == LOG_TERMINATED || code == LOG_ABORTED)
        check_end(job, code);
    else if (job->is_logged_as_ended)
        story_fail("job " JOB_FORMAT " has an event after its end", JOB_PARTS(job));
    if (code == LOG_EXECUTING && ++job->logged_runs > MAX(job->attempt, 1))
        story_fail("job " JOB_FORMAT " starts more often in its event log than it was sent",
                   JOB_PARTS(job));
}

/* Only its first line has a job's id and a date, unless another began within it. */
static void read_event(const struct event_log *log, const char *text, size_t size)
{
    const char *id = memmem(text, size, ".000) ", strlen(".000) "));
    char *rest;
    int code = (int)g_ascii_strtoll(text, &rest, 10);
    int cluster;

    if (!id || rest != text + 3 || !g_str_has_prefix(rest, " (") ||
        memmem(id + 1, text + size - id - 1, ".000) ", strlen(".000) ")))
        story_fail("%s has a torn event:\n%.*s", log->path, (int)size, text);
    cluster = (int)g_ascii_strtoll(rest + 2, &rest, 10);
    check_event(
        ledger_job(log->host, job_id_make(cluster, (int)g_ascii_strtoll(rest + 1, NULL, 10))),
        code);
}

static void read_on(struct file *file)
{
    struct event_log *log = file->context;

    for (const char *end; (end = strstr(file->text->str + log->offset, EVENT_END));) {
        read_event(log, file->text->str + log->offset, end - file->text->str - log->offset);
        log->offset = end - file->text->str + strlen(EVENT_END);
    }
}

const char *event_log_path(struct host *host, uid_t uid)
{
    static struct event_log logs[MOST_HOSTS][USER_COUNT];
    struct event_log *log = &logs[host - hosts][uid - FIRST_USER_UID];

    if (!log->path) {
        struct file *file;

        log->host = host;
        log->path = g_strdup_printf(WORK_FOLDER "/%s-%s.log", account_name(uid), host->name);
        file = file_store(log->path, "");
        file->on_sync = read_on;
        file->context = log;
    }
    return log->path;
}
