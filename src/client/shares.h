/* shares.h - asking the matchmaker how the pool is shared, and changing that. */
#ifndef XP_CLIENT_SHARES_H
#define XP_CLIENT_SHARES_H

#include "classad/classad.h"
#include "client/client.h"
#include "match/usage_query.h"

/* The array frees its ads. NULL on failure. */
GPtrArray *client_list_usage(struct client *client, const struct usage_query *query,
                             struct xp_error *err);
/* Returns the user's whole name, to be freed with g_free(), or NULL. */
char *client_set_user(struct client *client, const char *name, enum user_change change,
                      double factor, struct xp_error *err);
/* Adds a sentence for each way in which sharing bears on an idle job. Returns a few words if it is
 * what keeps the job waiting; else, and on failure, NULL. Free all with g_free(). */
char *client_explain_share(struct client *client, const struct classad *job, GPtrArray *causes);

#endif
