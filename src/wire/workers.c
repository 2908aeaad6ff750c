#include "wire/workers.h"

#include <glib.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/error.h"

enum { HIRING_PAUSE_MS = 100 };

struct workers {
    GThreadPool *threads;
    GAsyncQueue *finished;
    int bell_fd;
    struct event *bell;
    struct event *hire_again; /* not a task, since a paused loop may be waiting for the work */
};

struct errand {
    loop_fn *work;
    loop_fn *done;
    void *context;
};

static void on_thread(void *data, void *context)
{
    struct errand *errand = data;
    struct workers *workers = context;

    errand->work(errand->context);
    g_async_queue_push(workers->finished, errand);
    eventfd_write(workers->bell_fd, 1);
}

static void on_bell(evutil_socket_t fd, short what XP_UNUSED, void *context)
{
    struct workers *workers = context;
    struct errand *errand;
    eventfd_t count;

    eventfd_read(fd, &count);
    while ((errand = g_async_queue_try_pop(workers->finished))) {
        errand->done(errand->context);
        g_free(errand);
    }
}

/* At a limit on processes GLib leaves the work queued, and does not try again by itself. */
static void hire_later(struct workers *workers)
{
    struct timeval pause = xp_timeval(HIRING_PAUSE_MS);

    if (!evtimer_pending(workers->hire_again, NULL))
        evtimer_add(workers->hire_again, &pause);
}

static void on_pause_over(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct workers *workers = context;

    workers_set_limit(workers, g_thread_pool_get_max_threads(workers->threads));
}

struct workers *workers_new(struct loop *loop, int max_threads)
{
    struct workers *workers = g_new(struct workers, 1);

    workers->bell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (workers->bell_fd < 0)
        g_error("cannot make an eventfd");
    workers->finished = g_async_queue_new();
    workers->threads = g_thread_pool_new(on_thread, workers, max_threads, max_threads == 1, NULL);
    workers->hire_again = evtimer_new(loop_base(loop), on_pause_over, workers);
    workers->bell =
        event_new(loop_base(loop), workers->bell_fd, EV_READ | EV_PERSIST, on_bell, workers);
    event_add(workers->bell, NULL);
    return workers;
}

void workers_set_limit(struct workers *workers, int max_threads)
{
    if (!g_thread_pool_set_max_threads(workers->threads, max_threads, NULL))
        hire_later(workers);
}

void workers_run(struct workers *workers, loop_fn *work, loop_fn *done, void *context)
{
    struct errand errand = { work, done, context };

    if (!g_thread_pool_push(workers->threads, g_memdup2(&errand, sizeof errand), NULL))
        hire_later(workers);
}
