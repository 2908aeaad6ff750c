/* why_set.h - finds the set of slots that a parallel job in the queue waits for. */
#ifndef XP_TOOLS_WHY_SET_H
#define XP_TOOLS_WHY_SET_H

#include "client/client.h"
#include "match/explain.h"

/* Amends what was found for one slot of the job. Any other kind of job is left as it is. */
void why_set_amend(struct client *client, const struct explain_pool *pool,
                   const struct classad *job, struct explanation *explanation);

#endif
