#include "mpiexec/managed/keeper.h"

#include <errno.h>

#include "base/clock.h"
#include "base/launch.h"
#include "transfer/files.h"
#include "transfer/ledger.h"
#include "transfer/names.h"
#include "transfer/packer.h"
#include "transfer/protocol.h"
#include "wire/workers.h"

enum {
    MOST_CRATES = 4, /* on their way */
    /* While ranks run, it rests between rounds, so that scanning, and sending files that keep
     * growing, take a tenth of the time at most. */
    REST_FACTOR = 9,
    LEAST_REST_MS = 50,
    BYTES_PER_MS = 100 * 1000,
};

struct batch {
    GQueue finished; /* tenants, as is the next */
    GQueue dead;
};

struct keeper {
    struct machine *machine;
    keeper_release_fn *release;
    void *context;
    struct workers *worker;
    struct packer *packer; /* NULL until the plan has come */
    struct batch waiting;  /* for the next round */
    struct batch current;
    bool has_failed;
    int crates;        /* on their way */
    int64_t rested_ms; /* when the next round may begin */
    int64_t idle_ms;   /* the same, if the host stays idle; 0 unless it is */
    int64_t last_scan_ms;

    /* While it is busy, these and the packer are the thread's. */
    bool is_busy;
    bool takes_open;
    int64_t scan_ms;
    struct frame_buffer crate;
    struct mishap mishap;
};

static bool is_empty(const struct batch *batch)
{
    return batch->finished.length + batch->dead.length == 0;
}

static void let_go(struct keeper *keeper, struct batch *batch, bool is_saved)
{
    for (struct tenant *tenant; (tenant = g_queue_pop_head(&batch->finished));)
        keeper->release(tenant, is_saved, keeper->context);
    for (struct tenant *tenant; (tenant = g_queue_pop_head(&batch->dead));)
        keeper->release(tenant, true, keeper->context);
}

static void fail(struct keeper *keeper, const struct mishap *mishap)
{
    errno = mishap->code;
    machine_send(keeper->machine, post_failure(keeper->machine->manager.member,
                                               OBSTACLE_SENDING_OUTPUT, &mishap->error));
    keeper->has_failed = true;
}

static void append_to_ledger(struct keeper *keeper, const GString *lines)
{
    struct mishap mishap;

    if (ledger_append(keeper->machine->manager.scratch, lines, &mishap) < 0)
        fail(keeper, &mishap);
}

/* On the thread */

static void scan(void *context)
{
    struct keeper *keeper = context;
    int64_t began_ms = xp_boot_ms();

    packer_scan(keeper->packer, keeper->takes_open, &keeper->mishap);
    keeper->scan_ms = xp_boot_ms() - began_ms;
}

static void pack(void *context)
{
    struct keeper *keeper = context;

    keeper->crate = post_draft(TO_GLOBAL, keeper->machine->manager.member, POST_CRATE);
    packer_pack(keeper->packer, &keeper->crate, &keeper->mishap);
}

/* Rounds */

static void on_done(void *context)
{
    struct keeper *keeper = context;

    keeper->is_busy = false;
    if (keeper->mishap.kind) {
        fail(keeper, &keeper->mishap);
    } else if (keeper->crate.size > 0) {
        keeper->crates++;
        tree_link_send(keeper->machine->uplink.link, &keeper->crate);
    }
    loop_stir(keeper->machine->manager.loop);
}

static void run(struct keeper *keeper, loop_fn *work)
{
    keeper->is_busy = true;
    workers_run(keeper->worker, work, on_done, keeper);
}

/* A file that is open may be that of a dead rank's child, which is dying too. */
static void begin_round(struct keeper *keeper)
{
    int64_t due_ms = keeper->idle_ms ? MIN(keeper->idle_ms, keeper->rested_ms) : keeper->rested_ms;

    if (keeper->waiting.dead.length == 0 && xp_boot_ms() < due_ms) {
        task_by(keeper->machine->wake, due_ms);
        return;
    }
    keeper->current = keeper->waiting;
    keeper->waiting = (struct batch){ 0 };
    keeper->takes_open = keeper->idle_ms || keeper->current.dead.length > 0;
    run(keeper, scan);
}

static void end_round(struct keeper *keeper)
{
    int64_t wasted_ms = keeper->scan_ms + packer_repeated_bytes(keeper->packer) / BYTES_PER_MS;
    struct mishap mishap;

    if (packer_settle(keeper->packer, &mishap) < 0)
        fail(keeper, &mishap);
    let_go(keeper, &keeper->current, true);
    keeper->last_scan_ms = keeper->scan_ms;
    keeper->rested_ms = xp_boot_ms() + MAX(REST_FACTOR * wasted_ms, LEAST_REST_MS);
}

static void go_on_with_round(struct keeper *keeper)
{
    if (!packer_has_more(keeper->packer)) {
        if (keeper->crates == 0)
            end_round(keeper);
    } else if (keeper->crates < MOST_CRATES && tree_link_has_room(keeper->machine->uplink.link)) {
        run(keeper, pack);
    }
}

/* No rank will finish here any more. If the job goes on, what the others left must stay here. */
static void write_off(struct keeper *keeper)
{
    g_autoptr(GString) lines = g_string_new(NULL);

    if (!keeper->machine->is_ending)
        ledger_enter_rest(lines);
    append_to_ledger(keeper, lines);
    let_go(keeper, &keeper->waiting, true);
}

void keeper_advance(struct keeper *keeper, bool is_idle)
{
    const struct machine *machine = keeper->machine;

    if (!is_idle)
        keeper->idle_ms = 0;
    else if (!keeper->idle_ms) /* a mere gap between two ranks is no reason to hurry */
        keeper->idle_ms = xp_boot_ms() + keeper->last_scan_ms / 2;
    if (!keeper->has_failed && !keeper->is_busy && !is_empty(&keeper->current))
        go_on_with_round(keeper);
    if (keeper->has_failed || machine->exit_code >= 0) {
        let_go(keeper, &keeper->current, false);
        let_go(keeper, &keeper->waiting, false);
    }
    if (!is_empty(&keeper->current) || is_empty(&keeper->waiting))
        return;
    if (machine->is_signalled && keeper->waiting.finished.length == 0)
        write_off(keeper);
    else if (keeper->packer)
        begin_round(keeper);
}

void keeper_hold(struct keeper *keeper, struct tenant *tenant, bool has_finished)
{
    g_queue_push_tail(has_finished ? &keeper->waiting.finished : &keeper->waiting.dead, tenant);
}

/* The depot */

static void on_made(struct keeper *keeper, struct frame *in)
{
    g_autoptr(GString) lines = g_string_new(NULL);

    while (in->at < in->end && !in->bad)
        ledger_enter_made(lines, (int)frame_get_range(in, 0, INT32_MAX));
    append_to_ledger(keeper, lines);
}

int keeper_take_post(struct keeper *keeper, struct post *post)
{
    struct frame *in = &post->fields;

    if (!keeper)
        return 0;
    if (post->kind == POST_PLAN && !keeper->packer) {
        keeper->packer = packer_new(plan_get(in), keeper->machine->manager.scratch);
    } else if (post->kind == POST_UNPACKED && keeper->crates > 0) {
        keeper->crates--;
        keeper->has_failed |= !frame_get_int(in);
    } else if (post->kind == POST_MADE) {
        on_made(keeper, in);
    } else {
        return -1;
    }
    return in->bad ? -1 : 0;
}

struct keeper *keeper_new(struct machine *machine, keeper_release_fn *release, void *context)
{
    g_autofree char *path = name_join(machine->manager.scratch, SCRATCH_MACHINE_AD);
    g_autofree char *slot = files_read(path, TALK_LARGEST_SLOT_AD);
    struct frame_buffer draft = post_draft(TO_GLOBAL, machine->manager.member, POST_SANDBOX);

    frame_put_string(&draft, slot);
    machine_send(machine, draft);
    return g_memdup2(&(struct keeper){ machine, release, context,
                                       .worker = workers_new(machine->manager.loop, 1) },
                     sizeof(struct keeper));
}
