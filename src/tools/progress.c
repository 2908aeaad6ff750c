#include "tools/progress.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "job/parallel.h"
#include "tools/cli.h"
#include "tools/job_failure.h"
#include "tools/lookup.h"
#include "tools/progress_text.h"

enum { USUAL_WIDTH = 80 };

struct progress {
    const struct job_range *ranges;
    size_t range_count;
    int64_t began_ms;
    bool has_bar;
    bool sampled;
    bool hold_reported;
    struct progress_sample sample;
};

static int terminal_width(void)
{
    struct winsize size;

    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

static void draw(const struct progress *progress, const char *line)
{
    if (progress->has_bar)
        fprintf(stderr, "\r%s\033[K", line);
}

static void draw_bar(const struct progress *progress)
{
    /* Writing in the last column makes some terminals wrap. */
    char *line = progress_text_bar(&progress->sample, terminal_width() - 1);

    draw(progress, line);
    g_free(line);
}

static void report_held_job(const struct classad *job, void *context)
{
    struct progress *progress = context;
    char *reason = classad_eval_string(job, "HoldReason", NULL);

    draw(progress, "");
    progress_note_hold(job_id_of(job), reason ? reason : "");
    progress->hold_reported = true;
    g_free(reason);
}

static void report_failed_job(const struct classad *job, void *context G_GNUC_UNUSED)
{
    g_autofree char *cause = job_failure_cause(job);
    g_autofree char *path = job_failure_stderr(job);
    g_autofree char *reason = job_failure_reason(job);
    const char *without_file =
        classad_lookup(job, MPI_CONSOLE) ? "that of xmpiexec" : "not kept (add `error = FILE`)";
    job_id id = job_id_of(job);

    xp_note("job " JOB_ID_FORMAT " %s%s%s; its stderr is %s", JOB_ID_PARTS(id), cause,
            reason ? ": " : "", reason ? reason : "", path ? path : without_file);
    xp_note("'xhistory -failures %d' groups the failures by cause", job_id_cluster(id));
}

/* Reports one of the awaited jobs that satisfy the constraint. It is an extra, and may fail. */
static void report_one(struct progress *progress, enum job_source source, const char *constraint,
                       client_job_fn *report)
{
    struct client *client = client_new(CLIENT_START_NEVER); /* the caller's is busy waiting */
    struct classad *job =
        lookup_job(client, source, progress->ranges, progress->range_count, constraint);

    if (job)
        report(job, progress);
    classad_unref(job);
    client_free(client);
}

/* The jobs of a workflow's nodes are in none of the ranges. */
static void report_hold(struct progress *progress)
{
    g_autofree char *in_workflow = g_strdup_printf("JobStatus == 5 && DAGManRootJobId == %d",
                                                   job_id_cluster(progress->ranges[0].first));
    struct progress everywhere = { .has_bar = progress->has_bar };

    report_one(progress, JOB_SOURCE_QUEUE, "JobStatus == 5", report_held_job);
    if (!progress->hold_reported)
        report_one(&everywhere, JOB_SOURCE_QUEUE, in_workflow, report_held_job);
    progress->hold_reported |= everywhere.hold_reported;
}

static void take_sample(struct progress *progress, const struct job_counts *counts)
{
    if (!progress->sampled)
        progress->sample.ended_before = job_counts_ended(counts);
    progress->sampled = true;
    progress->sample.counts = *counts;
    progress->sample.elapsed_ms = xp_boot_ms() - progress->began_ms;
}

static void on_progress(const struct job_counts *counts, void *context)
{
    struct progress *progress = context;

    take_sample(progress, counts);
    if (counts->held > 0 && !progress->hold_reported)
        report_hold(progress);
    if (progress->has_bar)
        draw_bar(progress);
}

static void sum_up(const struct progress *progress, bool timed_out)
{
    char *summary = progress_text_summary(&progress->sample);

    xp_note("%s%s", timed_out ? "time expired; " : "", summary);
    g_free(summary);
}

/* Made beforehand, because a signal handler cannot format. */
static char farewell[256];

/* The command still dies of the signal, so that a shell's loop ends too. */
static void on_interrupt(int number)
{
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, farewell, strlen(farewell));

    raise(number);
}

/* Returns what to restore. */
static struct sigaction catch_interrupt(const struct progress *progress)
{
    struct sigaction action = { .sa_handler = on_interrupt, .sa_flags = SA_RESETHAND };
    struct sigaction before;

    g_snprintf(farewell, sizeof farewell,
               "%s%s: no longer waiting, but the jobs go on; xqueue shows them and xrm ends them\n",
               progress->has_bar ? "\r\033[K" : "", program_invocation_short_name);
    sigaction(SIGINT, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(SIGINT, &action, NULL);
    return before;
}

static int follow(struct progress *progress, struct client *client, int64_t timeout_ms,
                  struct job_counts *counts, struct xp_error *err)
{
    struct sigaction before;
    int rc;

    progress->began_ms = xp_boot_ms();
    progress->has_bar = cli_terminal(stderr);
    before = catch_interrupt(progress);
    fflush(stdout); /* whoever reads it may need the ids before the jobs end */
    rc = client_wait_jobs(client, progress->ranges, progress->range_count, timeout_ms, on_progress,
                          progress, counts, err);
    sigaction(SIGINT, &before, NULL);
    draw(progress, "");
    return rc;
}

int progress_wait(struct client *client, const struct job_range *ranges, size_t range_count,
                  int64_t timeout_ms, struct job_counts *counts, struct xp_error *err)
{
    struct progress progress = { .ranges = ranges, .range_count = range_count };
    int rc = follow(&progress, client, timeout_ms, counts, err);

    if (rc >= 0) {
        take_sample(&progress, counts);
        sum_up(&progress, rc > 0);
    }
    if (rc >= 0 && counts->failed > 0)
        report_one(&progress, JOB_SOURCE_HISTORY, JOB_FAILURE_CONSTRAINT, report_failed_job);
    return rc;
}

int progress_wait_for_workflow(struct client *client, int id, struct job_counts *counts,
                               struct xp_error *err)
{
    struct job_range range = job_range_of_cluster(id);

    return follow(&(struct progress){ .ranges = &range, .range_count = 1 }, client, -1, counts,
                  err);
}

void progress_note_hold(job_id id, const char *reason)
{
    xp_note("job " JOB_ID_FORMAT " is held: %s", JOB_ID_PARTS(id), reason);
    xp_note("still waiting: 'xrelease %d' lets held jobs run once the cause is mended, and "
            "'xrm %d' gives up",
            job_id_cluster(id), job_id_cluster(id));
}
