/* line.h - a client's connections, as the rest of this folder uses them. */
#ifndef XP_CLIENT_LINE_H
#define XP_CLIENT_LINE_H

#include "base/channel.h"
#include "base/log.h"
#include "client/client.h"
#include "wire/messages.h"

/* How often in a row a daemon may drop a request before the request is taken to be the cause. */
enum { LINE_TRIES = 10 };

struct client {
    char *pool_dir;
    enum client_start start;
    struct channel lines[ROLE_LAST + 1];
};

enum line_result {
    LINE_FAILED = -1, /* with an error */
    LINE_DOWN = 0,    /* the pool is not running, or the connection was lost */
    LINE_OK = 1,
    LINE_TIMEOUT = 2,
};

/* Connects unless it is connected. It never starts the pool. */
enum line_result line_dial(struct client *client, enum role server, struct xp_error *err);
/* The same, but it starts the pool if the client's rule says so. */
enum line_result line_open(struct client *client, enum role server, struct xp_error *err);
/* A failure shows at the next read, after the daemon's reason if it gave one. */
void line_send(struct client *client, enum role server, const unsigned char *bytes, size_t size);
/* The frame is valid until the next read; an MSG_ERROR is a failure. The deadline is a boot time,
 * or negative for none. On any result but LINE_OK the connection is closed. */
enum line_result line_read(struct client *client, enum role server, int64_t deadline_ms,
                           struct frame *frame, struct xp_error *err);

/* All the frames that answer one request, so that a request that is sent again repeats none. */
struct answer {
    unsigned char *bytes; /* free with free() */
    size_t size;
    size_t at;
};

/* Sends the request, which it clears, until it is answered. It starts the pool only for the
 * client's first request, since whoever stopped the pool after that meant it. */
enum line_result line_ask(struct client *client, enum role server, struct frame_buffer *request,
                          struct answer *answer, struct xp_error *err);
/* The last one is the MSG_DONE. */
struct frame answer_next(struct answer *answer);

/* Each fills err and returns -1. */
int line_fail_down(const struct client *client, struct xp_error *err);
int line_fail_dropped(const struct client *client, enum role server, struct xp_error *err);
int line_fail_garbled(enum role server, struct xp_error *err);
/* What LINE_DOWN means to a query: 0 for a pool that was never used and so is empty, else -1. */
int line_empty_or_fail(const struct client *client, struct xp_error *err);

#endif
