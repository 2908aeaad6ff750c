/* load.h - tells the pool's part of the load average from the rest. No I/O, no clock.
 *
 * Its part of the processor time misses threads that wait, and a count of its active threads misses
 * those that come and go between readings. So the greater of the two counts, over the same minute.
 */
#ifndef XP_STARTD_LOAD_H
#define XP_STARTD_LOAD_H

#include <stdint.h>

struct load_reading {
    int64_t at_ms;
    int64_t host_cpu_us; /* all that has been used so far */
    int64_t pool_cpu_us; /* by the jobs, the agents and the daemons */
    int pool_threads;    /* that the load average counts now */
};

/* Starts zeroed. */
struct load {
    struct load_reading last;
    double recent_host_us;
    double recent_pool_us;
    double recent_pool_threads;
};

void load_add(struct load *load, struct load_reading reading);
/* How much of the host's load average is the pool's. */
double load_of_pool(const struct load *load, double total);

#endif
