/* why.h - xqueue's answers to why jobs wait. */
#ifndef XP_TOOLS_WHY_H
#define XP_TOOLS_WHY_H

#include "client/jobs.h"
#include "tools/batch_table.h"

/* Gives the newest batches that wait a few words each, from one job of each. Without an answer
 * from the pool they get none. */
void why_annotate(struct client *client, struct batch_table *batches, int64_t now);
/* Explains the selected jobs, up to `limit` (negative for the usual), taking together those that
 * wait alike. Returns how many are in the queue, or -1; an id that names no job is a failure. */
int64_t why_print(struct client *client, const struct job_selection *selection, int64_t limit,
                  int64_t now, FILE *out, struct xp_error *err);

#endif
