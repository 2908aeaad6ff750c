/* peer.h - one of the launcher's connections. It never blocks on one. */
#ifndef XP_LAUNCHER_PEER_H
#define XP_LAUNCHER_PEER_H

#include <event2/event.h>

#include "base/frame.h"

struct peer;

struct peer_handler {
    /* Returns -1 to drop the peer. */
    int (*message)(struct peer *peer, struct frame *in, void *context);
    /* The peer is gone or was dropped; the handler frees it. */
    void (*closed)(struct peer *peer, void *context);
};

/* Takes over fd. */
struct peer *peer_new(struct event_base *base, int fd, const struct peer_handler *handler,
                      void *context);
/* Requests that are still unread are never carried out. Not from the peer's own message. */
void peer_free(struct peer *peer);
/* 0 if it is not known. */
pid_t peer_pid(const struct peer *peer);
/* Starts a frame, which is sent when the events at hand have been handled. */
struct frame_buffer *peer_begin(struct peer *peer, int type);

#endif
