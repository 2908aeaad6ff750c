/* stream.h - a TLS connection to another host's relay.
 *
 * It begins with small frames between the two relays. Once spliced to a local socket it carries
 * that socket's bytes both ways, unread and with back-pressure. */
#ifndef XP_RELAY_STREAM_H
#define XP_RELAY_STREAM_H

#include <glib.h>

#include "base/frame.h"
#include "relay/keys.h"
#include "wire/loop.h"

struct stream;

struct stream_handler {
    /* The handshake is done. May be NULL. */
    loop_fn *opened;
    /* Returns -1 if the frame is bad or out of place, which ends the stream. */
    int (*frame)(struct frame *in, void *context);
    /* Always called, once, in a turn of its own; then it is freed. `why` is NULL if both sides
     * ended it in good order. */
    void (*closed)(const char *why, void *context);
};

enum stream_side { STREAM_CALLS, STREAM_ANSWERS };

/* Takes over a TCP socket, which may still be connecting. */
struct stream *stream_new(struct loop *loop, SSL_CTX *tls, int fd, enum stream_side side,
                          const struct stream_handler *handler, void *context);
/* The same for a local socket, behind which a carrier has done the handshake with that key. */
struct stream *stream_carried(struct loop *loop, int fd, const char *key, const GByteArray *unread,
                              const struct stream_handler *handler, void *context);
/* For a socket that a stream is about to take over. */
bool stream_peer_has_hung_up(int fd);
void stream_hand_over(struct stream *stream, const struct stream_handler *handler, void *context);
/* The peer's key, once it is open. */
const char *stream_key(const struct stream *stream);
/* It is dropped after that long, unless this is called again or it is spliced. 0 is never. */
void stream_allow(struct stream *stream, int64_t patience_ms);
/* It is dropped once the peer's kernel has not answered, or taken more, for that long. */
void stream_expect_answers(struct stream *stream, int patience_ms);

struct frame_buffer *stream_begin(struct stream *stream, int type);
/* Takes over fd, whose bytes go after `unread`, unless that is NULL. No more frames are handled. */
void stream_splice(struct stream *stream, int fd, const GByteArray *unread);
/* Sends what was written, and ends. No more frames are handled. */
void stream_finish(struct stream *stream);
void stream_drop(struct stream *stream, const char *why);

#endif
