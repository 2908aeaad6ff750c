#include "wire/link.h"

#include <glib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/channel.h"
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

int link_dial(const struct daemon *daemon, const char *host, enum role peer, enum role self)
{
    bool is_here = !host || strcmp(host, daemon->trust.membership.name) == 0;
    struct channel line = { .fd =
                                local_socket_connect(daemon->pool_dir, is_here ? peer : ROLE_RELAY,
                                                     SOCK_NONBLOCK, NULL) };

    if (line.fd >= 0 && peer != ROLE_LAUNCHER) {
        frame_begin(&line.out, MSG_HELLO);
        local_socket_put_hello(&line.out, self);
        frame_put_string(&line.out, host);
        frame_put_int(&line.out, peer);
        channel_flush(&line);
        frame_buffer_clear(&line.out);
    }
    return line.fd;
}

static void dial(void *context)
{
    struct link *link = context;
    int fd = link_dial(link->daemon, link->host, link->peer, link->daemon->role);

    if (fd < 0) {
        dial_later(link);
        return;
    }
    link->opened_ms = xp_boot_ms();
    link->conn = conn_new(link->daemon->loop, fd, link->peer, &link->conn_handler, link->context);
    conn_tell_owner(link->conn, link);
    if (link->handler->opened)
        link->handler->opened(link->context);
}

void link_start(struct link *link, const struct daemon *daemon, const char *host, enum role peer,
                const struct link_handler *handler, void *context)
{
    *link = (struct link){
        .daemon = daemon,
        .host = host,
        .peer = peer,
        .handler = handler,
        .context = context,
        .conn_handler = { handler->routes, on_closed },
        .dial = task_new(daemon->loop, dial, link),
    };
    task_after(link->dial, 0);
}

void link_stop(struct link *link)
{
    conn_close(g_steal_pointer(&link->conn));
    task_free(g_steal_pointer(&link->dial));
}
