#include "transfer/tunnel.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "transfer/files.h"

/* Also the largest frame that the submit end takes. */
enum { BUFFER_SIZE = 128 << 10 };
enum { SOCKET_BUFFER_SIZE = 1 << 20 };
/* Small things are sent together, since each write wakes three processes. */
enum { GATHERED_BYTES = 64 << 10, LONGEST_GATHERING_MS = 1000 };

struct tunnel {
    int fd;
    enum tunnel_end end;
    int64_t began_ms;
    _Atomic int64_t awaited_ms; /* when that last ended; 0 while it lasts */
    int patience_ms;
    int stop_fd;
    GByteArray *gathered; /* to be sent, before the frames */
    struct frame_buffer out;
    int64_t flushed_ms;
    unsigned char *in;
    size_t in_start;
    size_t in_end;
    size_t in_capacity;
};

struct tunnel *tunnel_new(int fd, enum tunnel_end end)
{
    struct tunnel *tunnel = g_new(struct tunnel, 1);

    *tunnel = (struct tunnel){ .fd = fd,
                               .end = end,
                               .began_ms = xp_boot_ms(),
                               .patience_ms = -1,
                               .stop_fd = -1,
                               .gathered = g_byte_array_new(),
                               .flushed_ms = xp_boot_ms(),
                               .in = g_malloc(BUFFER_SIZE),
                               .in_capacity = BUFFER_SIZE };
    fcntl(fd, F_SETFL, O_NONBLOCK);
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ SOCKET_BUFFER_SIZE }, sizeof(int));
    return tunnel;
}

void tunnel_free(struct tunnel *tunnel)
{
    if (!tunnel)
        return;
    close(tunnel->fd);
    g_byte_array_unref(tunnel->gathered);
    frame_buffer_clear(&tunnel->out);
    g_free(tunnel->in);
    g_free(tunnel);
}

void tunnel_set_patience(struct tunnel *tunnel, int patience_ms, int stop_fd)
{
    tunnel->patience_ms = patience_ms;
    tunnel->stop_fd = stop_fd;
}

int64_t tunnel_began_ms(const struct tunnel *tunnel)
{
    return tunnel->began_ms;
}

void tunnel_cut(struct tunnel *tunnel)
{
    shutdown(tunnel->fd, SHUT_RDWR);
}

int64_t tunnel_neglect_ms(const struct tunnel *tunnel)
{
    int64_t awaited_ms = tunnel->awaited_ms;

    return awaited_ms ? xp_boot_ms() - awaited_ms : 0;
}

bool tunnel_has_news(const struct tunnel *tunnel)
{
    return tunnel->in_start < tunnel->in_end ||
           poll(&(struct pollfd){ .fd = tunnel->fd, .events = POLLIN }, 1, 0) > 0;
}

static int lose(struct mishap *mishap)
{
    return mishap_set(mishap, MISHAP_LOST, ECONNRESET, "the connection has ended");
}

static int await(struct tunnel *tunnel, short event, struct mishap *mishap)
{
    struct pollfd fds[] = { { .fd = tunnel->fd, .events = event },
                            { .fd = tunnel->stop_fd, .events = POLLIN } };
    int ready;

    tunnel->awaited_ms = 0;
    ready = (int)TEMP_FAILURE_RETRY(poll(fds, 2, tunnel->patience_ms));
    tunnel->awaited_ms = xp_boot_ms();
    if (ready == 0)
        return mishap_set(mishap, MISHAP_SILENT, ETIMEDOUT, "nothing has moved for %d s",
                          tunnel->patience_ms / 1000);
    return fds[1].revents ? lose(mishap) : 0;
}

/* Writing */

static int send_all(struct tunnel *tunnel, const unsigned char *bytes, size_t size,
                    struct mishap *mishap)
{
    while (size > 0) {
        ssize_t sent = send(tunnel->fd, bytes, size, MSG_NOSIGNAL);

        if (sent < 0 && (errno == EAGAIN ? await(tunnel, POLLOUT, mishap) : lose(mishap)) < 0)
            return -1;
        bytes += MAX(sent, 0);
        size -= MAX(sent, 0);
    }
    return 0;
}

struct frame_buffer *tunnel_begin(struct tunnel *tunnel, int type)
{
    frame_begin(&tunnel->out, type);
    return &tunnel->out;
}

static void gather_frames(struct tunnel *tunnel)
{
    g_byte_array_append(tunnel->gathered, tunnel->out.data, tunnel->out.size);
    frame_buffer_clear(&tunnel->out);
}

static int flush(struct tunnel *tunnel, struct mishap *mishap)
{
    int rc;

    gather_frames(tunnel);
    rc = send_all(tunnel, tunnel->gathered->data, tunnel->gathered->len, mishap);
    g_byte_array_set_size(tunnel->gathered, 0);
    tunnel->flushed_ms = xp_boot_ms();
    return rc;
}

static bool has_gathered_enough(const struct tunnel *tunnel)
{
    return tunnel->gathered->len + tunnel->out.size >= GATHERED_BYTES ||
           xp_boot_ms() - tunnel->flushed_ms >= LONGEST_GATHERING_MS;
}

static int heed_refusal(struct tunnel *tunnel, struct mishap *mishap)
{
    struct frame unasked = { 0 };

    if (tunnel->end == TUNNEL_EXECUTE_END && tunnel_has_news(tunnel))
        return tunnel_expect(tunnel, TALK_REFUSED, &unasked, mishap);
    return 0;
}

int tunnel_keep_up(struct tunnel *tunnel, struct mishap *mishap)
{
    if (!has_gathered_enough(tunnel))
        return 0;
    return heed_refusal(tunnel, mishap) < 0 ? -1 : flush(tunnel, mishap);
}

/* Zeros stand in for what was announced and cannot be read, so that a refusal can still follow. If
 * the fault was the socket's, this is where that shows. */
static int give_up_reading(struct tunnel *tunnel, int64_t owed, int code, const char *name,
                           struct mishap *mishap)
{
    static const unsigned char zeros[4096];

    for (; owed > 0; owed -= (int64_t)sizeof zeros) {
        if (send_all(tunnel, zeros, MIN((size_t)owed, sizeof zeros), mishap) < 0)
            return -1;
    }
    if (!code)
        return mishap_set(mishap, MISHAP_FAILED, EIO, "%s shrank while it was being sent", name);
    errno = code;
    return mishap_errno(mishap, "cannot read %s", name);
}

static int send_data(struct tunnel *tunnel, int fd, off_t from, off_t to, const char *name,
                     struct mishap *mishap)
{
    frame_put_int(tunnel_begin(tunnel, TALK_DATA), to - from);
    if (flush(tunnel, mishap) < 0)
        return -1;
    while (from < to) {
        ssize_t sent;

        if (await(tunnel, POLLOUT, mishap) < 0)
            return -1;
        sent = files_send(fd, &from, tunnel->fd, to - from);
        if (sent == 0 || (sent < 0 && errno != EAGAIN))
            return give_up_reading(tunnel, to - from, sent < 0 ? errno : 0, name, mishap);
    }
    return 0;
}

/* If it cannot be read whole, send_data() finds out why. */
static bool gather_data(struct tunnel *tunnel, int fd, int64_t from, int64_t to)
{
    guint8 bytes[GATHERED_BYTES];

    if (to <= from || to - from > GATHERED_BYTES || pread(fd, bytes, to - from, from) != to - from)
        return false;
    frame_put_int(tunnel_begin(tunnel, TALK_DATA), to - from);
    gather_frames(tunnel);
    g_byte_array_append(tunnel->gathered, bytes, to - from);
    return true;
}

int tunnel_send_range(struct tunnel *tunnel, int fd, int64_t from, int64_t to, const char *name,
                      struct mishap *mishap)
{
    if (gather_data(tunnel, fd, from, to))
        return 0;
    for (; from < to; from += TALK_LARGEST_DATA) {
        if (heed_refusal(tunnel, mishap) < 0 ||
            send_data(tunnel, fd, from, MIN(to, from + TALK_LARGEST_DATA), name, mishap) < 0)
            return -1;
    }
    return 0;
}

void tunnel_end_content(struct tunnel *tunnel, bool is_steady)
{
    frame_put_int(tunnel_begin(tunnel, TALK_END), is_steady);
}

/* Reading */

static int have(struct tunnel *tunnel, size_t size, struct mishap *mishap)
{
    if (tunnel->in_end - tunnel->in_start >= size)
        return 0;
    if (flush(tunnel, mishap) < 0)
        return -1;
    tunnel->in_end -= tunnel->in_start;
    memmove(tunnel->in, tunnel->in + tunnel->in_start, tunnel->in_end);
    tunnel->in_start = 0;
    if (size > tunnel->in_capacity)
        tunnel->in = g_realloc(tunnel->in, tunnel->in_capacity = size);
    while (tunnel->in_end < size) {
        ssize_t got;

        if (await(tunnel, POLLIN, mishap) < 0)
            return -1;
        got = read(tunnel->fd, tunnel->in + tunnel->in_end, tunnel->in_capacity - tunnel->in_end);
        if (got == 0 || (got < 0 && errno != EAGAIN))
            return lose(mishap);
        tunnel->in_end += MAX(got, 0);
    }
    return 0;
}

static int take_refusal(struct frame *in, struct mishap *mishap)
{
    enum mishap_kind kind = frame_get_range(in, MISHAP_FAILED, MISHAP_DISOWNED);
    int code = (int)frame_get_range(in, 0, INT32_MAX);

    mishap_set(mishap, kind, code, "%s", frame_get_string(in));
    xp_one_line(mishap->error.text);
    return in->bad ? mishap_garbled(mishap) : -1;
}

int tunnel_next(struct tunnel *tunnel, struct frame *in, struct mishap *mishap)
{
    struct xp_error err = { "a frame is too large" };
    ssize_t size;

    if (have(tunnel, FRAME_HEADER_SIZE, mishap) < 0)
        return -1;
    size = frame_measure(tunnel->in + tunnel->in_start, &err);
    if (size < 0 || (tunnel->end == TUNNEL_SUBMIT_END && size > BUFFER_SIZE))
        return mishap_set(mishap, MISHAP_GARBLED, EPROTO, "%s", err.text);
    if (have(tunnel, size, mishap) < 0)
        return -1;
    *in = frame_open(tunnel->in + tunnel->in_start, size);
    tunnel->in_start += size;
    if (tunnel->end == TUNNEL_EXECUTE_END && in->type == TALK_REFUSED)
        return take_refusal(in, mishap);
    return 0;
}

int tunnel_expect(struct tunnel *tunnel, int type, struct frame *in, struct mishap *mishap)
{
    if (tunnel_next(tunnel, in, mishap) < 0)
        return -1;
    return in->type == type ? 0 : mishap_garbled(mishap);
}

/* To close with input unread would reset the connection, and the refusal might never arrive. */
void tunnel_refuse(struct tunnel *tunnel, const struct mishap *mishap)
{
    struct frame_buffer *out = tunnel_begin(tunnel, TALK_REFUSED);
    struct mishap ending;

    frame_put_int(out, mishap->kind == MISHAP_DISOWNED ? MISHAP_DISOWNED : MISHAP_FAILED);
    frame_put_int(out, mishap->code);
    frame_put_string(out, mishap->error.text);
    do
        tunnel->in_start = tunnel->in_end;
    while (have(tunnel, 1, &ending) == 0);
}

static int receive_data(struct tunnel *tunnel, size_t left, tunnel_sink_fn *sink, void *context,
                        struct mishap *mishap)
{
    while (left > 0) {
        size_t size;

        /* Few large writes cost a file system much less than many small ones. */
        if (have(tunnel, MIN(left, BUFFER_SIZE), mishap) < 0)
            return -1;
        size = MIN(left, tunnel->in_end - tunnel->in_start);
        if (sink(context, tunnel->in + tunnel->in_start, size, mishap) < 0)
            return -1;
        tunnel->in_start += size;
        left -= size;
    }
    return 0;
}

int tunnel_receive(struct tunnel *tunnel, tunnel_sink_fn *sink, void *context,
                   struct mishap *mishap)
{
    struct frame in = { 0 };

    while (tunnel_next(tunnel, &in, mishap) == 0) {
        int64_t number = frame_get_range(&in, 0, TALK_LARGEST_DATA);

        if (in.bad || (in.type != TALK_DATA && in.type != TALK_END))
            return mishap_garbled(mishap);
        if (in.type == TALK_END)
            return number != 0;
        if (receive_data(tunnel, number, sink, context, mishap) < 0)
            return -1;
    }
    return -1;
}
