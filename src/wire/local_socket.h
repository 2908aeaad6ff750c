/* local_socket.h - the Unix sockets in a pool's directory, one for each daemon that serves, and
 * the lock that says whether any of the pool's processes is left. The directory's path may be
 * longer than a socket's address can hold. */
#ifndef XP_WIRE_LOCAL_SOCKET_H
#define XP_WIRE_LOCAL_SOCKET_H

#include "base/frame.h"
#include "wire/messages.h"

#define POOL_LOCK_FILE "lock"

/* Replaces a socket left by a dead pool, so the caller must hold the lock. */
int local_socket_listen(const char *pool_dir, enum role server, struct xp_error *err);
/* Has those who call one daemon reach another. */
int local_socket_divert(const char *pool_dir, enum role server, enum role to, struct xp_error *err);
/* `flags` is 0 or SOCK_NONBLOCK. Sets errno: ENOENT or ECONNREFUSED if nobody listens. */
int local_socket_connect(const char *pool_dir, enum role server, int flags, struct xp_error *err);
/* The fields of MSG_HELLO. */
void local_socket_put_hello(struct frame_buffer *out, enum role self);
/* Answers whatever comes on a new connection with an error, and closes it. */
void local_socket_refuse(int fd, const char *why);

#endif
