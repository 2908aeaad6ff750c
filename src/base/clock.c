#include "base/clock.h"

#include <sys/timerfd.h>
#include <time.h>

static int64_t read_us(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t xp_wall_ms(void)
{
    return read_us(CLOCK_REALTIME) / 1000;
}

int64_t xp_boot_ms(void)
{
    return xp_boot_us() / 1000;
}

int64_t xp_boot_us(void)
{
    return read_us(CLOCK_BOOTTIME);
}

struct timeval xp_timeval(int64_t delay_ms)
{
    if (delay_ms < 0)
        delay_ms = 0;
    return (struct timeval){ .tv_sec = delay_ms / 1000, .tv_usec = delay_ms % 1000 * 1000 };
}

void xp_set_alarm(int fd, int64_t at_ms)
{
    struct itimerspec when = { .it_value.tv_nsec = 1 }; /* zero would disarm it */

    if (at_ms > 0)
        when.it_value = (struct timespec){ at_ms / 1000, at_ms % 1000 * 1000000 };
    timerfd_settime(fd, TFD_TIMER_ABSTIME, &when, NULL);
}

int64_t xp_timeval_us(struct timeval time)
{
    return (int64_t)time.tv_sec * 1000000 + time.tv_usec;
}
