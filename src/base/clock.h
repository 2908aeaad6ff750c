/* clock.h - the two clocks. Decision code is handed their readings and never calls these. */
#ifndef XP_BASE_CLOCK_H
#define XP_BASE_CLOCK_H

#include <stdint.h>
#include <sys/time.h>

/* Since the epoch: for what people read. It may jump. */
int64_t xp_wall_ms(void);
/* Since boot, time asleep included: for leases and durations. The same in all of a host's
 * processes. */
int64_t xp_boot_ms(void);
int64_t xp_boot_us(void);
/* Sets a timerfd of CLOCK_BOOTTIME to go off at this boot time, or at once if that has passed. */
void xp_set_alarm(int fd, int64_t at_ms);
/* A delay for libevent; a negative one is none. */
struct timeval xp_timeval(int64_t delay_ms);
int64_t xp_timeval_us(struct timeval time);

#endif
