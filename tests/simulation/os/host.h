/* host.h - the world's time, and its hosts, each with clocks of its own. */
#ifndef XP_SIMULATION_OS_HOST_H
#define XP_SIMULATION_OS_HOST_H

#include <stdbool.h>
#include <stdint.h>

#define MILLISECOND INT64_C(1000)
#define SECOND INT64_C(1000000)
#define NEVER INT64_MAX

/* Nothing can be made under it, should a call ever reach the real file system. */
#define WORLD_ROOT "/proc/simulated"

enum { MOST_HOSTS = 4 };

struct host {
    const char *name;
    char *pool_dir;
    unsigned roles; /* enum host_role */
    int cpus;
    int memory_mib;

    bool is_up;
    int64_t frozen_until_us;
    int64_t deaf_until_us; /* what other hosts send to it waits until then */
    int64_t mute_until_us;
    int64_t slow_until_us;    /* its schedd takes time for each step of a turn */
    int64_t clogged_until_us; /* its schedd often finds its peers far behind */
    int64_t disk_full_until_us;
    int64_t owner_leaves_us; /* until then, somebody is at its keyboard */

    double clock_rate;
    int64_t boot_offset_us;
    int64_t wall_offset_us;
};

extern int64_t world_now_us;
extern struct host hosts[MOST_HOSTS];
extern int host_count;

struct host *host_named(const char *name);
/* One that has all of those roles. */
struct host *host_by_chance(unsigned roles);

int64_t host_boot_us(const struct host *host);
/* When its boot clock will read that, unless it is frozen meanwhile. */
int64_t host_time_of(const struct host *host, int64_t boot_us);
/* When something that is sent now reaches the other host, or this one. */
int64_t host_arrival_us(const struct host *from, const struct host *to);

#endif
