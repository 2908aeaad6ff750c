#include "mpiexec/outlets.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <unistd.h>

#include "mpiexec/streams.h"

enum {
    WINDOW = 256 << 10,
    PIECE_SIZE = 64 << 10,
    LONGEST_LINE = 1 << 20,
    MOST_DRAINED_PIECES = 64, /* more than a pipe or terminal holds; a rank's child may write on */
};

struct outlets {
    struct machine *machine;
    int64_t unwritten;
    GQueue paused;
};

struct outlet {
    struct rank *rank;
    int stream;
    struct event *readable; /* NULL after its end */
    GString *text;          /* since the last end of a line */
};

static struct outlets *outlets_of(const struct outlet *outlet)
{
    return outlet->rank->machine->outlets;
}

static void send_text(struct outlet *outlet, size_t size)
{
    struct machine *machine = outlet->rank->machine;
    struct frame_buffer draft;

    if (size == 0)
        return;
    draft = machine_draft(machine, POST_OUTPUT, outlet->rank->number);
    frame_put_int(&draft, outlet->stream);
    frame_put_bytes(&draft, outlet->text->str, size);
    machine_send(machine, draft);
    machine->outlets->unwritten += (int64_t)size;
    g_string_erase(outlet->text, 0, (gssize)size);
}

static void shut(struct outlet *outlet)
{
    int fd;

    if (!outlet || !outlet->readable)
        return;
    fd = event_get_fd(outlet->readable);
    send_text(outlet, outlet->text->len);
    event_free(g_steal_pointer(&outlet->readable));
    close(fd);
}

/* False if there was nothing. A terminal's end shows as an error. */
static bool read_piece(struct outlet *outlet)
{
    static char piece[PIECE_SIZE];
    ssize_t size = read(event_get_fd(outlet->readable), piece, sizeof piece);
    const char *newline = size > 0 ? memrchr(piece, '\n', size) : NULL;
    size_t whole = newline ? outlet->text->len + (newline + 1 - piece) : 0;

    if (size <= 0) {
        if (size == 0 || errno != EAGAIN)
            shut(outlet);
        return false;
    }
    g_string_append_len(outlet->text, piece, size);
    send_text(outlet, !whole && outlet->text->len > LONGEST_LINE ? outlet->text->len : whole);
    return true;
}

static void on_readable(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct outlet *outlet = context;
    struct outlets *outlets = outlets_of(outlet);

    if (outlets->unwritten < WINDOW) {
        read_piece(outlet);
        return;
    }
    event_del(outlet->readable);
    g_queue_push_tail(&outlets->paused, outlet);
}

void outlets_credit(struct outlets *outlets, int64_t size)
{
    struct outlet *outlet;

    outlets->unwritten -= size;
    while (outlets->unwritten < WINDOW && (outlet = g_queue_pop_head(&outlets->paused))) {
        if (outlet->readable) {
            event_add(outlet->readable, NULL);
            read_piece(outlet);
        }
    }
}

void outlets_drain(struct rank *rank)
{
    for (int stream = 0; stream < 2; stream++) {
        struct outlet *outlet = rank->outlets[stream];

        for (int left = MOST_DRAINED_PIECES;
             left > 0 && outlet && outlet->readable && read_piece(outlet);)
            left--;
    }
}

void outlets_close(struct outlets *outlets)
{
    const struct machine *machine = outlets->machine;

    for (int i = 0; i < machine->rank_count; i++) {
        outlets_drain(&machine->ranks[i]);
        shut(machine->ranks[i].outlets[0]);
        shut(machine->ranks[i].outlets[1]);
    }
}

/* On a terminal a program prints each line at once, as somebody who is watching expects. */
static int open_terminal(int ends[2])
{
    struct termios raw = { 0 };

    cfmakeraw(&raw);
    cfsetspeed(&raw, B38400);
    return openpty(&ends[0], &ends[1], NULL, &raw, NULL);
}

int outlet_open(struct rank *rank, int stream)
{
    const struct machine *machine = rank->machine;
    bool is_watched = stream == 0 && streams_are_lent(&machine->uplink.blueprint);
    struct outlet *outlet;
    int ends[2];

    if ((!is_watched || open_terminal(ends) < 0) && pipe(ends) < 0)
        return -1;
    evutil_make_socket_nonblocking(ends[0]);
    rank->outlets[stream] = outlet = g_new(struct outlet, 1);
    *outlet = (struct outlet){ rank, stream,
                               manager_watch(machine->manager.loop, ends[0], on_readable, outlet),
                               g_string_new(NULL) };
    return ends[1];
}

struct outlets *outlets_new(struct machine *machine)
{
    return g_memdup2(&(struct outlets){ .machine = machine }, sizeof(struct outlets));
}
