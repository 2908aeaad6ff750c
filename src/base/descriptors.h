/* descriptors.h - living within the limit on open files. To run short is no job's fault: whoever
 * does waits, and tries again. */
#ifndef XP_BASE_DESCRIPTORS_H
#define XP_BASE_DESCRIPTORS_H

#include <stdbool.h>

/* Between tries. */
enum { DESCRIPTORS_PAUSE_MS = 200 };

/* That part of the limit, from 1 up to `most`. */
int descriptors_share(int one_in, int most);

/* These two say so in the log, now and then. */

/* Whether no new work should be taken on, since the last few are kept for the work in hand: a
 * library that finds none may take a user or a file for missing. */
bool descriptors_are_short(void);
/* Whether that errno means that there was none. */
bool descriptors_ran_out(int code);

#endif
