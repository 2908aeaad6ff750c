/* followers.h - on the head: keeps each member's copy of the roster current.
 *
 * An execute host learns of the submit hosts, which it dials; a submit host of the execute hosts,
 * whose calls it takes. */
#ifndef XP_RELAY_FOLLOWERS_H
#define XP_RELAY_FOLLOWERS_H

#include "relay/relay.h"

struct followers *followers_new(struct relay *relay);
/* Takes over the stream of a member that listens there, or with port 0 only called from there. */
void followers_add(struct followers *followers, struct stream *stream, const struct host *host,
                   const char *address, int port, bool takes_changes);
/* Tells those whom it concerns that this host has joined, moved or been revoked. */
void followers_tell(struct followers *followers, const struct host *changed);
bool followers_have(const struct followers *followers, const struct host *host);

#endif
