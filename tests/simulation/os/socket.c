#include "simulation/os/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/frame.h"
#include "simulation/chance.h"
#include "simulation/os/stand_in.h"
#include "simulation/story.h"
#include "simulation/tally.h"

struct packet {
    int64_t arrival_us;
    size_t size;
    size_t taken;
    unsigned char bytes[];
};

struct socket {
    struct description description;
    struct host *host;
    struct socket *peer;
    struct ucred peer_ids;
    const struct listener *listener; /* at which it was accepted */

    GQueue incoming;
    int64_t last_arrival_us;
    int64_t end_arrives_us;
    bool is_broken;
    bool is_closed;
    size_t rest_of_frame; /* that it is sending */
};

struct listener {
    struct description description;
    struct host *host;
    char *name;
    GQueue callers;
    const struct socket *latest[MOST_HOSTS]; /* the last call from each host */
};

static GQueue listeners;
static GQueue crossings; /* both ends of each stream between hosts, while they are open */

static bool crosses(const struct socket *socket)
{
    return socket->host != socket->peer->host;
}

/* Streams */

static int64_t next_arrival_us(const struct description *description)
{
    const struct socket *socket = (const struct socket *)description;
    const struct packet *first = socket->incoming.head ? socket->incoming.head->data : NULL;

    return first ? first->arrival_us : socket->end_arrives_us;
}

static size_t count_unread(const struct description *description)
{
    size_t count = 0;

    for (const GList *each = ((const struct socket *)description)->incoming.head; each;
         each = each->next) {
        const struct packet *packet = each->data;

        count += packet->arrival_us <= world_now_us ? packet->size - packet->taken : 0;
    }
    return count;
}

static bool is_superseded(const struct socket *socket)
{
    return socket->listener && crosses(socket) && socket->peer->is_closed &&
           socket->listener->latest[socket->peer->host - hosts] != socket;
}

static ssize_t read_stream(struct description *description, void *bytes, size_t size)
{
    struct socket *socket = (struct socket *)description;
    size_t count = 0;

    for (struct packet *packet; count < size && (packet = g_queue_peek_head(&socket->incoming)) &&
                                packet->arrival_us <= world_now_us;) {
        size_t part = MIN(size - count, packet->size - packet->taken);

        memcpy((char *)bytes + count, packet->bytes + packet->taken, part);
        count += part;
        if ((packet->taken += part) == packet->size)
            g_free(g_queue_pop_head(&socket->incoming));
    }
    if (count > 0 && is_superseded(socket))
        TALLY("Network: a dead stream's bytes were read after its host had called again");
    return (ssize_t)count;
}

static int64_t plan_arrival(struct socket *to)
{
    to->last_arrival_us = MAX(to->last_arrival_us, host_arrival_us(to->peer->host, to->host));
    process_wake(to->description.waiter, to->last_arrival_us);
    return to->last_arrival_us;
}

/* Each write begins with a frame, or goes on with one. */
static void tell_frames(struct socket *socket, const unsigned char *bytes, size_t size)
{
    const struct process *reader = socket->peer->description.waiter;
    char names[512] = "";
    size_t at = socket->rest_of_frame;

    for (ssize_t length; at + FRAME_HEADER_SIZE <= size; at += length) {
        if ((length = frame_measure(bytes + at, NULL)) < 0)
            break;
        g_strlcat(names, " ", sizeof names);
        g_strlcat(names, story_frame_name(bytes[at + 1]), sizeof names);
    }
    socket->rest_of_frame = at > size ? at - size : 0;
    if (*names && self->program->is_real && strcmp(names, " MSG_BEAT") != 0)
        story("-> %s:%s", reader ? reader->name : "", names);
}

static ssize_t write_stream(struct description *description, const void *bytes, size_t size)
{
    struct socket *socket = (struct socket *)description;
    struct packet *packet;

    process_pass(POINT_BEFORE_SEND);
    if (socket->end_arrives_us <= world_now_us) {
        errno = EPIPE;
        return -1;
    }
    if (size > PIPE_BUF && chance_one_in(10)) /* its buffer is nearly full */
        size = chance_between(FRAME_HEADER_SIZE, (int64_t)size);
    story_digest_add(size);
    if (story_is_told)
        tell_frames(socket, bytes, size);
    if (socket->is_broken || socket->peer->is_closed)
        return (ssize_t)size;
    packet = g_malloc(sizeof *packet + size);
    *packet = (struct packet){ plan_arrival(socket->peer), .size = size };
    memcpy(packet->bytes, bytes, size);
    g_queue_push_tail(&socket->peer->incoming, packet);
    return (ssize_t)size;
}

static void close_stream(struct description *description)
{
    struct socket *socket = (struct socket *)description;

    socket->is_closed = true;
    g_queue_clear_full(&socket->incoming, g_free);
    g_queue_remove(&crossings, socket);
    if (!socket->is_broken)
        socket->peer->end_arrives_us = plan_arrival(socket->peer);
}

static const struct description_kind stream_kind = { next_arrival_us, read_stream, write_stream,
                                                     count_unread, close_stream };

/* Returns the near end. */
static struct socket *stream_new(struct host *far_host)
{
    struct socket *ends = g_new(struct socket, 2);

    for (int i = 0; i < 2; i++) {
        ends[i] = (struct socket){ { .kind = &stream_kind },
                                   .host = i ? far_host : self->host,
                                   .peer = &ends[!i],
                                   .peer_ids = { .pid = self->pid, .uid = self->uid },
                                   .end_arrives_us = NEVER };
        if (far_host != self->host)
            g_queue_push_tail(&crossings, &ends[i]);
    }
    return ends;
}

struct socket *socket_of(int fd)
{
    return descriptor_find(fd, &stream_kind);
}

int64_t socket_delivered_us(int fd)
{
    return socket_of(fd)->peer->last_arrival_us;
}

bool socket_has_hung_up(int fd)
{
    return socket_of(fd)->end_arrives_us <= world_now_us;
}

STAND_IN(socketpair);
int stand_in_socketpair(int domain UNUSED, int type, int protocol UNUSED, int fds[2])
{
    struct socket *ends = stream_new(self->host);

    for (int i = 0; i < 2; i++) {
        ends[i].description.never_blocks = type & SOCK_NONBLOCK;
        fds[i] = descriptor_add(&ends[i].description);
    }
    return 0;
}

STAND_IN(pipe2);
int stand_in_pipe2(int fds[2], int flags)
{
    return stand_in_socketpair(AF_UNIX, flags & O_NONBLOCK ? SOCK_NONBLOCK : 0, 0, fds);
}

STAND_IN(send);
ssize_t stand_in_send(int fd, const void *bytes, size_t size, int flags UNUSED)
{
    return write(fd, bytes, size);
}

/* Its callers only ever ask SO_PEERCRED. */
STAND_IN(getsockopt);
int stand_in_getsockopt(int fd, int level UNUSED, int name, void *restrict value,
                        socklen_t *restrict size UNUSED)
{
    if (name != SO_PEERCRED || !socket_of(fd))
        return -1;
    *(struct ucred *)value = socket_of(fd)->peer_ids;
    return 0;
}

/* Listeners. A caller from another host shows once its first bytes, or its end, have come. */

static int64_t shows_us(const struct socket *caller)
{
    return crosses(caller) ? next_arrival_us(&caller->description) : 0;
}

static struct socket *first_caller(const struct listener *listener)
{
    struct socket *first = NULL;

    for (const GList *each = listener->callers.head; each; each = each->next) {
        ((struct socket *)each->data)->description.waiter = self;
        if (!first || shows_us(each->data) < shows_us(first))
            first = each->data;
    }
    return first;
}

static int64_t next_call_us(const struct description *description)
{
    const struct socket *first = first_caller((const struct listener *)description);

    return first ? shows_us(first) : NEVER;
}

static void close_listener(struct description *description)
{
    struct listener *listener = (struct listener *)description;

    g_queue_remove(&listeners, listener);
    g_queue_clear_full(&listener->callers, (GDestroyNotify)close_stream);
}

static const struct description_kind listener_kind = { next_call_us, .close = close_listener };

int socket_listen(const char *name)
{
    struct listener *listener = g_new(struct listener, 1);

    *listener = (struct listener){ { &listener_kind, .never_blocks = true },
                                   self->host,
                                   .name = g_strdup(name) };
    g_queue_push_tail(&listeners, listener);
    return descriptor_add(&listener->description);
}

int socket_connect(struct host *host, const char *name)
{
    for (const GList *each = listeners.head; each; each = each->next) {
        struct listener *listener = each->data;
        struct socket *near;

        if (listener->host != host || strcmp(listener->name, name) != 0)
            continue;
        near = stream_new(host);
        near->peer->listener = listener;
        near->peer->description.waiter = listener->description.waiter;
        listener->latest[self->host - hosts] = near->peer;
        g_queue_push_tail(&listener->callers, near->peer);
        process_wake(listener->description.waiter, world_now_us);
        return descriptor_add(&near->description);
    }
    errno = ECONNREFUSED;
    return -1;
}

STAND_IN(accept4);
int stand_in_accept4(int fd, __SOCKADDR_ARG address UNUSED, socklen_t *restrict size UNUSED,
                     int flags)
{
    struct listener *listener = descriptor_find(fd, &listener_kind);
    struct socket *caller;

    if (!listener || !description_await(&listener->description))
        return -1;
    caller = first_caller(listener);
    g_queue_remove(&listener->callers, caller);
    caller->description.never_blocks = flags & SOCK_NONBLOCK;
    return descriptor_add(&caller->description);
}

/* Faults */

struct socket *socket_by_chance(void)
{
    struct socket *end =
        crossings.length ? g_queue_peek_nth(&crossings, chance_below((int)crossings.length)) : NULL;

    return end && !end->is_broken && !end->peer->is_closed ? end : NULL;
}

void socket_hold_up(struct socket *end, int64_t until_us)
{
    struct socket *to = end->peer;

    story("the stream from %s to %s is held up until %.6f", end->host->name, to->host->name,
          (double)until_us / SECOND);
    for (const GList *each = to->incoming.head; each; each = each->next) {
        struct packet *packet = each->data;

        if (packet->arrival_us > world_now_us)
            packet->arrival_us = MAX(packet->arrival_us, until_us);
    }
    to->last_arrival_us = MAX(to->last_arrival_us, until_us);
}

static void lose_some_of_the_last(struct socket *to)
{
    for (struct packet *last; (last = g_queue_peek_tail(&to->incoming)) &&
                              last->arrival_us > world_now_us && !chance_one_in(3);) {
        TALLY("Network: bytes on their way were lost");
        if (chance_one_in(3)) {
            last->size = chance_between(1, (int64_t)last->size);
            return;
        }
        g_free(g_queue_pop_tail(&to->incoming));
    }
}

static void end_at(struct socket *end, int64_t at_us)
{
    const struct packet *last = g_queue_peek_tail(&end->incoming);

    end->is_broken = true;
    end->end_arrives_us = MAX(at_us, last ? last->arrival_us : 0);
    process_wake(end->description.waiter, end->end_arrives_us);
}

void socket_break(struct socket *end, int64_t noticed_us)
{
    const struct packet *last;

    story("the stream between %s and %s breaks; the latter learns at %.6f", end->host->name,
          end->peer->host->name, (double)noticed_us / SECOND);
    while ((last = g_queue_peek_tail(&end->incoming)) && last->arrival_us > world_now_us)
        g_free(g_queue_pop_tail(&end->incoming));
    lose_some_of_the_last(end->peer);
    end_at(end, world_now_us);
    end_at(end->peer, noticed_us);
}

void sockets_lose_host(const struct host *host, int64_t noticed_us)
{
    for (const GList *each = crossings.head; each; each = each->next) {
        struct socket *end = each->data;

        if (end->host == host && !end->is_broken)
            socket_break(end, noticed_us);
    }
}
