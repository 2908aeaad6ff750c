#include "base/waker.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { BETWEEN_RINGS_MS = 300 };

/* A repeating timer would not do: the kernel does not set one again whose signal is ignored. */
void waker_set(struct waker *waker, int64_t delay_ms)
{
    struct sigevent ring = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT };

    while (waker->count < WAKER_RINGS &&
           timer_create(CLOCK_BOOTTIME, &ring, &waker->timers[waker->count]) == 0)
        waker->count++;
    for (int i = 0; i < waker->count; i++, delay_ms += BETWEEN_RINGS_MS) {
        struct itimerspec when = { .it_value = { delay_ms / 1000, delay_ms % 1000 * 1000000 } };

        timer_settime(waker->timers[i], 0, &when, NULL);
    }
}

void waker_stop(struct waker *waker)
{
    while (waker->count > 0)
        timer_delete(waker->timers[--waker->count]);
}

/* Whichever end of the pipe the kernel closes first signals the owner of the other. */
void waker_ring_at_death(struct knell *knell, pid_t sleeper)
{
    knell->is_open = knell->is_open || pipe2(knell->ends, O_CLOEXEC) == 0;
    for (int i = 0; knell->is_open && i < 2; i++) {
        fcntl(knell->ends[i], F_SETOWN, sleeper);
        fcntl(knell->ends[i], F_SETSIG, SIGCONT);
        fcntl(knell->ends[i], F_SETFL, O_ASYNC);
    }
}
