/* safeguards.c - what the programs do against stops, orphans, hung folders and a lack of
 * descriptors. */
#include "agent/nursery.h"
#include "base/descriptors.h"
#include "base/process.h"
#include "base/tethers.h"
#include "base/waker.h"
#include "simulation/os/process.h"
#include "simulation/os/stand_in.h"
#include "transfer/leftovers.h"
#include "wire/workers.h"

STAND_IN(waker_set);
void stand_in_waker_set(struct waker *waker UNUSED, int64_t delay_ms)
{
    self->first_ring_us = host_boot_us(self->host) + delay_ms * MILLISECOND;
}

STAND_IN(waker_ring_at_death);
void stand_in_waker_ring_at_death(struct knell *knell UNUSED, pid_t sleeper UNUSED)
{
}

/* The model of the supervisor is always there to kill a dead launcher's orphans. */
STAND_IN(process_mark_pool);
void stand_in_process_mark_pool(const char *pool_dir UNUSED)
{
}

STAND_IN(process_kill_pools);
void stand_in_process_kill_pools(const char *pool_dir UNUSED)
{
}

STAND_IN(tether_tie);
struct tether *stand_in_tether_tie(struct tethers *tethers UNUSED, pid_t group UNUSED)
{
    return NULL;
}

STAND_IN(process_kill_session);
void stand_in_process_kill_session(pid_t session)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();

    for (guint i = 0; i < processes->len; i++) {
        if (((struct process *)processes->pdata[i])->session == session)
            g_ptr_array_add(members, processes->pdata[i]);
    }
    for (guint i = 0; i < members->len; i++)
        process_signal(members->pdata[i], SIGKILL);
}

STAND_IN(leftovers_clear);
void stand_in_leftovers_clear(const GPtrArray *notes UNUSED)
{
}

STAND_IN(nursery_new);
struct nursery *stand_in_nursery_new(void)
{
    return NULL;
}

STAND_IN(nursery_run);
void stand_in_nursery_run(struct nursery *nursery UNUSED, loop_fn *start, void *context)
{
    start(context);
}

STAND_IN(workers_set_limit);
void stand_in_workers_set_limit(struct workers *workers UNUSED, int max_threads UNUSED)
{
}

STAND_IN(descriptors_share);
int stand_in_descriptors_share(int one_in UNUSED, int most)
{
    return most;
}

STAND_IN(descriptors_are_short);
bool stand_in_descriptors_are_short(void)
{
    return false;
}
