#include "mpiexec/inlet.h"

#include <event2/bufferevent.h>
#include <fcntl.h>
#include <unistd.h>

#include "mpiexec/streams.h"

struct inlet {
    struct bufferevent *pipe;
    int64_t offset;
    bool has_asked;
};

static void ask(struct bufferevent *pipe XP_UNUSED, void *context)
{
    const struct rank *rank = context;
    struct frame_buffer draft = machine_draft(rank->machine, POST_WANT_INPUT, rank->number);

    frame_put_int(&draft, rank->inlet->offset);
    machine_send(rank->machine, draft);
    rank->inlet->has_asked = true;
}

void inlet_shut(struct rank *rank)
{
    if (rank->inlet)
        bufferevent_free(rank->inlet->pipe);
    g_clear_pointer(&rank->inlet, g_free);
}

static void on_refused(struct bufferevent *pipe XP_UNUSED, short what XP_UNUSED, void *rank)
{
    inlet_shut(rank);
}

int inlet_open(struct rank *rank)
{
    int ends[2];

    if (!streams_feed(&rank->machine->uplink.blueprint, rank->number))
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    rank->inlet = g_new0(struct inlet, 1);
    rank->inlet->pipe = tree_link_local_stream(rank->machine->manager.loop, ends[1]);
    bufferevent_setcb(rank->inlet->pipe, NULL, ask, on_refused, rank);
    ask(NULL, rank);
    return ends[0];
}

void inlet_feed(struct rank *rank, int64_t offset, const void *bytes, size_t size)
{
    struct inlet *inlet = rank->inlet;

    if (!inlet || !inlet->has_asked || offset != inlet->offset)
        return;
    inlet->has_asked = false;
    inlet->offset += (int64_t)size;
    if (size > 0)
        bufferevent_write(inlet->pipe, bytes, size);
    else
        inlet_shut(rank);
}
