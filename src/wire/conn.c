#include "wire/conn.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "wire/quota.h"

enum {
    READ_AHEAD = 256 << 10, /* and so the most of a peer's input that one turn handles */
    LIBEVENT_READ = 4096,   /* the most that it reads in one round of its loop */
    ROOM = 1 << 20,
    MAX_BACKLOG = 2 * FRAME_MAX_BODY,
    CLOG_PATIENCE_S = 60,
    UNHURRIED_MS = 20,
};

struct conn {
    struct bufferevent *stream;
    enum role peer;
    const struct conn_handler *handler;
    void *context;
    void *owner;
    size_t read_limit;
    struct quota *quota;
    int64_t held_bytes; /* in that */
    bool is_resting;    /* with whole frames in hand, until its quota has rested */
    bool is_put_off;
    struct frame_buffer out;
    struct task *receive;
    struct task *send;
    struct task *hurry;
    bool is_plain; /* the stream is a socket, with nothing on top */
    bool reads_in_bulk;
    bool has_credit;
    bool wants_room;
    bool stalled;   /* it has read nothing of a full backlog for too long */
    bool ended;     /* the peer sends no more */
    bool receiving; /* a handler is running, so freeing must wait */
    bool closed;
};

static void destroy(struct conn *conn)
{
    conn_set_quota(conn, NULL);
    bufferevent_free(conn->stream);
    frame_buffer_clear(&conn->out);
    task_free(conn->receive);
    task_free(conn->send);
    task_free(conn->hurry);
    g_free(conn);
}

static size_t backlog(const struct conn *conn)
{
    return conn->out.size + evbuffer_get_length(bufferevent_get_output(conn->stream));
}

/* Untold, it could only try again. The version in this frame's first byte is something that every
 * release can read. */
int conn_refuse(const struct conn *conn, const struct xp_error *err)
{
    struct frame_buffer out = { 0 };

    frame_begin(&out, MSG_ERROR);
    frame_put_string(&out, err->text);
    if (conn->is_plain && backlog(conn) == 0)
        send(bufferevent_getfd(conn->stream), out.data, out.size, MSG_NOSIGNAL);
    frame_buffer_clear(&out);
    return -1;
}

static bool is_known(int type)
{
    enum role role = ROLE_UNKNOWN;

    while (role < ROLE_LAST && !role_may_send(role, type))
        role++;
    return role_may_send(role, type);
}

static int route(struct conn *conn, struct frame *in, struct xp_error *err)
{
    const struct conn_route *route = conn->handler->routes;

    if (in->type == MSG_ERROR)
        return xp_fail(err, "%s", frame_get_string(in));
    while (route->type && route->type != in->type)
        route++;
    if (route->type && conn->peer == ROLE_CLIENT && !role_may_send(ROLE_CLIENT, in->type) &&
        role_may_send(ROLE_ADMINISTRATOR, in->type)) {
        frame_put_string(conn_begin(conn, MSG_ERROR),
                         "only root, or a user whom ADMINISTRATORS names, may do that");
        return 0;
    }
    if (!route->type && !is_known(in->type)) {
        xp_fail(err,
                "%s knows no message of type %d; run one release of xpool on both sides, "
                "and start the pool anew after an upgrade",
                PACKAGE_STRING, in->type);
        return conn_refuse(conn, err);
    }
    if (!route->type || !role_may_send(conn->peer, in->type))
        return xp_fail(err, "it may not send a message of type %d", in->type);
    if (route->handle(in, conn->context) < 0)
        return xp_fail(err, "its message of type %d is malformed or out of place", in->type);
    return 0;
}

bool conn_has_room(struct conn *conn)
{
    conn->wants_room |= backlog(conn) >= ROOM;
    return backlog(conn) < ROOM;
}

/* Such a peer's requests wait until it has read the answers to the earlier ones. */
static bool is_clogged(const struct conn *conn)
{
    return !conn->has_credit && backlog(conn) > MAX_BACKLOG;
}

/* Quotas */

struct quota *conn_take_quota(struct conn *conn)
{
    if (conn->quota)
        quota_hold_bytes(conn->quota, &conn->held_bytes, 0, NULL);
    return g_steal_pointer(&conn->quota);
}

void conn_set_quota(struct conn *conn, struct quota *quota)
{
    quota_leave(conn_take_quota(conn));
    conn->quota = quota;
}

/* What a daemon sends a helper unasked is not that user's doing. */
static int hold_bytes(struct conn *conn, size_t awaited, struct xp_error *err)
{
    size_t bytes = awaited > READ_AHEAD ? awaited : 0;

    if (!conn->quota)
        return 0;
    if (conn->quota->kind == QUOTA_CLIENTS && backlog(conn) > READ_AHEAD) {
        bytes += backlog(conn);
        conn->wants_room = true; /* so that it is counted again when it has been read */
    }
    if (quota_hold_bytes(conn->quota, &conn->held_bytes, (int64_t)bytes, err) < 0)
        return conn_refuse(conn, err);
    return 0;
}

int conn_count_answer(struct conn *conn, size_t bytes, struct xp_error *err)
{
    int64_t held = conn->held_bytes;

    if (!conn->quota || bytes <= READ_AHEAD)
        return 0;
    conn->wants_room = true;
    if (quota_hold_bytes(conn->quota, &conn->held_bytes, held + (int64_t)bytes, err) == 0)
        return 0;
    quota_hold_bytes(conn->quota, &conn->held_bytes, held, NULL);
    return -1;
}

int conn_put_off(struct conn *conn)
{
    conn->is_put_off = true;
    return 0;
}

void conn_resume(struct conn *conn)
{
    if (conn->is_put_off)
        task_after(conn->receive, 0);
    conn->is_put_off = false;
}

/* One that has just had a stint comes after its user's other connections. */
static bool must_rest(struct conn *conn, int64_t now_ms, bool has_worked)
{
    conn->is_resting = conn->quota && now_ms < conn->quota->rested_ms;
    if (conn->is_resting)
        task_by(conn->receive, conn->quota->rested_ms + has_worked);
    return conn->is_resting;
}

/* Returns the time, if the connection has a quota. */
static int64_t note_work(const struct conn *conn, int64_t began_ms)
{
    int64_t now_ms = conn->quota ? xp_boot_ms() : 0;

    if (conn->quota && began_ms > 0)
        quota_note_work(conn->quota, began_ms, now_ms);
    return now_ms;
}

static int handle_frames(struct conn *conn, struct xp_error *err)
{
    struct evbuffer *input = bufferevent_get_input(conn->stream);
    int64_t now_ms = note_work(conn, 0);
    size_t awaited = 0;
    bool has_worked = false;
    ssize_t size = 0;

    conn->is_resting = false;
    while (!conn->closed && evbuffer_get_length(input) >= FRAME_HEADER_SIZE) {
        struct frame in;

        /* The last read may have gone a little past the limit, which is not the peer's doing. */
        if (conn->is_put_off || is_clogged(conn) || must_rest(conn, now_ms, has_worked))
            return hold_bytes(conn, MIN(evbuffer_get_length(input), conn->read_limit), err);
        size = frame_measure(evbuffer_pullup(input, FRAME_HEADER_SIZE), err);
        if (size < 0)
            return *evbuffer_pullup(input, 1) == FRAME_VERSION ? -1 : conn_refuse(conn, err);
        if (evbuffer_get_length(input) < (size_t)size) {
            awaited = size;
            break;
        }
        in = frame_open(evbuffer_pullup(input, size), size);
        if (route(conn, &in, err) < 0)
            return -1;
        if (!conn->is_put_off)
            evbuffer_drain(input, size);
        now_ms = note_work(conn, now_ms);
        has_worked = true;
    }
    conn->read_limit = MAX(READ_AHEAD, size);
    if (!conn->ended && !(bufferevent_get_enabled(conn->stream) & EV_READ))
        bufferevent_enable(conn->stream, EV_READ);
    return conn->closed ? 0 : hold_bytes(conn, awaited, err);
}

static void receive(void *context)
{
    struct conn *conn = context;
    struct xp_error err;
    int rc;

    conn->receiving = true;
    rc = conn->stalled ? xp_fail(&err, "it has stopped reading") : handle_frames(conn, &err);
    if (rc < 0)
        xp_log("dropped the connection with a %s: %s", role_name(conn->peer), err.text);
    if (!conn->closed && (rc < 0 || (conn->ended && !conn->is_resting))) {
        conn->closed = true;
        conn->handler->closed(conn->owner);
    }
    conn->receiving = false;
    if (conn->closed)
        destroy(conn);
}

/* libevent would first ask whether the socket has room, in three system calls and another round of
 * its loop. Returns how much is sent, and leaves an error for libevent to find. */
static size_t send_at_once(const struct conn *conn)
{
    ssize_t sent = 0;

    if (conn->is_plain && !conn->wants_room && backlog(conn) == conn->out.size)
        sent = send(bufferevent_getfd(conn->stream), conn->out.data, conn->out.size, MSG_NOSIGNAL);
    return MAX(sent, 0);
}

static void send_frames(void *context)
{
    struct conn *conn = context;
    size_t sent = send_at_once(conn);

    task_cancel(conn->hurry);
    if (sent < conn->out.size)
        bufferevent_write(conn->stream, conn->out.data + sent, conn->out.size - sent);
    conn->out.size = 0;
    if (conn->out.capacity > READ_AHEAD)
        frame_buffer_clear(&conn->out);
    if (is_clogged(conn)) {
        conn->wants_room = true;
        bufferevent_set_timeouts(conn->stream, NULL, &(struct timeval){ CLOG_PATIENCE_S, 0 });
    }
}

static void on_drained(struct bufferevent *stream, void *context)
{
    struct conn *conn = context;

    if (!conn->wants_room)
        return;
    conn->wants_room = false;
    bufferevent_set_timeouts(stream, NULL, NULL);
    task_run(conn->receive);
}

static void hurry(void *context)
{
    task_after_turn(((struct conn *)context)->send);
}

/* It leaves an error, or the stream's end, for libevent to find. */
static void read_on(struct conn *conn)
{
    struct evbuffer *input = bufferevent_get_input(conn->stream);
    struct evbuffer_iovec space;
    ssize_t size;

    evbuffer_unfreeze(input, false);
    if (evbuffer_reserve_space(input, READ_AHEAD, &space, 1) == 1 &&
        (size = read(bufferevent_getfd(conn->stream), space.iov_base, READ_AHEAD)) > 0) {
        space.iov_len = size;
        evbuffer_commit_space(input, &space, 1);
    }
    evbuffer_freeze(input, false);
}

/* libevent's own high watermark would call this without pause while the loop is paused. */
static void on_read(struct bufferevent *stream, void *context)
{
    struct conn *conn = context;

    if (conn->reads_in_bulk && evbuffer_get_length(bufferevent_get_input(stream)) >= LIBEVENT_READ)
        read_on(conn);
    if (evbuffer_get_length(bufferevent_get_input(stream)) >= conn->read_limit)
        bufferevent_disable(stream, EV_READ);
    task_run(conn->receive);
}

/* After a failed write, what the peer sent last is still worth reading: it may say why. */
static void on_trouble(struct bufferevent *stream, short what, void *context)
{
    struct conn *conn = context;

    if (what & BEV_EVENT_WRITING && !(what & BEV_EVENT_TIMEOUT) && !is_clogged(conn)) {
        if (bufferevent_get_enabled(stream) & EV_READ) /* over TLS, libevent has stopped that too */
            bufferevent_enable(stream, EV_READ);
        return;
    }
    conn->stalled = what & BEV_EVENT_WRITING;
    conn->ended = true;
    task_run(conn->receive);
}

struct conn *conn_new(struct loop *loop, int fd, enum role peer, const struct conn_handler *handler,
                      void *context)
{
    struct conn *conn =
        conn_on_stream(loop, bufferevent_socket_new(loop_base(loop), fd, BEV_OPT_CLOSE_ON_FREE),
                       peer, handler, context);

    evutil_make_socket_nonblocking(fd);
    conn->is_plain = true;
    return conn;
}

struct conn *conn_on_stream(struct loop *loop, struct bufferevent *stream, enum role peer,
                            const struct conn_handler *handler, void *context)
{
    struct conn *conn = g_new0(struct conn, 1);

    conn->stream = stream;
    conn->receive = task_new(loop, receive, conn);
    conn->send = task_new(loop, send_frames, conn);
    conn->hurry = task_new(loop, hurry, conn);
    conn_hand_over(conn, peer, handler, context);
    bufferevent_setcb(conn->stream, on_read, on_drained, on_trouble, conn);
    conn->read_limit = READ_AHEAD;
    bufferevent_set_max_single_write(conn->stream, READ_AHEAD);
    bufferevent_enable(conn->stream, EV_READ);
    return conn;
}

void conn_hand_over(struct conn *conn, enum role peer, const struct conn_handler *handler,
                    void *context)
{
    conn->peer = peer;
    conn->handler = handler;
    conn->context = conn->owner = context;
}

void conn_read_in_bulk(struct conn *conn)
{
    conn->reads_in_bulk = true;
}

void conn_rely_on_credit(struct conn *conn)
{
    conn->has_credit = true;
}

void conn_tell_owner(struct conn *conn, void *owner)
{
    conn->owner = owner;
}

void conn_close(struct conn *conn)
{
    if (!conn)
        return;
    conn->closed = true;
    if (!conn->receiving)
        destroy(conn);
}

struct frame_buffer *conn_begin(struct conn *conn, int type)
{
    task_after_turn(conn->send);
    frame_begin(&conn->out, type);
    return &conn->out;
}

struct frame_buffer *conn_begin_unhurried(struct conn *conn, int type)
{
    if (conn->out.size == 0)
        task_after(conn->hurry, UNHURRIED_MS);
    frame_begin(&conn->out, type);
    return &conn->out;
}

void conn_send_early(struct conn *conn)
{
    if (conn->out.last_frame > 0)
        return;
    task_cancel(conn->send);
    send_frames(conn);
}

int conn_take_socket(struct conn *conn, const struct frame *current, GByteArray *unread)
{
    struct evbuffer *input = bufferevent_get_input(conn->stream);
    size_t handled = current->end - evbuffer_pullup(input, FRAME_HEADER_SIZE);
    size_t size = evbuffer_get_length(input) - handled;
    int fd = fcntl(bufferevent_getfd(conn->stream), F_DUPFD_CLOEXEC, 0);
    struct evbuffer_ptr rest;

    if (unread && size > 0) {
        g_byte_array_set_size(unread, size);
        evbuffer_ptr_set(input, &rest, handled, EVBUFFER_PTR_SET);
        evbuffer_copyout_from(input, &rest, unread->data, size);
    }
    conn_close(conn);
    return fd;
}

void conn_send_error(struct conn *conn, const struct xp_error *err)
{
    frame_put_string(conn_begin(conn, MSG_ERROR), err->text);
}
