/* incoming.h - learns who has connected from the network, and what for.
 *
 * Until then a peer gets a few seconds and one small frame. Each that is dropped gets a line in
 * the log. */
#ifndef XP_RELAY_INCOMING_H
#define XP_RELAY_INCOMING_H

#include "relay/relay.h"

struct incoming *incoming_new(struct relay *relay);
/* Takes over fd. */
void incoming_accept(struct incoming *incoming, int fd, const char *address);

#endif
