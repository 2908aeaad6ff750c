#include "relay/stream.h"

#include <errno.h>
#include <event2/buffer.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "wire/messages.h"

enum {
    GULP = 128 << 10, /* the most that is read at once, and only while less than that is held */
    RECORD = 16 << 10,
    ROUNDS_IN_A_TURN = 8,
    LONGEST_FRAME = 4096,
    MAX_BACKLOG = 16 << 20,
    FAREWELL_MS = 10000,
    ANSWER_PATIENCE_MS = 30000,
};

/* A socket, and what the last round could not do on it. */
struct end {
    int fd;
    short awaited;
    struct event *readable;
    struct event *writable;
};

/* The bytes on their way in one direction. */
struct flow {
    struct evbuffer *held;
    bool has_ended;  /* no more will come */
    bool was_passed; /* nor are any left, and the receiver knows */
};

struct stream {
    struct loop *loop;
    SSL *session;    /* NULL if a carrier has it */
    int record_size; /* of a write that has to be repeated as it was, or 0 */
    struct end remote;
    struct end local; /* fd is -1 until it is spliced */
    struct flow inward;
    struct flow outward;
    struct frame_buffer frames;
    struct task *pump;
    struct task *deadline;
    const struct stream_handler *handler;
    void *context;
    char key[KEY_LENGTH + 1]; /* empty during the handshake */
    char *failure;
};

static void on_ready(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    task_run(((struct stream *)context)->pump);
}

static void end_open(struct stream *stream, struct end *end, int fd)
{
    struct event_base *base = loop_base(stream->loop);

    evutil_make_socket_nonblocking(fd);
    end->fd = fd;
    end->readable = event_new(base, fd, EV_READ | EV_PERSIST, on_ready, stream);
    end->writable = event_new(base, fd, EV_WRITE | EV_PERSIST, on_ready, stream);
}

static void watch(struct event *event, bool is_awaited)
{
    if (is_awaited)
        event_add(event, NULL);
    else
        event_del(event);
}

static void end_await(const struct end *end)
{
    if (end->fd < 0)
        return;
    watch(end->readable, end->awaited & EV_READ);
    watch(end->writable, end->awaited & EV_WRITE);
}

static void end_close(const struct end *end)
{
    if (end->fd < 0)
        return;
    event_free(end->readable);
    event_free(end->writable);
    close(end->fd);
}

static void destroy(struct stream *stream)
{
    stream->handler->closed(stream->failure, stream->context);
    SSL_free(stream->session);
    end_close(&stream->remote);
    end_close(&stream->local);
    evbuffer_free(stream->inward.held);
    evbuffer_free(stream->outward.held);
    frame_buffer_clear(&stream->frames);
    task_free(stream->pump);
    task_free(stream->deadline);
    g_free(stream->failure);
    g_free(stream);
}

void stream_drop(struct stream *stream, const char *why)
{
    if (!stream->failure)
        stream->failure = g_strdup(why);
    task_after(stream->pump, 0);
}

/* The steps of a round. Each returns whether it got anywhere. */

static void note_tls_stop(struct stream *stream, int result)
{
    int cause = errno;

    switch (SSL_get_error(stream->session, result)) {
    case SSL_ERROR_WANT_READ:
        stream->remote.awaited |= EV_READ;
        break;
    case SSL_ERROR_WANT_WRITE:
        stream->remote.awaited |= EV_WRITE;
        break;
    case SSL_ERROR_SSL:
        stream_drop(stream, keys_last_error());
        break;
    case SSL_ERROR_SYSCALL:
        stream_drop(stream, cause ? g_strerror(cause) : "it hung up");
        break;
    default:
        stream_drop(stream, "it hung up");
    }
}

static bool shake_hands(struct stream *stream)
{
    int result = SSL_do_handshake(stream->session);

    if (result != 1)
        note_tls_stop(stream, result);
    else if (!keys_of_peer(stream->session, stream->key))
        stream_drop(stream, "its key is not one of xpool's");
    else if (stream->handler->opened)
        stream->handler->opened(stream->context);
    return result == 1;
}

static bool has_room(const struct flow *flow)
{
    return !flow->has_ended && evbuffer_get_length(flow->held) < GULP;
}

/* Reading into a buffer that all streams share leaves an idle one with none of its own. */
static unsigned char gulp[GULP];

static bool read_plain(struct end *from, struct flow *flow)
{
    ssize_t size;

    if (from->fd < 0 || !has_room(flow))
        return false;
    if ((size = read(from->fd, gulp, sizeof gulp)) < 0 && errno == EAGAIN) {
        from->awaited |= EV_READ;
        return false;
    }
    if (size > 0)
        evbuffer_add(flow->held, gulp, size);
    flow->has_ended = size <= 0;
    return true;
}

static bool read_local(struct stream *stream)
{
    return read_plain(&stream->local, &stream->outward);
}

/* Bytes that nobody takes are still read: closing on them would reset the connection, and the peer
 * could lose the last that was sent to it. */
static bool discard(struct flow *flow)
{
    size_t size = evbuffer_get_length(flow->held);

    evbuffer_drain(flow->held, size);
    flow->was_passed = flow->has_ended;
    return size > 0;
}

static bool write_plain(struct flow *flow, struct end *to)
{
    if (evbuffer_get_length(flow->held) == 0) {
        if (flow->has_ended && !flow->was_passed)
            shutdown(to->fd, SHUT_WR);
        return discard(flow);
    }
    if (evbuffer_write(flow->held, to->fd) >= 0)
        return true;
    if (errno != EAGAIN)
        return discard(flow);
    to->awaited |= EV_WRITE;
    return false;
}

static bool pass_on_end(struct stream *stream)
{
    int result = SSL_shutdown(stream->session);

    if (result < 0) {
        note_tls_stop(stream, result);
        return false;
    }
    stream->outward.was_passed = true;
    stream_allow(stream, FAREWELL_MS);
    return true;
}

static bool write_remote(struct stream *stream)
{
    struct flow *flow = &stream->outward;
    bool moved = false;
    int size;

    if (!stream->session)
        return write_plain(flow, &stream->remote);
    while (evbuffer_get_length(flow->held) > 0) {
        if (!stream->record_size)
            stream->record_size = (int)MIN(evbuffer_get_length(flow->held), RECORD);
        size = SSL_write(stream->session, evbuffer_pullup(flow->held, stream->record_size),
                         stream->record_size);
        if (size <= 0) {
            note_tls_stop(stream, size);
            return moved;
        }
        stream->record_size = 0;
        evbuffer_drain(flow->held, size);
        moved = true;
    }
    return flow->has_ended && !flow->was_passed ? pass_on_end(stream) : moved;
}

static bool read_remote(struct stream *stream)
{
    size_t size = 0;
    int result = 1;

    if (!stream->session)
        return read_plain(&stream->remote, &stream->inward);
    if (!has_room(&stream->inward))
        return false;
    while (size + RECORD <= GULP && (result = SSL_read(stream->session, gulp + size, RECORD)) > 0)
        size += result;
    if (result <= 0 && SSL_get_error(stream->session, result) == SSL_ERROR_ZERO_RETURN)
        stream->inward.has_ended = true;
    else if (result <= 0)
        note_tls_stop(stream, result);
    if (size > 0)
        evbuffer_add(stream->inward.held, gulp, size);
    return size > 0 || stream->inward.has_ended;
}

static bool queue_frames(struct stream *stream)
{
    if (stream->frames.size == 0)
        return false;
    evbuffer_add(stream->outward.held, stream->frames.data, stream->frames.size);
    frame_buffer_clear(&stream->frames);
    if (evbuffer_get_length(stream->outward.held) > MAX_BACKLOG)
        stream_drop(stream, "it has stopped reading");
    return true;
}

/* So that a relay of another release can say why, from the version in this frame's first byte. */
static void answer_at_once(struct stream *stream, const char *why)
{
    frame_put_string(stream_begin(stream, MSG_ERROR), why);
    queue_frames(stream);
    write_remote(stream);
}

static bool handle_frame(struct stream *stream)
{
    struct evbuffer *held = stream->inward.held;
    ssize_t size = FRAME_HEADER_SIZE;
    struct xp_error err;
    struct frame in;

    if (evbuffer_get_length(held) >= FRAME_HEADER_SIZE)
        size = frame_measure(evbuffer_pullup(held, FRAME_HEADER_SIZE), &err);
    if (size < 0 && *evbuffer_pullup(held, 1) != FRAME_VERSION)
        answer_at_once(stream, err.text);
    if (size < 0 || size > LONGEST_FRAME) {
        stream_drop(stream, size < 0 ? err.text : "it sent an oversized frame");
        return false;
    }
    if (evbuffer_get_length(held) < (size_t)size)
        return stream->outward.has_ended = stream->inward.has_ended;
    in = frame_open(evbuffer_pullup(held, size), size);
    if (in.type == MSG_ERROR)
        stream_drop(stream, frame_get_string(&in));
    else if (stream->handler->frame(&in, stream->context) < 0)
        stream_drop(stream, "it sent a frame that is malformed or out of place");
    evbuffer_drain(held, size);
    return true;
}

static bool deliver(struct stream *stream)
{
    if (stream->local.fd >= 0)
        return write_plain(&stream->inward, &stream->local);
    return stream->outward.has_ended ? discard(&stream->inward) : handle_frame(stream);
}

static bool run_round(struct stream *stream)
{
    static bool (*const steps[])(struct stream *) = { queue_frames, read_local, write_remote,
                                                      read_remote, deliver };
    bool moved = false;

    stream->local.awaited = stream->remote.awaited = 0;
    ERR_clear_error(); /* SSL_get_error() would blame this stream for what others have left */
    if (!*stream->key)
        return shake_hands(stream);
    for (size_t i = 0; i < G_N_ELEMENTS(steps) && !stream->failure; i++)
        moved |= steps[i](stream);
    return moved;
}

static void pump(void *context)
{
    struct stream *stream = context;
    int rounds = 0;

    while (!stream->failure && rounds < ROUNDS_IN_A_TURN && run_round(stream))
        rounds++;
    if (stream->failure || (stream->inward.was_passed && stream->outward.was_passed)) {
        destroy(stream);
        return;
    }
    if (rounds == ROUNDS_IN_A_TURN)
        task_after(stream->pump, 0);
    end_await(&stream->remote);
    end_await(&stream->local);
}

static void on_deadline(void *context)
{
    stream_drop(context, "it does not answer");
}

void stream_allow(struct stream *stream, int64_t patience_ms)
{
    if (patience_ms)
        task_after(stream->deadline, patience_ms);
    else
        task_cancel(stream->deadline);
}

static void set_option(const struct stream *stream, int level, int name, int value)
{
    setsockopt(stream->remote.fd, level, name, &value, sizeof value);
}

void stream_expect_answers(struct stream *stream, int patience_ms)
{
    set_option(stream, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(stream, IPPROTO_TCP, TCP_KEEPIDLE, patience_ms / 2000);
    set_option(stream, IPPROTO_TCP, TCP_KEEPINTVL, patience_ms / 6000);
    set_option(stream, IPPROTO_TCP, TCP_USER_TIMEOUT, patience_ms);
}

static struct stream *begin(struct loop *loop, int fd, const struct stream_handler *handler,
                            void *context)
{
    struct stream *stream = g_new(struct stream, 1);

    *stream = (struct stream){
        .loop = loop,
        .local.fd = -1,
        .inward.held = evbuffer_new(),
        .outward.held = evbuffer_new(),
        .pump = task_new(loop, pump, stream),
        .deadline = task_new(loop, on_deadline, stream),
    };
    stream_hand_over(stream, handler, context);
    end_open(stream, &stream->remote, fd);
    task_after(stream->pump, 0);
    return stream;
}

struct stream *stream_new(struct loop *loop, SSL_CTX *tls, int fd, enum stream_side side,
                          const struct stream_handler *handler, void *context)
{
    struct stream *stream = begin(loop, fd, handler, context);

    set_option(stream, IPPROTO_TCP, TCP_NODELAY, 1);
    stream_expect_answers(stream, ANSWER_PATIENCE_MS);
    stream->session = SSL_new(tls);
    SSL_set_fd(stream->session, fd);
    (side == STREAM_CALLS ? SSL_set_connect_state : SSL_set_accept_state)(stream->session);
    return stream;
}

struct stream *stream_carried(struct loop *loop, int fd, const char *key, const GByteArray *unread,
                              const struct stream_handler *handler, void *context)
{
    struct stream *stream = begin(loop, fd, handler, context);

    g_strlcpy(stream->key, key, sizeof stream->key);
    if (unread->len > 0)
        evbuffer_add(stream->inward.held, unread->data, unread->len);
    return stream;
}

bool stream_peer_has_hung_up(int fd)
{
    return poll(&(struct pollfd){ .fd = fd, .events = POLLRDHUP }, 1, 0) > 0;
}

void stream_hand_over(struct stream *stream, const struct stream_handler *handler, void *context)
{
    stream->handler = handler;
    stream->context = context;
}

const char *stream_key(const struct stream *stream)
{
    return stream->key;
}

struct frame_buffer *stream_begin(struct stream *stream, int type)
{
    task_after(stream->pump, 0);
    frame_begin(&stream->frames, type);
    return &stream->frames;
}

void stream_splice(struct stream *stream, int fd, const GByteArray *unread)
{
    queue_frames(stream);
    if (unread && unread->len > 0)
        evbuffer_add(stream->outward.held, unread->data, unread->len);
    end_open(stream, &stream->local, fd);
    stream_allow(stream, 0);
    task_after(stream->pump, 0);
}

void stream_finish(struct stream *stream)
{
    stream->outward.has_ended = true;
    stream_allow(stream, FAREWELL_MS);
    task_after(stream->pump, 0);
}
