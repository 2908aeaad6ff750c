#include "simulation/models/relay.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/control.h"
#include "simulation/chance.h"
#include "simulation/excuses.h"
#include "simulation/os/socket.h"
#include "simulation/os/stand_in.h"
#include "simulation/pool.h"
#include "simulation/tally.h"
#include "wire/messages.h"

enum { CALLER_FD = 0 };

#define DIAL_PATIENCE_US (5 * SECOND)
#define HANG_UP_PAUSE_US (500 * MILLISECOND)

static bool pass_on(int to, const unsigned char *bytes, ssize_t size)
{
    for (ssize_t sent; size > 0; bytes += sent, size -= sent) {
        if ((sent = write(to, bytes, size)) < 0)
            return false;
    }
    return true;
}

static void carry(int far)
{
    struct pollfd ends[] = { { CALLER_FD, POLLIN, 0 }, { far, POLLIN, 0 } };
    unsigned char bytes[16 << 10];

    while (poll(ends, 2, -1) > 0) {
        for (int i = 0; i < 2; i++) {
            ssize_t size = ends[i].revents ? read(ends[i].fd, bytes, sizeof bytes) : -1;

            if (size == 0 || !pass_on(ends[!i].fd, bytes, size))
                return;
        }
    }
}

/* Whether an answer comes in time to something that arrives there at that time. */
static bool await_answer(struct host *host, int64_t arrival_us)
{
    int64_t span_us =
        MAX(MAX(arrival_us, host->frozen_until_us), host_arrival_us(host, self->host)) -
        world_now_us;

    process_sleep(MIN(span_us, DIAL_PATIENCE_US));
    return span_us < DIAL_PATIENCE_US;
}

/* Returns the far socket, or -1. A call that is given up may yet arrive, after a later one. */
static int put_through(struct host *host, enum role caller, enum role server)
{
    struct channel far = { .fd = -1 };

    if (!await_answer(host, host_arrival_us(self->host, host)) ||
        (far.fd = socket_connect(host, role_name(server))) < 0)
        return -1;
    if (world_is_stormy && !storm_is_gentle && pool_has_late_calls && chance_one_in(4)) {
        int64_t until_us = world_now_us + DIAL_PATIENCE_US + chance_between(0, 3 * SECOND);

        socket_hold_up(socket_of(far.fd), until_us);
        fault_lasts_until(until_us);
        TALLY("Network: a call arrived after it was given up");
    }
    frame_begin(&far.out, MSG_INTRODUCE);
    frame_put_int(&far.out, caller);
    frame_put_string(&far.out, self->host->name);
    frame_put_string(&far.out, POOL_DOMAIN);
    channel_flush(&far);
    return await_answer(host, socket_delivered_us(far.fd)) ? far.fd : -1;
}

static int serve_call(int argc UNUSED, char **argv UNUSED)
{
    struct channel near = { .fd = CALLER_FD };
    struct frame hello;
    enum role caller;
    struct host *host;
    int far;

    while (channel_next(&near, &hello, NULL) == 0) {
        if (channel_fill(&near) < 0)
            return 0;
    }
    caller = frame_get_int(&hello);
    frame_get_string(&hello);
    host = host_named(frame_get_string(&hello));
    if ((far = put_through(host, caller, frame_get_int(&hello))) < 0)
        process_sleep(HANG_UP_PAUSE_US);
    else if (!socket_has_hung_up(CALLER_FD) &&
             pass_on(far, near.in + near.in_start, (ssize_t)(near.in_end - near.in_start)))
        carry(far);
    return 0;
}

static int take_calls(int argc UNUSED, char **argv UNUSED)
{
    static const struct program call_program = { "call", .main = serve_call };

    while (poll(&(struct pollfd){ LISTEN_FD, POLLIN, 0 }, 1, -1) > 0) {
        int fd = accept4(LISTEN_FD, NULL, NULL, 0);

        descriptor_give(process_start(&call_program, self->host), CALLER_FD,
                        descriptor_find(fd, NULL));
        close(fd);
        for (struct process *ended; (ended = process_ended_child(self, -1));)
            process_reap(ended);
    }
    return 1;
}

const struct program relay_program = { "relay", .main = take_calls };
