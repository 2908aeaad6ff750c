/* explain_set.h - why a job waits that needs several slots at once. No I/O. */
#ifndef XP_MATCH_EXPLAIN_SET_H
#define XP_MATCH_EXPLAIN_SET_H

#include "match/explain.h"
#include "match/set.h"

/* Amends the explanation of one of the set's jobs, by which some machine would take one slot. */
void explain_set(const struct explain_pool *pool, const struct set *set,
                 struct explanation *explanation);

#endif
