/* conn.h - a connection that carries frames, on a daemon's loop.
 *
 * Input is read only a bounded way ahead of its handler. A peer that sends a malformed frame or
 * one that its role may not send, or that stops reading much output, is dropped with one line
 * in the log. */
#ifndef XP_WIRE_CONN_H
#define XP_WIRE_CONN_H

#include <glib.h>

#include "base/frame.h"
#include "wire/loop.h"
#include "wire/messages.h"

struct bufferevent;
struct conn;
struct quota;

/* Returns -1 if the frame is bad or out of place, which drops the peer. */
typedef int conn_message_fn(struct frame *in, void *context);

struct conn_route {
    int type;
    conn_message_fn *handle;
};

struct conn_handler {
    const struct conn_route *routes; /* ended by a zeroed row */
    loop_fn *closed; /* the peer is gone or was dropped; conn is freed when this returns */
};

/* Takes over fd. */
struct conn *conn_new(struct loop *loop, int fd, enum role peer, const struct conn_handler *handler,
                      void *context);
/* The same for a stream that is open, such as one of TLS. */
struct conn *conn_on_stream(struct loop *loop, struct bufferevent *stream, enum role peer,
                            const struct conn_handler *handler, void *context);
void conn_hand_over(struct conn *conn, enum role peer, const struct conn_handler *handler,
                    void *context);
/* For a stream that is a plain socket, on which large frames are common. */
void conn_read_in_bulk(struct conn *conn);
/* For a peer with which credit bounds the backlog: it is read however large that is. */
void conn_rely_on_credit(struct conn *conn);
/* It leaves its last quota, and takes over a place in this one, which may be NULL. */
void conn_set_quota(struct conn *conn, struct quota *quota);
/* The caller then has its place there, and must leave it. NULL if it has none. */
struct quota *conn_take_quota(struct conn *conn);
/* For a handler to return: the peer is told why it is dropped, if that takes no waiting. */
int conn_refuse(const struct conn *conn, const struct xp_error *err);
/* For a handler to return: its frame stays in the input, and is handled again after
 * conn_resume(). So the wait, and the work that follows, count against the quota. */
int conn_put_off(struct conn *conn);
void conn_resume(struct conn *conn);
/* Before an answer that no handler of this connection writes. Fails if the quota lacks room. */
int conn_count_answer(struct conn *conn, size_t bytes, struct xp_error *err);
/* Has `closed` called with owner, in place of the context that messages get. */
void conn_tell_owner(struct conn *conn, void *owner);
/* Frees it without calling `closed`. Unread input is never handled. Accepts NULL, and is safe in
 * any handler. */
void conn_close(struct conn *conn);

/* In the handler of `current`: closes it as conn_close() does, but for its socket, which is
 * returned, or -1. What was read beyond that frame goes in `unread`, unless that is NULL. */
int conn_take_socket(struct conn *conn, const struct frame *current, GByteArray *unread);

/* For output that can wait. After a no, there will be a turn when the peer has caught up. */
bool conn_has_room(struct conn *conn);
/* Starts a frame, to be sent at the end of the turn. */
struct frame_buffer *conn_begin(struct conn *conn, int type);
/* The same for one that can wait a moment for others to join it, which spares the peer work. */
struct frame_buffer *conn_begin_unhurried(struct conn *conn, int type);
/* Sends the frame that was last begun without waiting for the turn to end, unless others are
 * waiting before it. */
void conn_send_early(struct conn *conn);
void conn_send_error(struct conn *conn, const struct xp_error *err);

#endif
