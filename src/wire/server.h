/* server.h - accepts connections, and learns who is at the other end before handing them on. */
#ifndef XP_WIRE_SERVER_H
#define XP_WIRE_SERVER_H

#include "wire/conn.h"
#include "wire/trust.h"

/* The uid of a peer on another host. */
#define REMOTE_UID ((uid_t)-1)

/* Borrowed for the call. */
struct identity {
    enum role role;
    uid_t uid;          /* from the kernel */
    const char *host;   /* names a startd or schedd in the whole pool, across its restarts */
    const char *domain; /* that host's UID_DOMAIN, as the pool knows it */
    struct frame *rest; /* the fields of its HELLO that only a relay reads */
    pid_t pid;          /* from the kernel; 0 if it is on another host, or hidden */
};

struct server_door {
    enum role role; /* administrators come by the door for clients */
    /* Must call conn_hand_over() with who->role, or close it. */
    void (*welcome)(struct conn *conn, const struct identity *who, void *context);
};

struct server;

/* Serves the listening socket for as long as the process lives. A zeroed row ends the doors. */
struct server *server_new(struct loop *loop, int fd, const struct trust *trust,
                          const struct server_door *doors, void *context);

#endif
