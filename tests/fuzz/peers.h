/* peers.h - the other ends of a daemon's sockets, by the names that player.h gives them. A name
 * that no open connection has is passed over. */
#ifndef XP_FUZZ_PEERS_H
#define XP_FUZZ_PEERS_H

#include <sys/types.h>

#include "wire/messages.h"

/* Gives the process the descriptors that the supervisor would, and listens as each other daemon. */
void peers_set_up(enum role daemon);
void peers_open(const char *name, uid_t uid);
void peers_send(const char *name, char *const *frame);
void peers_close(const char *name);
/* Sends what is left to send, and takes the daemon's calls and its frames, which their receivers
 * must accept. Returns whether anything moved. */
bool peers_listen(void);

#endif
