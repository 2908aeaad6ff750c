/* outgoing.h - puts this host's daemons and clients through to those of others. */
#ifndef XP_RELAY_OUTGOING_H
#define XP_RELAY_OUTGOING_H

#include "relay/relay.h"
#include "wire/server.h"

struct outgoing *outgoing_new(struct relay *relay);
/* Takes over a connection whose HELLO names the daemon that it wants; by default the matchmaker.
 * If that is out of reach a client is told why, and a daemon is hung up on. */
void outgoing_call(struct outgoing *outgoing, struct conn *conn, const struct identity *who);
/* Logs a host's trouble, or with NULL its end, unless that is no news. */
void outgoing_note(struct outgoing *outgoing, const char *host, const char *trouble);
/* Where a host listens; its address is NULL if it is not known to. */
struct destination outgoing_destination(const struct relay *relay, const char *name);

#endif
