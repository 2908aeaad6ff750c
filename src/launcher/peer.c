#include "launcher/peer.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "base/channel.h"
#include "base/log.h"
#include "base/memory.h"

struct peer {
    struct channel channel;
    struct event *readable;
    struct event *writable;
    const struct peer_handler *handler;
    void *context;
};

static int handle_frames(struct peer *peer, struct xp_error *err)
{
    struct frame in;
    int found;

    while ((found = channel_next(&peer->channel, &in, err)) > 0) {
        if (peer->handler->message(peer, &in, peer->context) < 0)
            return xp_fail(err, "a malformed or unexpected request of type %d", in.type);
    }
    return found;
}

static void on_readable(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct peer *peer = context;
    struct xp_error err;

    if (channel_fill(&peer->channel) == 0) {
        if (handle_frames(peer, &err) == 0)
            return;
        xp_log("dropped a connection: %s", err.text);
    }
    peer->handler->closed(peer, peer->context);
}

/* A peer that is gone is noticed when reading. */
static void on_writable(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct peer *peer = context;

    if (channel_flush(&peer->channel) == 0)
        event_add(peer->writable, NULL);
}

struct peer *peer_new(struct event_base *base, int fd, const struct peer_handler *handler,
                      void *context)
{
    struct peer *peer = xp_alloc(sizeof *peer);

    evutil_make_socket_nonblocking(fd);
    *peer = (struct peer){
        .channel = { .fd = fd },
        .readable = event_new(base, fd, EV_READ | EV_PERSIST, on_readable, peer),
        .writable = event_new(base, fd, EV_WRITE, on_writable, peer),
        .handler = handler,
        .context = context,
    };
    event_add(peer->readable, NULL);
    return peer;
}

void peer_free(struct peer *peer)
{
    event_free(peer->readable);
    event_free(peer->writable);
    channel_close(&peer->channel);
    free(peer);
}

pid_t peer_pid(const struct peer *peer)
{
    struct ucred who = { 0 };

    getsockopt(peer->channel.fd, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){ sizeof who });
    return who.pid;
}

struct frame_buffer *peer_begin(struct peer *peer, int type)
{
    frame_begin(&peer->channel.out, type);
    event_active(peer->writable, EV_WRITE, 0);
    return &peer->channel.out;
}
