/* growth.h - what becomes of a job that has outgrown its memory. No I/O. */
#ifndef XP_SCHEDD_GROWTH_H
#define XP_SCHEDD_GROWTH_H

#include "base/outcome.h"
#include "classad/classad.h"

/* Raises its RequestMemory, and returns true, unless it may have no more. Either way, *reason says
 * so to its owner; free it with g_free(). */
bool growth_grant(struct classad *job, const struct outcome *run, char **reason);
/* For a job that takes the place of one that had grown. A greater request of its own stays. */
void growth_carry_over(struct classad *job, const struct classad *earlier);

#endif
