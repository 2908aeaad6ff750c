/* carrier.h - the relay's program as one of its own children; carriers.h says why.
 *
 * A carrier puts calls through as the relay does, by a copy of the roster. Whatever else a peer
 * wants, it passes to the relay. It stores nothing. */
#ifndef XP_RELAY_CARRIER_H
#define XP_RELAY_CARRIER_H

/* The relay is at CONTROL_FD, and sends connections to LISTEN_FD. Returns the exit status. */
int carrier_main(void);

#endif
