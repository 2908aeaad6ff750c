/* server.h - accepts connections, and learns who is at the other end before handing them on. */
#ifndef XP_WIRE_SERVER_H
#define XP_WIRE_SERVER_H

#include "wire/conn.h"

/* The host of every peer on a Unix socket. */
#define LOCAL_HOST "local"

/* Borrowed for the call. */
struct identity {
    uid_t uid;        /* from the kernel */
    const char *host; /* names a startd or schedd, the same across its restarts */
};

struct server_door {
    enum role role;
    /* Must call conn_hand_over(). */
    void (*welcome)(struct conn *conn, const struct identity *who, void *context);
};

struct server;

/* Serves the listening socket for as long as the process lives. A zeroed row ends the doors. */
struct server *server_new(struct loop *loop, int fd, const struct server_door *doors,
                          void *context);

#endif
