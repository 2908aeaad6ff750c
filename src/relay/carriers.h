/* carriers.h - the relay's child processes, which take the connections that it has no room for.
 *
 * A call takes two descriptors and each execute host makes two, so one process could serve only
 * a fifth as many hosts as the matchmaker can. A carrier gets a connection before its handshake.
 * Carriers start as they are needed, and end with the relay. When no more can start, the relay
 * serves what it can itself. */
#ifndef XP_RELAY_CARRIERS_H
#define XP_RELAY_CARRIERS_H

#include "relay/relay.h"

enum carriage {
    CARRIAGE_KEEP,  /* the relay should serve it itself */
    CARRIAGE_TAKEN, /* fd has been closed */
    CARRIAGE_WAIT,  /* no carrier can take it now: offer it again in a moment */
};

struct carriers *carriers_new(struct relay *relay);
/* For a connection that has just been accepted. */
enum carriage carriers_offer(struct carriers *carriers, int fd);
/* Bring their copies of the roster up to date. */
void carriers_tell(struct carriers *carriers, const struct host *changed);
void carriers_tell_all(struct carriers *carriers);
/* Runs the task once each has taken every revocation so far, or has been killed for not doing so.
 */
void carriers_await(struct carriers *carriers, struct task *task);
void carriers_stop_awaiting(struct carriers *carriers, struct task *task);

#endif
