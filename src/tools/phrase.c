#include "tools/phrase.h"

#include <glib.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/error.h"
#include "base/text.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

XP_PRINTF(1, 2) static struct phrase compose(const char *format, ...)
{
    struct phrase phrase;
    va_list args;

    va_start(args, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, args);
    va_end(args);
    return phrase;
}

struct phrase phrase_date(int64_t when)
{
    time_t seconds = when;
    struct tm local;

    if (!localtime_r(&seconds, &local))
        return compose("00/00 00:00");
    return compose("%02d/%02d %02d:%02d", local.tm_mon + 1, local.tm_mday, local.tm_hour,
                   local.tm_min);
}

struct phrase phrase_run_time(int64_t seconds)
{
    if (seconds < 0) /* the clock was set back */
        seconds = 0;
    return compose("%" PRId64 "+%02d:%02d:%02d", seconds / DAY, (int)(seconds % DAY / HOUR),
                   (int)(seconds % HOUR / MINUTE), (int)(seconds % MINUTE));
}

struct phrase phrase_duration(int64_t ms)
{
    int64_t seconds = ms / 1000;

    if (seconds < 10)
        return compose("%d.%ds", (int)seconds, (int)(ms % 1000 / 100));
    if (seconds < MINUTE)
        return compose("%ds", (int)seconds);
    if (seconds < HOUR)
        return compose("%dm%02ds", (int)(seconds / MINUTE), (int)(seconds % MINUTE));
    if (seconds < DAY)
        return compose("%dh%02dm", (int)(seconds / HOUR), (int)(seconds % HOUR / MINUTE));
    return compose("%" PRId64 "d%02dh", seconds / DAY, (int)(seconds % DAY / HOUR));
}

struct phrase phrase_jobs(int64_t count)
{
    return compose("%" PRId64 " job%s", count, count == 1 ? "" : "s");
}

char *phrase_shown(const char *text, int most)
{
    g_autofree char *line = xp_shown_line(text);

    if (g_utf8_strlen(line, -1) <= most)
        return g_steal_pointer(&line);
    *g_utf8_offset_to_pointer(line, MAX(most - 3, 0)) = '\0';
    return g_strconcat(line, "...", NULL);
}

void phrase_print_line(FILE *out, int indent, const char *format, ...)
{
    g_autofree char *text = NULL;
    g_autofree char *shown = NULL;
    va_list args;

    va_start(args, format);
    text = g_strdup_vprintf(format, args);
    va_end(args);
    shown = xp_shown_line(text);
    fprintf(out, "%*s%s\n", indent, "", shown);
}
