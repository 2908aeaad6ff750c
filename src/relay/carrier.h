/* carrier.h - the relay's program as one of its own children; carriers.h says why.
 *
 * A carrier puts calls through as the relay does, by a copy of the roster. Whatever else a peer
 * wants, it passes to the relay. It stores nothing. */
#ifndef XP_RELAY_CARRIER_H
#define XP_RELAY_CARRIER_H

/* The relay, which has that public key, is at CONTROL_FD, and sends connections to LISTEN_FD once
 * it has had a first CARRIED. Returns the exit status. */
int carrier_main(const char *key);

#endif
