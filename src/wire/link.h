/* link.h - a connection to another daemon that is dialled again whenever it is lost. */
#ifndef XP_WIRE_LINK_H
#define XP_WIRE_LINK_H

#include "wire/daemon.h"

struct link_handler {
    const struct conn_route *routes;
    loop_fn *opened; /* the peer knows nothing of earlier connections; may be NULL */
    loop_fn *closed; /* may be NULL */
};

/* Embed it; its fields are its own, but for conn, which is NULL while the link is down. */
struct link {
    struct conn *conn;

    const struct daemon *daemon;
    const char *host;
    enum role peer;
    const struct link_handler *handler;
    void *context;
    struct conn_handler conn_handler;
    struct task *dial;
    int64_t opened_ms;
    int64_t pause_ms;
};

/* Dials in the next turn, and again until it is stopped. It borrows `host`, which is NULL for this
 * one. A link to another host opens before the relay has got through, and closes if it cannot. */
void link_start(struct link *link, const struct daemon *daemon, const char *host, enum role peer,
                const struct link_handler *handler, void *context);

/* Calls no handler, and is safe in any. */
void link_stop(struct link *link);

static inline bool link_is_started(const struct link *link)
{
    return link->dial;
}

/* One new connection to a daemon, which does not block and has said HELLO as `self`; or -1. */
int link_dial(const struct daemon *daemon, const char *host, enum role peer, enum role self);

#endif
