/* avoidance.h - steers an idle job away from the hosts on which it has failed. No I/O.
 *
 * While it is idle its Rank puts them last, and for a time its Requirements may rule them out.
 * Matching thus needs to know nothing of this, and a job in any other state has its own back. */
#ifndef XP_SCHEDD_AVOIDANCE_H
#define XP_SCHEDD_AVOIDANCE_H

#include "classad/classad.h"

/* The longest that hosts are ruled out. */
#define AVOIDANCE_S 600

/* `hosts` has commas between the names. Until that time, if it is not 0, they are ruled out. */
void avoidance_begin(struct classad *job, const char *hosts, int64_t until_s);
/* It prefers any other host to this one too. */
void avoidance_add(struct classad *job, const char *host);
void avoidance_end(struct classad *job);
/* For an idle job that takes another's place: it avoids those that the other did, and `host` if
 * that is not NULL. */
void avoidance_carry_over(struct classad *job, const struct classad *earlier, const char *host);
/* Whether the job, or its class, would rather run elsewhere. */
bool avoidance_names(const struct classad *job, const char *host);
/* Call it before each change of the job is stored. */
void avoidance_apply(struct classad *job, bool is_idle);

#endif
