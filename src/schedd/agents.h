/* agents.h - the users' agents, which are started when there is work for them. */
#ifndef XP_SCHEDD_AGENTS_H
#define XP_SCHEDD_AGENTS_H

#include "schedd/schedd.h"

struct agents *agents_new(struct schedd *schedd);
void agents_free(struct agents *agents);

/* NULL if the user has none yet. One is then asked for, and there will be a turn when it has come
 * or it is time to ask again. */
struct conn *agents_reach(struct agents *agents, uid_t uid);

/* The same, but none is asked for. */
struct conn *agents_find(struct agents *agents, uid_t uid);

/* How many agents the user has had; what an earlier one was told is lost. */
int64_t agents_count(struct agents *agents, uid_t uid);

/* Returns the context for agents_handler. */
void *agents_welcome(struct agents *agents, struct conn *conn, uid_t uid);
extern const struct conn_handler agents_handler;

/* Earlier requests for agents may have been lost. */
void agents_ask_again(struct agents *agents);

#endif
