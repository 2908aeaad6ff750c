/* requests.h - what clients ask of the head's relay. */
#ifndef XP_RELAY_REQUESTS_H
#define XP_RELAY_REQUESTS_H

#include "relay/relay.h"
#include "wire/server.h"

void requests_welcome(struct relay *relay, struct conn *conn, const struct identity *who);

#endif
