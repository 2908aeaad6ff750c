#include "mpirank/link.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/memory.h"

enum { FLUSH_SIZE = 64 << 10, LAST_FRAME_SIZE = 1024 };

static struct channel channel;
static struct link_facts facts;
static struct history history;
static bool is_monitored;
static int64_t clock_offset_ns;

static _Noreturn void give_up(const char *reason)
{
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, reason);
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

void link_expect(bool is_sound)
{
    if (!is_sound)
        give_up("xpool's machine manager and its MPI library do not understand each other");
}

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int64_t link_now_us(void)
{
    return (clock_ns(CLOCK_BOOTTIME) + clock_offset_ns) / 1000;
}

void link_flush(void)
{
    if (channel_flush(&channel) < 0)
        _exit(EXIT_FAILURE);
}

struct frame_buffer *link_begin_poll(enum rank_frame type)
{
    if (channel.out.size >= FLUSH_SIZE)
        link_flush();
    frame_begin(&channel.out, type);
    frame_put_int(&channel.out, is_monitored ? link_now_us() : 0);
    frame_put_int(&channel.out, is_monitored ? clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1000 : 0);
    return &channel.out;
}

static void put_history(void)
{
    size_t size;
    const void *bytes = history_take(&history, &size);

    if (size > 0)
        frame_put_bytes(link_begin_poll(RANK_REMEMBER), bytes, size);
}

struct frame_buffer *link_begin(enum rank_frame type)
{
    put_history();
    return link_begin_poll(type);
}

void link_remember(void)
{
    put_history();
    link_flush();
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

void link_put_message(const void *bytes, size_t size)
{
    frame_put_bytes(&channel.out, bytes, smaller(size, RANK_PIECE_SIZE));
    for (size_t at = RANK_PIECE_SIZE; at < size; at += RANK_PIECE_SIZE)
        frame_put_bytes(link_begin_poll(RANK_MORE), (const char *)bytes + at,
                        smaller(size - at, RANK_PIECE_SIZE));
}

struct frame link_read(void)
{
    struct frame in;
    int found;

    link_flush();
    while ((found = channel_next(&channel, &in, NULL)) == 0) {
        if (channel_fill(&channel) < 0)
            _exit(EXIT_FAILURE);
    }
    link_expect(found > 0);
    return in;
}

void link_get_message(struct frame *in, size_t size, void *bytes, size_t room)
{
    for (size_t at = 0;;) {
        size_t piece_size;
        const void *piece = frame_get_bytes(in, &piece_size);

        link_expect(!in->bad && piece_size <= size - at);
        if (at < room)
            memcpy((char *)bytes + at, piece, smaller(piece_size, room - at));
        at += piece_size;
        if (at == size)
            return;
        *in = link_read();
        link_expect(in->type == RANK_MORE);
    }
}

/* A script between the manager and the program may have put something else at the descriptor. */
static void claim_socket(void)
{
    const char *inode = getenv(RANK_SOCKET_VARIABLE);
    struct stat about;

    if (!inode)
        give_up("this MPI library is for the ranks of a managed xpool job; see xmpiexec -managed");
    if (fstat(RANK_SOCKET_FD, &about) < 0 || !S_ISSOCK(about.st_mode) ||
        about.st_ino != strtoull(inode, NULL, 10))
        give_up("a rank of a managed MPI job needs descriptor 3 as xpool left it, but it was "
                "closed or replaced before MPI_Init");
    fcntl(RANK_SOCKET_FD, F_SETFD, FD_CLOEXEC);
    fcntl(RANK_SOCKET_FD, F_SETFL, 0);
    channel.fd = RANK_SOCKET_FD;
}

static void *copy_of(const void *bytes, size_t size)
{
    return memcpy(xp_alloc(size), bytes, size);
}

static void read_welcome(void)
{
    struct frame in = link_read();
    const char *host_name;
    const void *past;
    size_t past_size;

    facts.rank = frame_get_range(&in, 0, INT_MAX - 1);
    facts.size = frame_get_range(&in, facts.rank + 1, INT_MAX);
    is_monitored = frame_get_int(&in);
    facts.history = frame_get_int(&in) ? &history : NULL;
    clock_offset_ns = frame_get_int(&in);
    host_name = frame_get_string(&in);
    past = frame_get_bytes(&in, &past_size);
    link_expect(in.type == RANK_WELCOME && !in.bad);
    facts.host_name = copy_of(host_name, strlen(host_name) + 1);
    if (past_size > 0) {
        facts.history = &history;
        history_relive(&history, copy_of(past, past_size), past_size);
    }
}

const struct link_facts *link_open(void)
{
    if (channel.fd != RANK_SOCKET_FD) {
        claim_socket();
        link_begin(RANK_INIT);
        read_welcome();
    }
    return &facts;
}

struct frame_buffer *link_begin_last(enum rank_frame type)
{
    static unsigned char reserve[LAST_FRAME_SIZE];

    link_open();
    fflush(NULL);
    channel.out = (struct frame_buffer){ .data = reserve, .capacity = sizeof reserve };
    return link_begin_poll(type);
}

void link_await_death(void)
{
    char ignored;
    ssize_t count;

    link_flush();
    do
        count = read(channel.fd, &ignored, 1);
    while (count > 0 || (count < 0 && errno == EINTR));
    _exit(EXIT_FAILURE);
}
