/* channel.h - frames over a socket or pipe, for code without an event loop or without GLib. */
#ifndef XP_BASE_CHANNEL_H
#define XP_BASE_CHANNEL_H

#include "base/frame.h"

/* Starts as { .fd = fd }, and owns fd, which may block or not. */
struct channel {
    int fd;
    struct frame_buffer out; /* write frames here, then flush */
    unsigned char *in;
    size_t in_start;
    size_t in_end;
    size_t in_capacity;
};

/* Leaves fd at -1. */
void channel_close(struct channel *channel);
/* 1 once all is sent, 0 if the socket is full, -1 if the peer is gone. Needs a socket. */
int channel_flush(struct channel *channel);
/* Reads once. -1 at the end of the stream or on an error. */
int channel_fill(struct channel *channel);
/* 1 with a frame that is valid until the next fill, 0 if none is whole yet, or -1. */
int channel_next(struct channel *channel, struct frame *frame, struct xp_error *err);

#endif
