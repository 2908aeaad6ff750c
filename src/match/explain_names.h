/* explain_names.h - hints about names in a job's expressions that no ad defines. */
#ifndef XP_MATCH_EXPLAIN_NAMES_H
#define XP_MATCH_EXPLAIN_NAMES_H

#include "match/explain_pool.h"

/* Adds a sentence to hints, which frees them, for each such name in expr, unless it has that one.
 * Of a pool without slots only the usual attributes are known, so only likely slips are told. */
void explain_names(const struct explain_pool *pool, const struct classad *job,
                   const struct classad_expr *expr, GPtrArray *hints);
/* The same for the job's Requirements, Rank and policy expressions, as "in ATTRIBUTE, ...". What is
 * in `said`, which may be NULL, is left out. */
void explain_names_of_job(const struct explain_pool *pool, const struct classad *job,
                          GPtrArray *said, GPtrArray *hints);

/* Adds a sentence that the array lacks, or else frees it. */
void explain_add_once(GPtrArray *sentences, char *sentence);
/* As in a submit file. The caller frees it with g_free(). */
char *explain_expr_text(const struct classad_expr *expr);

#endif
