/* excuses.h - how long faults last, and what they let the pool do that it otherwise must not. */
#ifndef XP_SIMULATION_EXCUSES_H
#define XP_SIMULATION_EXCUSES_H

#include "simulation/os/host.h"

/* Whether faults still strike. */
extern bool world_is_stormy;
/* Whether they are only such as excuse nothing. */
extern bool storm_is_gentle;

/* A fault that may outlast a lease, or that kills a launcher, can lose the end of a run. The job
 * then runs again, and a concurrency limit may be passed. */
void excuse_losses_until(int64_t until_us);
bool losses_are_excused_since(int64_t since_us);

/* When a fault that begins now ends, which it excuses. It is brief, or lasts until about when a
 * lease runs out, or for any time. */
int64_t fault_end_by_chance(void);
/* For one that has chosen its own end. */
void fault_lasts_until(int64_t until_us);
int64_t last_fault_end_us(void);

/* A parallel job fails when it loses a rank, a manager or a link, even for a moment. */
void excuse_parallel_jobs(void);
bool parallel_jobs_are_excused(void);

/* A host that was frozen for longer than a lease's margin may go on with runs that the pool has
 * given up, for up to a lease. */
void excuse_host_until(const struct host *host, int64_t thaw_us);
bool host_is_excused(const struct host *host);

#endif
