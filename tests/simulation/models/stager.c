#include "simulation/models/stager.h"

#include <errno.h>
#include <poll.h>

#include "base/channel.h"
#include "job/job_state.h"
#include "simulation/chance.h"
#include "simulation/excuses.h"
#include "simulation/ledger.h"
#include "simulation/os/process.h"
#include "simulation/os/stand_in.h"
#include "simulation/tally.h"
#include "transfer/stage.h"
#include "wire/local_socket.h"

struct transfer {
    struct stage_order order; /* without its strings */
    struct host *submit_host;
    int64_t due_us;
};

static void call_off(GArray *transfers, int64_t token)
{
    for (guint i = transfers->len; i-- > 0;) {
        if (g_array_index(transfers, struct transfer, i).order.token == token)
            g_array_remove_index(transfers, i);
    }
}

static void take_order(GArray *transfers, struct frame *in)
{
    struct transfer transfer = { .due_us = world_now_us + chance_scaled(200, 30 * MILLISECOND) };

    if (in->type == MSG_UNSTAGE) {
        call_off(transfers, frame_get_int(in));
        return;
    }
    transfer.order = stage_order_get(in);
    transfer.submit_host = host_named(transfer.order.schedd);
    if (chance_one_in(40))
        transfer.due_us += chance_scaled(100 * MILLISECOND, 15 * SECOND);
    call_off(transfers, transfer.order.token);
    if (transfer.order.step != STAGE_FOLLOW)
        g_array_append_val(transfers, transfer);
}

static bool is_in_reach(const struct host *host)
{
    return host->is_up && host->frozen_until_us <= world_now_us &&
           MAX(host_arrival_us(self->host, host), host_arrival_us(host, self->host)) <
               world_now_us + SECOND;
}

/* The submit side vouches for the job's current attempt. */
static struct stage_result result_of(const struct transfer *transfer)
{
    const struct stage_order *order = &transfer->order;
    const struct job *job = ledger_job(transfer->submit_host, order->run.job);
    struct stage_result result = { order->token, order->step, .reason = "" };

    if (job->attempt != order->run.attempt || !job_state_has_attempt(job->state) ||
        job->state == JOB_REMOVING) {
        result.verdict = STAGE_DISOWNED;
        TALLY("Sandbox: a transfer was disowned");
    } else if (world_is_stormy && chance_one_in(100)) {
        result = (struct stage_result){ order->token, order->step, STAGE_FAILED, EIO,
                                        .reason = "it broke" };
        excuse_losses_until(world_now_us);
        TALLY("Sandbox: a transfer failed");
    } else if (order->lane) {
        TALLY("Sandbox: files moved beside another job");
    } else {
        TALLY("Sandbox: files moved in the job's turn");
    }
    return result;
}

/* Returns how long to wait, as poll() takes it. */
static int answer_due(GArray *transfers, struct frame_buffer *out)
{
    int64_t next_us = NEVER;

    for (guint i = 0; i < transfers->len;) {
        struct transfer *transfer = &g_array_index(transfers, struct transfer, i);
        struct stage_result result;

        if (transfer->due_us <= world_now_us && !is_in_reach(transfer->submit_host))
            transfer->due_us = world_now_us + SECOND;
        if (transfer->due_us > world_now_us) {
            next_us = MIN(next_us, transfer->due_us);
            i++;
            continue;
        }
        result = result_of(transfer);
        frame_begin(out, MSG_STAGED);
        stage_result_put(out, &result);
        g_array_remove_index(transfers, i);
    }
    return next_us == NEVER ? -1 : (int)((next_us - world_now_us) / MILLISECOND + 1);
}

static int serve(int argc UNUSED, char **argv UNUSED)
{
    struct channel startd = { .fd = local_socket_connect(NULL, ROLE_STARTD, 0, NULL) };
    g_autoptr(GArray) transfers = g_array_new(FALSE, FALSE, sizeof(struct transfer));
    struct frame in;

    frame_begin(&startd.out, MSG_HELLO);
    local_socket_put_hello(&startd.out, ROLE_AGENT);
    for (;;) {
        int wait_ms = answer_due(transfers, &startd.out);

        if (channel_flush(&startd) < 0 ||
            (poll(&(struct pollfd){ startd.fd, POLLIN, 0 }, 1, wait_ms) > 0 &&
             channel_fill(&startd) < 0))
            return 0;
        while (channel_next(&startd, &in, NULL) > 0)
            take_order(transfers, &in);
    }
}

const struct program stager_program = { "stager", .main = serve };
