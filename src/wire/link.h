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
    enum role peer;
    const struct link_handler *handler;
    void *context;
    struct conn_handler conn_handler;
    struct task *dial;
    int64_t opened_ms;
    int64_t pause_ms;
};

/* Dials in the next turn, and for as long as the process lives. */
void link_start(struct link *link, const struct daemon *daemon, enum role peer,
                const struct link_handler *handler, void *context);

#endif
