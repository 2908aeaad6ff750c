#include "tools/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "tools/cli.h"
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
    progress_note_hold(job_id_make((int)classad_int_or(job, "ClusterId", 0),
                                   (int)classad_int_or(job, "ProcId", 0)),
                       reason ? reason : "");
    progress->hold_reported = true;
    g_free(reason);
}

/* If this finds no job, or fails, the next change of the counts tries again. */
static void report_hold(struct progress *progress)
{
    struct client *client = client_new(CLIENT_START_NEVER); /* the caller's is busy waiting */
    struct job_selection held;

    job_selection_init(&held);
    g_array_append_vals(held.ranges, progress->ranges, progress->range_count);
    held.constraint = g_strdup_printf("JobStatus == %d", JOB_STATUS_HELD);
    client_list_jobs(client, JOB_SOURCE_QUEUE, &held, 1, report_held_job, progress, NULL);
    job_selection_clear(&held);
    client_free(client);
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

int progress_wait(struct client *client, const struct job_range *ranges, size_t range_count,
                  int64_t timeout_ms, struct job_counts *counts, struct xp_error *err)
{
    struct progress progress = {
        .ranges = ranges,
        .range_count = range_count,
        .began_ms = xp_boot_ms(),
        .has_bar = cli_terminal(stderr),
    };
    int rc;

    fflush(stdout); /* whoever reads it may need the ids before the jobs end */
    rc = client_wait_jobs(client, ranges, range_count, timeout_ms, on_progress, &progress, counts,
                          err);
    draw(&progress, "");
    if (rc >= 0) {
        take_sample(&progress, counts);
        sum_up(&progress, rc > 0);
    }
    return rc;
}

void progress_note_hold(job_id id, const char *reason)
{
    xp_note("job " JOB_ID_FORMAT " is held: %s", JOB_ID_PARTS(id), reason);
    xp_note("still waiting: 'xrelease %d' lets held jobs run once the cause is mended, and "
            "'xrm %d' gives up",
            job_id_cluster(id), job_id_cluster(id));
}
