/* tree_link.h - a link between a manager and its parent or child, with a heartbeat each way. */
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
/* Calls no handler. Accepts NULL, as do the next two. */
void tree_link_close(struct tree_link *link);
void tree_link_pass(struct tree_link *link, const struct post *post);
void tree_link_send(struct tree_link *link, struct frame_buffer *draft);

#endif
