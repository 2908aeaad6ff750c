#include "simulation/moments.h"

#include "simulation/chance.h"
#include "simulation/os/process.h"

struct waiter {
    struct process *process;
    enum moment_kind kind;
    int to_come;
    struct moment moment; /* the latest */
};

static GQueue waiters;

void moment_occurs(enum moment_kind kind, struct job *job, struct host *host)
{
    for (const GList *each = waiters.head; each; each = each->next) {
        struct waiter *waiter = each->data;

        if (waiter->kind != kind || waiter->to_come == 0)
            continue;
        waiter->moment = (struct moment){ job, host };
        if (--waiter->to_come == 0)
            process_wake(waiter->process, world_now_us);
    }
}

struct moment moment_await(int64_t patience_us)
{
    struct waiter waiter = { self, .kind = chance_below(MOMENT_KINDS) };
    int64_t until_us = world_now_us + patience_us;

    waiter.to_come = (int)chance_scaled(1, 8);
    g_queue_push_tail(&waiters, &waiter);
    while (waiter.to_come > 0 && world_now_us < until_us)
        process_wait(until_us);
    g_queue_remove(&waiters, &waiter);
    if (chance_one_in(2))
        process_sleep(chance_scaled(50, 30 * MILLISECOND));
    return waiter.moment;
}
