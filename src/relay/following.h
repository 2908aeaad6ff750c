/* following.h - on a member: stays connected to the head, and keeps what it says of the others. */
#ifndef XP_RELAY_FOLLOWING_H
#define XP_RELAY_FOLLOWING_H

#include "relay/relay.h"

/* Says that the daemon is ready once the head has answered, or cannot be reached. It stops the
 * host if that has been revoked. */
struct following *following_start(struct relay *relay);
/* Tells the head where this host listens now. */
void following_renew(struct following *following);

#endif
