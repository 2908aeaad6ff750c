/* phrase.h - times and counts as people read them. Results are values: nothing is freed. */
#ifndef XP_TOOLS_PHRASE_H
#define XP_TOOLS_PHRASE_H

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* A returned one lives to the end of the statement: printf("%s", phrase_date(when).text) */
struct phrase {
    char text[48];
};

/* "12/25 16:39" in local time, from seconds since the epoch. */
struct phrase phrase_date(int64_t when);
/* "0+00:01:05": days, hours, minutes and seconds. */
struct phrase phrase_run_time(int64_t seconds);
/* "0.4s", "12s", "3m05s", "2h10m" or "3d04h". */
struct phrase phrase_duration(int64_t ms);
/* "1 job" or "2 jobs". */
struct phrase phrase_jobs(int64_t count);

/* Anyone's text as one line of valid UTF-8 that cannot steer a terminal, cut to `most` characters.
 * This one the caller frees with g_free(). */
char *phrase_shown(const char *text, int most);
/* Prints a line of such text, whole. */
void phrase_print_line(FILE *out, int indent, const char *format, ...) XP_PRINTF(3, 4);

#endif
