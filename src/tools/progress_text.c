#include "tools/progress_text.h"

#include <glib.h>
#include <inttypes.h>

#include "tools/phrase.h"

/* The bar's width depends on the terminal's alone, so that it holds still as the words change. */
enum { WORDS_WIDTH = 56, NARROWEST_BAR = 8, WIDEST_BAR = 40 };

static void append_count(GString *out, int64_t count, const char *what)
{
    if (count > 0)
        g_string_append_printf(out, ", %" PRId64 " %s", count, what);
}

static void append_bar(GString *out, int64_t ended, int64_t total, int width)
{
    int64_t filled = total > 0 ? ended * width / total : 0;

    g_string_append_c(out, '[');
    for (int i = 0; i < width; i++)
        g_string_append_c(out, i < filled ? '#' : '-');
    g_string_append(out, "] ");
}

static void append_rate(GString *out, double per_second)
{
    const char *unit = per_second >= 1 ? "s" : per_second * 60 >= 1 ? "min" : "h";
    double rate = per_second * (unit[0] == 's' ? 1 : unit[0] == 'm' ? 60 : 3600);

    g_string_append_printf(out, ", %.*f jobs/%s", rate < 10 ? 1 : 0, rate, unit);
}

static void append_forecast(GString *out, const struct progress_sample *sample)
{
    int64_t ended = job_counts_ended(&sample->counts) - sample->ended_before;
    int64_t moving = sample->counts.idle + sample->counts.running;
    double ms_per_job;

    if (ended <= 0 || sample->elapsed_ms <= 0)
        return;
    ms_per_job = (double)sample->elapsed_ms / (double)ended;
    append_rate(out, 1000 / ms_per_job);
    if (moving > 0)
        g_string_append_printf(out, ", %s left",
                               phrase_duration((int64_t)(ms_per_job * (double)moving)).text);
}

/* Drops whole items from the end. */
static void shorten(GString *line, int width)
{
    const char *comma;

    while ((int)line->len > width && (comma = strrchr(line->str, ',')))
        g_string_truncate(line, comma - line->str);
    g_string_truncate(line, MAX(width, 0));
}

char *progress_text_bar(const struct progress_sample *sample, int width)
{
    const struct job_counts *counts = &sample->counts;
    int64_t ended = job_counts_ended(counts);
    int64_t total = ended + job_counts_queued(counts);
    GString *line = g_string_new(NULL);

    if (width - WORDS_WIDTH >= NARROWEST_BAR)
        append_bar(line, ended, total, MIN(width - WORDS_WIDTH, WIDEST_BAR));
    g_string_append_printf(line, "%" PRId64 "/%" PRId64, ended, total);
    append_forecast(line, sample);
    append_count(line, counts->failed, "failed");
    append_count(line, counts->held, "held");
    append_count(line, counts->running, "running");
    append_count(line, counts->idle, "idle");
    shorten(line, width);
    return g_string_free(line, FALSE);
}

char *progress_text_summary(const struct progress_sample *sample)
{
    const struct job_counts *counts = &sample->counts;
    int64_t ended = job_counts_ended(counts);
    int64_t queued = job_counts_queued(counts);
    GString *line = g_string_new(NULL);
    size_t list_at;

    if (queued > 0)
        g_string_printf(line, "%" PRId64 " of ", ended);
    g_string_append_printf(line, "%s ended after %s", phrase_jobs(ended + queued).text,
                           phrase_duration(sample->elapsed_ms).text);
    list_at = line->len;
    append_count(line, counts->succeeded, "succeeded");
    append_count(line, counts->failed, "failed");
    append_count(line, counts->removed + counts->removing, "removed");
    append_count(line, counts->running, "running");
    append_count(line, counts->idle, "idle");
    append_count(line, counts->held, "held");
    if (line->len > list_at)
        line->str[list_at] = ':';
    return g_string_free(line, FALSE);
}
