/* private_socket.h - sockets between one user's processes on one host.
 *
 * They have random names in Linux's abstract namespace, so no file can be left behind. Both ends
 * ask the kernel who the other is. */
#ifndef XP_WIRE_PRIVATE_SOCKET_H
#define XP_WIRE_PRIVATE_SOCKET_H

#include "base/error.h"

/* The socket does not block. The caller frees *name. */
int private_socket_listen(char **name, struct xp_error *err);
/* Both return a socket that blocks, or -1, as they do for another user's process. */
int private_socket_accept(int listener);
int private_socket_dial(const char *name, struct xp_error *err);

#endif
