#include "mpiexec/inlet.h"

#include <event2/bufferevent.h>
#include <fcntl.h>
#include <unistd.h>

#include "mpiexec/streams.h"

struct inlet {
    struct bufferevent *pipe;
};

static void ask(struct bufferevent *pipe XP_UNUSED, void *context)
{
    const struct rank *rank = context;

    machine_send(rank->machine, machine_draft(rank->machine, POST_WANT_INPUT, rank->number));
}

static void shut(struct rank *rank)
{
    bufferevent_free(rank->inlet->pipe);
    g_clear_pointer(&rank->inlet, g_free);
}

static void on_refused(struct bufferevent *pipe XP_UNUSED, short what XP_UNUSED, void *rank)
{
    shut(rank);
}

int inlet_open(struct rank *rank)
{
    int ends[2];

    if (!streams_feed(&rank->machine->uplink.blueprint, rank->number))
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    rank->inlet = g_new(struct inlet, 1);
    rank->inlet->pipe = tree_link_local_stream(rank->machine->manager.loop, ends[1]);
    bufferevent_setcb(rank->inlet->pipe, NULL, ask, on_refused, rank);
    ask(NULL, rank);
    return ends[0];
}

void inlet_feed(struct rank *rank, const void *bytes, size_t size)
{
    if (rank->inlet && size > 0)
        bufferevent_write(rank->inlet->pipe, bytes, size);
    else if (rank->inlet)
        shut(rank);
}
