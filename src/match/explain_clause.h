/* explain_clause.h - why one clause is false for one machine. Users include explain.h. */
#ifndef XP_MATCH_EXPLAIN_CLAUSE_H
#define XP_MATCH_EXPLAIN_CLAUSE_H

#include "match/explain_pool.h"

struct explain_pair {
    const struct explain_pool *pool;
    const struct classad *job;
    const struct explain_machine *machine;
};

/* Whether a clause of `my` reads the clock or something else that changes by itself. */
bool explain_clause_may_change(const struct classad_expr *clause, const struct classad *my,
                               const struct classad *other);
/* How far the machine is from meeting a clause of the job, from 0 to 1. */
double explain_clause_gap(const struct explain_pair *pair, const struct classad_expr *clause);

/* Each adds sentences to causes. This is for a clause of the job, and returns a few words for
 * g_free() if that clause alone rules out every machine by its size, else NULL. */
char *explain_clause_of_job(const struct explain_pair *pair, const struct classad_expr *clause,
                            GPtrArray *causes);
void explain_clause_of_machine(const struct explain_pair *pair, const struct classad_expr *clause,
                               GPtrArray *causes);

#endif
