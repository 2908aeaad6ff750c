/* agents.h - the agents that fill and empty sandboxes, one for each uid that has any.
 *
 * It keeps each order until the next, and repeats it to an agent that replaces a dead one. */
#ifndef XP_STARTD_AGENTS_H
#define XP_STARTD_AGENTS_H

#include "startd/startd.h"

/* They last as long as the process. */
struct agents *agents_new(struct startd *startd);

/* As in struct slots_actions. */
void agents_stage(struct agents *agents, uid_t uid, const struct stage_order *stage);
void agents_unstage(struct agents *agents, uid_t uid, int64_t token);

/* For ROLE_AGENT and ROLE_COURIER. */
void agents_welcome(struct agents *agents, struct conn *conn, const struct identity *who);

/* Brings the cache of inputs within its limit, on a thread. */
void agents_trim_cache(struct agents *agents);

#endif
