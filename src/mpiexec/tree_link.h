/* tree_link.h - a link between a manager and its parent or child, with a heartbeat each way.
 *
 * It is always read, so that silence means a loss. A sender that can wait asks whether there is
 * room, and a receiver that cannot pass posts on does not make any. */
#ifndef XP_MPIEXEC_TREE_LINK_H
#define XP_MPIEXEC_TREE_LINK_H

#include "mpiexec/post.h"
#include "wire/conn.h"

struct tree_link;

struct tree_link_handler {
    post_fn *post;
    /* The link is freed when this returns. */
    void (*lost)(bool is_silent, void *context);
};

/* Takes over an open stream. It is lost after limit_ms in which nothing came. */
struct tree_link *tree_link_new(struct loop *loop, struct bufferevent *stream, int64_t limit_ms,
                                const struct tree_link_handler *handler, void *context);
/* A stream for that, which takes over a local socket. */
struct bufferevent *tree_link_local_stream(struct loop *loop, int fd);
/* Calls no handler. Accepts NULL, as do all that follow. */
void tree_link_close(struct tree_link *link);
void tree_link_pass(struct tree_link *link, const struct post *post);
void tree_link_send(struct tree_link *link, struct frame_buffer *draft);
bool tree_link_has_room(const struct tree_link *link);
/* For what has come so far. */
void tree_link_make_room(struct tree_link *link);

#endif
