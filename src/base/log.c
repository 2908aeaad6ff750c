#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

void xp_log(const char *format, ...)
{
    int64_t now_ms = xp_wall_ms();
    time_t now = now_ms / 1000;
    struct tm local;
    char date[32];
    char text[2048];
    char *shown;
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    strftime(date, sizeof date, "%F %T", localtime_r(&now, &local));
    shown = xp_shown_line(text);
    dprintf(STDERR_FILENO, "%s.%03d [%d] %s\n", date, (int)(now_ms % 1000), (int)getpid(), shown);
    free(shown);
}

void xp_note(const char *format, ...)
{
    va_list args;
    char *text;
    char *shown;

    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        abort();
    va_end(args);
    fflush(stdout);
    shown = xp_shown_line(text);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, shown);
    free(shown);
    free(text);
}
