/* socket.h - streams between processes, on one host or across the network.
 *
 * A stream keeps its order, as TCP does. So a message is lost only with all that follows it, it is
 * late with all that follows it, and only a new stream can repeat it. */
#ifndef XP_SIMULATION_OS_SOCKET_H
#define XP_SIMULATION_OS_SOCKET_H

#include "simulation/os/descriptor.h"

struct socket;

/* Returns a descriptor that does not block. */
int socket_listen(const char *name);
/* Returns one that blocks, or -1 with errno. */
int socket_connect(struct host *host, const char *name);
/* When the far end can have read all that was written. */
int64_t socket_delivered_us(int fd);
/* Whether the far end has closed, as far as this one can know. */
bool socket_has_hung_up(int fd);

/* One end of a stream between two hosts that works; NULL if there is none. */
struct socket *socket_by_chance(void);
struct socket *socket_of(int fd);
/* What is on its way from this end, and what is sent meanwhile, arrives no sooner than that. */
void socket_hold_up(struct socket *end, int64_t until_us);
/* What is on its way may be lost from any byte on. This end learns of it at once, and the other at
 * that time, or after the last byte that is not lost. */
void socket_break(struct socket *end, int64_t noticed_us);
/* Breaks all that cross to or from a host that is about to lose power. */
void sockets_lose_host(const struct host *host, int64_t noticed_us);

#endif
