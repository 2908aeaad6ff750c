/* notifiers.c - the descriptors that tell of a time, a signal or a child's end. */
#include <event2/event.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

#include "simulation/os/descriptor.h"
#include "simulation/os/stand_in.h"

struct notifier {
    struct description description;
    struct process *process;
    int64_t boot_us; /* a timer's */
};

static int add(const struct description_kind *kind, struct process *process)
{
    struct notifier notifier = { { kind, .never_blocks = true }, process, NEVER };

    return descriptor_add(g_memdup2(&notifier, sizeof notifier));
}

static struct process *process_behind(const struct description *description)
{
    return ((const struct notifier *)description)->process;
}

/* Timers */

static int64_t timer_expiry_us(const struct description *description)
{
    int64_t boot_us = ((const struct notifier *)description)->boot_us;

    return boot_us == NEVER ? NEVER : host_time_of(process_behind(description)->host, boot_us);
}

static ssize_t read_timer(struct description *description, void *bytes, size_t size UNUSED)
{
    ((struct notifier *)description)->boot_us = NEVER;
    memcpy(bytes, &(uint64_t){ 1 }, sizeof(uint64_t));
    return sizeof(uint64_t);
}

static const struct description_kind timer_kind = { timer_expiry_us, .read = read_timer };

STAND_IN(timerfd_create);
int stand_in_timerfd_create(clockid_t clock UNUSED, int flags UNUSED)
{
    return add(&timer_kind, self);
}

/* Its one caller gives an absolute time, for one expiry. */
STAND_IN(timerfd_settime);
int stand_in_timerfd_settime(int fd, int flags UNUSED, const struct itimerspec *when,
                             struct itimerspec *earlier UNUSED)
{
    struct notifier *timer = descriptor_find(fd, &timer_kind);

    timer->boot_us = MIN(when->it_value.tv_sec, INT32_MAX) * SECOND + when->it_value.tv_nsec / 1000;
    return 0;
}

/* Signals */

static int64_t signal_pending_us(const struct description *description)
{
    return process_behind(description)->pending_signals ? 0 : NEVER;
}

static ssize_t read_signal(struct description *description, void *bytes, size_t size UNUSED)
{
    uint64_t *pending = &process_behind(description)->pending_signals;
    struct signalfd_siginfo got = { .ssi_signo = __builtin_ctzll(*pending) + 1 };

    *pending &= *pending - 1;
    memcpy(bytes, &got, sizeof got);
    return sizeof got;
}

STAND_IN(signalfd);
int stand_in_signalfd(int fd UNUSED, const sigset_t *signals UNUSED, int flags UNUSED)
{
    static const struct description_kind kind = { signal_pending_us, .read = read_signal };

    return add(&kind, self);
}

/* Children */

static int64_t end_us(const struct description *description)
{
    return process_behind(description)->has_ended ? 0 : NEVER;
}

STAND_IN(pidfd_open);
int stand_in_pidfd_open(pid_t pid, unsigned flags UNUSED)
{
    static const struct description_kind kind = { .readable_us = end_us };

    return add(&kind, process_of(pid));
}

static int64_t childs_end_us(const struct description *description)
{
    return process_ended_child(process_behind(description), -1) ? 0 : NEVER;
}

/* libevent can take signals for only one loop. The one that is ever asked for is SIGCHLD. */
ORIGINAL(event_new);
STAND_IN(event_new);
struct event *stand_in_event_new(struct event_base *base, evutil_socket_t fd, short what,
                                 event_callback_fn callback, void *context)
{
    static const struct description_kind kind = { .readable_us = childs_end_us };

    if (what & EV_SIGNAL)
        return original_event_new(base, add(&kind, self), EV_READ | EV_PERSIST, callback, context);
    return original_event_new(base, fd, what, callback, context);
}
