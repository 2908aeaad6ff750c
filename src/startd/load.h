/* load.h - tells the pool's part of the load average from the rest. No I/O, no clock.
 *
 * The kernel shares the processors among all that want them, so the pool's part of the load is
 * taken to be its part of the processor time, over the same minute. */
#ifndef XP_STARTD_LOAD_H
#define XP_STARTD_LOAD_H

#include <stdint.h>

struct load_reading {
    int64_t at_ms;
    int64_t host_cpu_us; /* all that has been used so far */
    int64_t pool_cpu_us; /* by the jobs, the agents and the daemons */
};

/* Starts zeroed. */
struct load {
    struct load_reading last;
    double recent_host_us;
    double recent_pool_us;
};

void load_add(struct load *load, struct load_reading reading);
/* From 0 to 1. */
double load_pool_part(const struct load *load);

#endif
