/* dialer.h - opens a stream to a host, and makes sure that it is the one meant. */
#ifndef XP_RELAY_DIALER_H
#define XP_RELAY_DIALER_H

#include "relay/stream.h"
#include "wire/workers.h"

/* For the handshake, and as long again for the answer. */
enum { DIAL_PATIENCE_MS = 8000 };

struct dialer {
    struct loop *loop;
    struct workers *resolvers;
    SSL_CTX *tls;
};

struct destination {
    const char *address; /* a name or a number */
    int port;
    const char *key;
};

/* Gets a stream, which it must hand over and which has a few seconds left to live; or NULL and the
 * cause. */
typedef void dialed_fn(struct stream *stream, const char *why, void *context);

/* Calls `dialed` in a later turn. It copies the destination. */
void dialer_dial(const struct dialer *dialer, const struct destination *destination,
                 dialed_fn *dialed, void *context);

#endif
