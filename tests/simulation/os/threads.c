/* threads.c - wire/workers.h without threads: the work is done on the loop, a while later. */
#include <event2/event.h>

#include "simulation/chance.h"
#include "simulation/os/stand_in.h"
#include "wire/workers.h"

struct workers {
    struct loop *loop;
    GQueue errands;
};

struct errand {
    loop_fn *work;
    loop_fn *done;
    void *context;
};

STAND_IN(workers_new);
struct workers *stand_in_workers_new(struct loop *loop, int max_threads UNUSED)
{
    return g_memdup2(&(struct workers){ .loop = loop }, sizeof(struct workers));
}

static void run_oldest(evutil_socket_t fd UNUSED, short what UNUSED, void *workers)
{
    g_autofree struct errand *errand = g_queue_pop_head(&((struct workers *)workers)->errands);

    errand->work(errand->context);
    errand->done(errand->context);
}

STAND_IN(workers_run);
void stand_in_workers_run(struct workers *workers, loop_fn *work, loop_fn *done, void *context)
{
    struct timeval delay = { .tv_usec = chance_one_in(30) ? chance_scaled(1000, 300000)
                                                          : chance_between(0, 2000) };

    g_queue_push_tail(&workers->errands,
                      g_memdup2(&(struct errand){ work, done, context }, sizeof(struct errand)));
    event_base_once(loop_base(workers->loop), -1, EV_TIMEOUT, run_oldest, workers, &delay);
}
