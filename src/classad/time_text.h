/* time_text.h - absolute and relative times as text, and their calendar. */
#ifndef XP_CLASSAD_TIME_TEXT_H
#define XP_CLASSAD_TIME_TEXT_H

#include <time.h>

#include "classad/value.h"

enum { CA_MINUTE_S = 60, CA_HOUR_S = 3600, CA_DAY_S = 86400 };

/* Seconds east of UTC in this host's zone at that time. */
int32_t ca_local_zone_s(int64_t epoch_s);
/* What a clock in the time's own zone shows. False if the year is out of all range. */
bool ca_abstime_split(struct ca_value time, struct tm *fields);

/* 2021-03-04T05:06:07-06:00. Parts may be left off the end; with no zone it is local time. Error
 * if the text is not that. */
struct ca_value ca_abstime_parse(const char *text);
void ca_abstime_print(GString *out, struct ca_value time);

/* 1+02:03:04.5 or 1d 2h 3m 4.5s, from which parts may be left out. Error if it is not that. */
struct ca_value ca_reltime_parse(const char *text);
/* 1+02:03:04, without the leading parts that are zero. `first_digits` is the least width of the
 * first part, unless that is the days. */
void ca_span_print(GString *out, int64_t seconds, int first_digits);

#endif
