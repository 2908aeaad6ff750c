#include "mpiexec/managed/resident.h"

#include <stdlib.h>
#include <sys/ioctl.h>

#include "mpiexec/inlet.h"
#include "mpiexec/outlets.h"

enum { SMALL_BUFFER = 32 << 10 };

void resident_hang_up(struct resident *resident)
{
    g_queue_remove(&resident->hall->held, resident);
    g_clear_pointer(&resident->readable, event_free);
    g_clear_pointer(&resident->writable, event_free);
    channel_close(&resident->channel);
}

/* If the rank is gone, what it said last is still to be read. */
void resident_write_on(struct resident *resident)
{
    struct channel *channel = &resident->channel;
    bool has_more = true;
    int rc = 1;

    while (resident->writable && has_more && rc > 0) {
        has_more = tenant_speak(resident->tenant, &channel->out);
        rc = channel_flush(channel);
    }
    if (rc == 0)
        event_add(resident->writable, NULL);
    else if (channel->out.capacity > SMALL_BUFFER)
        frame_buffer_clear(&channel->out);
}

static void on_writable(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *resident)
{
    resident_write_on(resident);
}

/* Returns how many bytes it read. A blocked rank keeps no large buffer. */
static size_t read_some(struct resident *resident)
{
    struct channel *channel = &resident->channel;
    size_t had = channel->in_end - channel->in_start;
    bool is_open = channel_fill(channel) == 0;
    size_t got = channel->in_end - channel->in_start - had;
    struct frame frame;

    for (int rc; is_open && (rc = channel_next(channel, &frame, NULL)) != 0;) {
        frame.bad = rc < 0;
        is_open = floor_take_frame(resident->hall->floor, resident->tenant, &frame);
    }
    if (!is_open) {
        resident_hang_up(resident);
    } else if (resident->tenant->state == TENANT_BLOCKED && channel->in_capacity > SMALL_BUFFER &&
               channel->in_start == channel->in_end) {
        free(channel->in);
        *channel = (struct channel){ channel->fd, .out = channel->out };
    }
    loop_stir(resident->rank.machine->manager.loop);
    return got;
}

static void on_readable(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct resident *resident = context;

    if (tree_link_has_room(resident->rank.machine->uplink.link)) {
        read_some(resident);
        return;
    }
    event_del(resident->readable);
    g_queue_push_tail(&resident->hall->held, resident);
}

void resident_catch_up(struct resident *resident)
{
    int waiting = 0;

    if (resident->readable)
        ioctl(resident->channel.fd, FIONREAD, &waiting);
    for (size_t got = 1; resident->readable && waiting > 0 && got > 0; waiting -= (int)got)
        got = read_some(resident);
}

void resident_welcome(struct resident *resident, const struct floor_terms *terms,
                      struct frame memory)
{
    struct frame_buffer *out = &resident->channel.out;

    frame_begin(out, RANK_WELCOME);
    frame_put_int(out, resident->rank.number);
    frame_put_int(out, terms->ranks);
    frame_put_int(out, terms->job.monitor >= MONITOR_RANKS);
    frame_put_int(out, floor_logs(resident->hall->floor));
    frame_put_int(out, resident->rank.machine->manager.clock_offset_us * 1000);
    frame_put_string(out, g_get_host_name());
    frame_put_bytes(out, memory.at, fields_size(&memory));
    resident_write_on(resident);
}

struct resident *resident_new(struct machine *machine, struct hall *hall, struct tenant *tenant,
                              int fd)
{
    struct loop *loop = machine->manager.loop;
    struct resident *resident = g_new(struct resident, 1);

    evutil_make_socket_nonblocking(fd);
    *resident = (struct resident){
        .rank = { machine, .number = tenant->rank },
        .hall = hall,
        .tenant = tenant,
        .channel.fd = fd,
        .readable = manager_watch(loop, fd, on_readable, resident),
        .writable = event_new(loop_base(loop), fd, EV_WRITE, on_writable, resident),
    };
    return resident;
}

void resident_free(struct resident *resident, bool sends_broken_line)
{
    resident_hang_up(resident);
    inlet_shut(&resident->rank);
    outlets_finish(&resident->rank, sends_broken_line, resident->has_finished);
    g_free(resident);
}

void hall_read_held(struct hall *hall)
{
    for (struct resident *held; (held = g_queue_peek_head(&hall->held)) &&
                                tree_link_has_room(held->rank.machine->uplink.link);) {
        g_queue_pop_head(&hall->held);
        event_add(held->readable, NULL);
        read_some(held);
    }
}
