/* incoming.h - learns who has connected from the network, and what for.
 *
 * Until then a peer gets a few seconds and one small frame. Each that is dropped gets a line in
 * the log. */
#ifndef XP_RELAY_INCOMING_H
#define XP_RELAY_INCOMING_H

#include "relay/relay.h"
#include "wire/server.h"

/* How many to accept at a time: a handshake takes milliseconds, and calls must flow meanwhile. */
enum { INCOMING_IN_A_TURN = 8 };

struct incoming *incoming_new(struct relay *relay);
/* Takes over a TCP socket. */
void incoming_accept(struct incoming *incoming, int fd);
/* The relay's door for a peer that one of its carriers passes on. The context is the relay. */
void incoming_welcome_carried(struct conn *conn, const struct identity *who, void *context);
/* How many of those that were accepted are still strangers. */
int incoming_count(const struct incoming *incoming);

#endif
