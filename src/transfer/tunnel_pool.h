/* tunnel_pool.h - the execute side's spare tunnels, which runs of one schedd and owner share.
 * Safe from any thread. */
#ifndef XP_TRANSFER_TUNNEL_POOL_H
#define XP_TRANSFER_TUNNEL_POOL_H

#include "transfer/stage.h"
#include "transfer/tunnel.h"

/* Returns a socket that leads to the agent of that order's owner, or -1. */
typedef int tunnel_dial_fn(void *context, int64_t token);

struct tunnel_pool;

struct tunnel_pool *tunnel_pool_new(tunnel_dial_fn *dial, void *context);
void tunnel_pool_free(struct tunnel_pool *pool);
/* A tunnel whose other end is listening. Its calls give up once stop_fd can be read. */
struct tunnel *tunnel_pool_take(struct tunnel_pool *pool, const struct stage_order *order,
                                int stop_fd, struct mishap *mishap);
/* Only for one on which no answer is outstanding. */
void tunnel_pool_return(struct tunnel_pool *pool, const struct stage_order *order,
                        struct tunnel *tunnel);
/* Closes those that have not been wanted for a while, and returns whether any is left. */
bool tunnel_pool_prune(struct tunnel_pool *pool);

#endif
