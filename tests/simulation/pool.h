/* pool.h - lays out a seed's hosts and their settings. The first host is the head. */
#ifndef XP_SIMULATION_POOL_H
#define XP_SIMULATION_POOL_H

#include <stdbool.h>

#define POOL_SECOND_HOST "ash"
#define POOL_DOMAIN "example.org"
#define POOL_LIMIT_NAME "license"
/* Each machine has these, for one job each. */
#define POOL_BOARDS "left, right"

enum { POOL_LEASE_S = 10, POOL_HEARTBEAT_S = 3, POOL_LIMIT = 2, POOL_LEAST_MEMORY_MIB = 1024 };

/* Whether some calls between hosts arrive only after they were given up. */
extern bool pool_has_late_calls;

/* One host has at least two CPUs. */
void pool_start(void);
int pool_count_cpus(void);

#endif
