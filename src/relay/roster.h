/* roster.h - keeps a copy of the list of hosts current: a member's of the head's, and a carrier's
 * of its relay's. The whole list comes as HOSTs and a ROSTER_END, and news as HOST_CHANGED. */
#ifndef XP_RELAY_ROSTER_H
#define XP_RELAY_ROSTER_H

#include "relay/relay.h"

void roster_put_host(struct frame_buffer *out, const struct host *host);
/* Applies one such frame. `arriving` holds the HOSTs until their end. -1 if it is bad. */
int roster_take(struct relay *relay, GPtrArray *arriving, struct frame *in);
/* To be called after each change of one host: tells all who keep a copy, and ends the calls of a
 * host that is revoked. */
void roster_announce(struct relay *relay, const struct host *changed);

#endif
