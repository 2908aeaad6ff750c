/* rank_plan.h - has the planner place and order a job's ranks. The global manager does nothing else
 * meanwhile, so the larger the graph, the less the effort. No I/O, no clock. */
#ifndef XP_MPIEXEC_MANAGED_RANK_PLAN_H
#define XP_MPIEXEC_MANAGED_RANK_PLAN_H

#include "plan/backup_plan.h"

/* Arrays are by rank. */
struct rank_plan {
    struct task_plan *plan;    /* a rank that has finished is on NO_MACHINE */
    int *places;               /* in one order of all primaries and backups */
    struct placement *backups; /* both NULL without backups */
    int *backup_places;
    GPtrArray *warnings; /* sentences: why wanted backups are missing, and which task is late */
};

/* All is borrowed. */
struct rank_plan_request {
    const struct task_graph *graph;
    const bool *has_finished; /* by rank, in an earlier attempt */
    const struct plan_machine *machines;
    int machine_count; /* 1 or more */
    bool wants_backups;
    int64_t heartbeat_limit_ms; /* planning takes a small part of it */
};

struct rank_plan rank_plan_make(const struct rank_plan_request *request);
void rank_plan_clear(struct rank_plan *planned);

#endif
