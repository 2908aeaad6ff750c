/* waker.h - has the kernel continue a process that was stopped, since others count on it to end
 * jobs in time. One that is running does not notice. */
#ifndef XP_BASE_WAKER_H
#define XP_BASE_WAKER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

/* It rings again, since the process may be stopped anew before it has done anything. */
enum { WAKER_RINGS = 3 };

/* Starts zeroed, and lasts as long as the process. */
struct waker {
    timer_t timers[WAKER_RINGS];
    int count;
};

/* Continues this process after that delay, in place of any earlier order. */
void waker_set(struct waker *waker, int64_t delay_ms);
/* For a process that is about to exit. A leak checker then stops it, and would wait for ever if a
 * ring undid that. */
void waker_stop(struct waker *waker);

/* Starts zeroed, and lasts as long as the process. */
struct knell {
    int ends[2];
    bool is_open;
};

/* Continues that process, in place of any earlier one, when this one ends, however it does. */
void waker_ring_at_death(struct knell *knell, pid_t sleeper);

#endif
