/* handoff.h - passes one end of a tunnel from a daemon to an agent, so that no file's bytes go
 * through the daemon. It takes a connection of its own, on which nothing else is ever queued. */
#ifndef XP_WIRE_HANDOFF_H
#define XP_WIRE_HANDOFF_H

#include <stdint.h>

#include "base/error.h"
#include "wire/messages.h"

/* Any descriptor, over any Unix socket. Both give -1 at the socket's end, or if it would block.
 * EMFILE means that one came, and was lost for want of room. */
int handoff_send(int socket_fd, int fd);
int handoff_receive(int socket_fd);

/* For the daemon, on a courier's socket. It closes both; with a negative fd it only hangs up. */
void handoff_give(int courier_fd, int fd);

/* For the agent, on any thread. Returns a socket that blocks, or -1. The startd's ticket is a
 * stage order's token; the schedd's comes in MSG_TUNNEL_WAITS. */
int handoff_pick_up(const char *pool_dir, enum role daemon, int64_t ticket, struct xp_error *err);

#endif
