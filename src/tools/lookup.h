/* lookup.h - the small questions that commands ask a pool in order to explain something. */
#ifndef XP_TOOLS_LOOKUP_H
#define XP_TOOLS_LOOKUP_H

#include "client/jobs.h"
#include "match/explain_pool.h"

/* The first job in the ranges that satisfies constraint, which may be NULL, for the caller to
 * unref. NULL if there is none or the pool does not answer. */
struct classad *lookup_job(struct client *client, enum job_source source,
                           const struct job_range *ranges, size_t range_count,
                           const char *constraint);
/* NULL on failure. */
struct explain_pool *lookup_machines(struct client *client, struct xp_error *err);
/* How many jobs can be explained against these machines without a wait that anyone notices. */
guint lookup_budget(const struct explain_pool *pool);

#endif
