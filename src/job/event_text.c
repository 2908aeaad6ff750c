#include "job/event_text.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

/* Readers expect an address; the daemons of a personal pool have none but this. */
#define LOCAL_ADDRESS "127.0.0.1:0"

void log_entry_put(struct frame_buffer *out, const struct log_entry *entry)
{
    frame_put_int(out, entry->code);
    frame_put_int(out, entry->first);
    frame_put_int(out, entry->count);
    frame_put_string(out, entry->text);
}

struct log_entry log_entry_get(struct frame *in)
{
    struct log_entry entry = { .code = frame_get_range(in, 0, LOG_LEFTOVERS) };

    entry.first = frame_get_range(in, 0, INT64_MAX - LOG_ENTRY_MAX_COUNT);
    entry.count = (int)frame_get_range(in, 1, LOG_ENTRY_MAX_COUNT);
    entry.text = frame_get_string(in);
    return entry;
}

void log_entry_print(GString *out, const struct log_entry *entry, int index)
{
    char header[64];

    if (entry->code == LOG_TEXT) {
        g_string_append(out, entry->text);
        return;
    }
    g_snprintf(header, sizeof header, "%03d (%03d.%03d.000) ", entry->code,
               JOB_ID_PARTS(entry->first + index));
    g_string_append(out, header);
    g_string_append(out, entry->text);
    g_string_append(out, "...\n");
}

static GString *begin(time_t when, const char *headline)
{
    GString *text = g_string_sized_new(512);
    struct tm local = { 0 };
    char date[40];

    localtime_r(&when, &local);
    strftime(date, sizeof date, "%F %T ", &local);
    g_string_append(text, date);
    return g_string_append(text, headline);
}

static bool starts_with_dots(const char *line)
{
    while (*line && !g_ascii_isgraph(*line)) /* Unicode has many kinds of blank */
        line++;
    return g_str_has_prefix(line, "...");
}

/* Some readers look for a header such as "005 (012." anywhere in a line. For the end of an event,
 * some take three dots after any indent, and some three dots at the end of any line. */
static void add_free_text(GString *text, const char *words)
{
    char *line = g_strstrip(xp_shown_line(words ? words : ""));

    for (char *at = line; (at = strchr(at, '(')); at++) {
        const char *before = at;

        while (before > line && before[-1] == ' ')
            before--;
        if (before > line && g_ascii_isdigit(before[-1]) && g_ascii_isdigit(at[1]))
            *at = '[';
    }
    if (starts_with_dots(line))
        g_string_append_c(text, '\'');
    g_string_append(text, line);
    if (g_str_has_suffix(line, "..."))
        g_string_append_c(text, ' ');
    g_free(line);
}

static GString *begin_with_reason(time_t when, const char *headline, const char *reason)
{
    GString *text = begin(when, headline);

    g_string_append(text, "\n\t");
    add_free_text(text, reason);
    return g_string_append_c(text, '\n');
}

static void add_duration(GString *text, const char *label, int64_t seconds)
{
    char duration[64];

    g_snprintf(duration, sizeof duration, "%s %" PRId64 " %02d:%02d:%02d", label, seconds / 86400,
               (int)(seconds / 3600 % 24), (int)(seconds / 60 % 60), (int)(seconds % 60));
    g_string_append(text, duration);
}

/* "Local" is what HTCondor's shadow used, and there is none here. */
static void add_usage(GString *text, const char *span, int64_t user_s, int64_t system_s)
{
    add_duration(text, "\t\tUsr", user_s);
    add_duration(text, ", Sys", system_s);
    g_string_append_printf(text,
                           "  -  %s Remote Usage\n"
                           "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  %s Local Usage\n",
                           span, span);
}

static void add_run_usage(GString *text, const struct outcome *run)
{
    add_usage(text, "Run", run->user_cpu_us / G_USEC_PER_SEC, run->system_cpu_us / G_USEC_PER_SEC);
}

/* A job that runs in place transfers nothing. */
#define NO_BYTES(span)                                                                             \
    "\t0  -  " span " Bytes Sent By Job\n\t0  -  " span " Bytes Received By Job\n"

char *event_text_submitted(time_t when, const char *host, const char *node)
{
    GString *text = begin(when, "Job submitted from host: <" LOCAL_ADDRESS "?alias=");

    add_free_text(text, host);
    g_string_append_c(text, '>');
    if (node)
        add_free_text(g_string_append(text, "\n    DAG Node: "), node);
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}

char *event_text_executing(time_t when, const char *slot)
{
    GString *text = begin(when, "Job executing on host: <" LOCAL_ADDRESS ">\n\tSlotName: ");

    add_free_text(text, slot);
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}

char *event_text_evicted(time_t when, const struct outcome *run, const char *reason)
{
    GString *text = begin(when, "Job was evicted.\n\t(0) CPU times\n");

    add_run_usage(text, run);
    g_string_append(text, NO_BYTES("Run"));
    if (reason) {
        add_free_text(g_string_append(text, "\tReason: "), reason);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

static void add_ending(GString *text, const struct outcome *run)
{
    if (run->kind == OUTCOME_EXITED)
        g_string_append_printf(text, "\t(1) Normal termination (return value %d)\n", run->code);
    else
        g_string_append_printf(text, "\t(0) Abnormal termination (signal %d)\n\t(0) No core file\n",
                               run->code);
}

char *event_text_requeued(time_t when, const struct outcome *run, const char *reason)
{
    GString *text = begin(when, "Job was evicted.\n\t(0) Job terminated and was requeued\n");

    add_run_usage(text, run);
    g_string_append(text, NO_BYTES("Run"));
    add_ending(text, run);
    add_free_text(g_string_append_c(text, '\t'), reason);
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}

char *event_text_terminated(time_t when, const struct outcome *run, double total_user_cpu_s,
                            double total_system_cpu_s)
{
    GString *text = begin(when, "Job terminated.\n");

    add_ending(text, run);
    add_run_usage(text, run);
    add_usage(text, "Total", (int64_t)total_user_cpu_s, (int64_t)total_system_cpu_s);
    return g_string_free(g_string_append(text, NO_BYTES("Run") NO_BYTES("Total")), FALSE);
}

char *event_text_aborted(time_t when, const char *reason)
{
    return g_string_free(begin_with_reason(when, "Job was aborted.", reason), FALSE);
}

char *event_text_suspended(time_t when, int processes)
{
    GString *text = begin(when, "Job was suspended.\n");

    g_string_append_printf(text, "\tNumber of processes actually suspended: %d\n", processes);
    return g_string_free(text, FALSE);
}

char *event_text_unsuspended(time_t when)
{
    return g_string_free(begin(when, "Job was unsuspended.\n"), FALSE);
}

char *event_text_held(time_t when, const char *reason, int code, int subcode)
{
    GString *text = begin_with_reason(when, "Job was held.", reason);

    g_string_append_printf(text, "\tCode %d Subcode %d\n", code, subcode);
    return g_string_free(text, FALSE);
}

char *event_text_released(time_t when, const char *reason)
{
    return g_string_free(begin_with_reason(when, "Job was released.", reason), FALSE);
}
