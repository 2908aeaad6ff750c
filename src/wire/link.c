#include "wire/link.h"

#include <glib.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "wire/local_socket.h"

enum { SHORTEST_PAUSE_MS = 10, LONGEST_PAUSE_MS = 1000 };

static void dial_later(struct link *link)
{
    task_after(link->dial, link->pause_ms);
    link->pause_ms = CLAMP(2 * link->pause_ms, SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS);
}

static void on_closed(void *context)
{
    struct link *link = context;

    link->conn = NULL;
    if (xp_boot_ms() - link->opened_ms > link->pause_ms)
        link->pause_ms = 0;
    dial_later(link);
    if (link->handler->closed)
        link->handler->closed(link->context);
}

static void dial(void *context)
{
    struct link *link = context;
    int fd = local_socket_connect(link->daemon->pool_dir, link->peer, SOCK_NONBLOCK, NULL);

    if (fd < 0) {
        dial_later(link);
        return;
    }
    link->opened_ms = xp_boot_ms();
    link->conn = conn_new(link->daemon->loop, fd, link->peer, &link->conn_handler, link->context);
    conn_tell_owner(link->conn, link);
    if (link->peer != ROLE_LAUNCHER)
        local_socket_put_hello(conn_begin(link->conn, MSG_HELLO), link->daemon->role);
    if (link->handler->opened)
        link->handler->opened(link->context);
}

void link_start(struct link *link, const struct daemon *daemon, enum role peer,
                const struct link_handler *handler, void *context)
{
    *link = (struct link){
        .daemon = daemon,
        .peer = peer,
        .handler = handler,
        .context = context,
        .conn_handler = { handler->routes, on_closed },
        .dial = task_new(daemon->loop, dial, link),
    };
    task_after(link->dial, 0);
}
