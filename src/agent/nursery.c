#include "agent/nursery.h"

#include <glib.h>
#include <limits.h>
#include <unistd.h>

struct nursery {
    GAsyncQueue *orders;
    GAsyncQueue *answers;
};

struct order {
    loop_fn *start;
    void *context;
};

static void *serve(void *context)
{
    const struct nursery *nursery = context;

    for (;;) {
        struct order *order = g_async_queue_pop(nursery->orders);

        order->start(order->context);
        g_async_queue_push(nursery->answers, order);
    }
    return NULL;
}

void nursery_run(struct nursery *nursery, loop_fn *start, void *context)
{
    g_async_queue_push(nursery->orders, &(struct order){ start, context });
    g_async_queue_pop(nursery->answers);
}

/* Before Linux 5.9 this fails, and the thread is like any other. */
static void part_with_files(void *context G_GNUC_UNUSED)
{
    close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_UNSHARE);
}

struct nursery *nursery_new(void)
{
    struct nursery *nursery = g_new(struct nursery, 1);

    *nursery = (struct nursery){ g_async_queue_new(), g_async_queue_new() };
    g_thread_unref(g_thread_new("nursery", serve, nursery));
    nursery_run(nursery, part_with_files, NULL);
    return nursery;
}
