/* backup_draft.h - one greedy pass that places both copies of every task.
 *
 * A primary that does not wait for a predecessor's backup takes on that task's threats
 * (backup_lanes.h), and its own backup must avoid them all. One that would be left without a
 * machine for its backup waits instead, so a pass never fails. */
#ifndef XP_PLAN_BACKUP_DRAFT_H
#define XP_PLAN_BACKUP_DRAFT_H

#include "plan/cost_table.h"
#include "plan/plan.h"

/* When the copies of a task should end, so that its deadline and later ones are kept. */
struct due_times {
    double primary;
    double backup;
};

/* Each copy goes where it is least overdue, then where it has the least reliability cost, and then
 * where it ends first. All is borrowed, and all but `order` and `due` may be left zero. */
struct backup_tactic {
    const int *order; /* all tasks, each after its predecessors */
    const struct due_times *due;
    /* By task and by machine: these count for a primary before its end does. */
    const struct placement *guide;
    const bool *is_spare;
    bool must_follow; /* the guide's machines count before all else */
    int most_threats; /* a primary waits rather than have more; 0 for no limit */
    /* Each backup is placed with its primary, and not only once a primary must wait for one. */
    bool is_eager;
    bool ignores_risk; /* as if no machine had a failure rate */
};

struct backup_draft {
    struct placement *primaries; /* both by task */
    struct placement *backups;
};

/* Each task must have two machines. */
struct backup_draft backup_draft_make(const struct cost_table *costs,
                                      const struct backup_tactic *tactic);
void backup_draft_clear(struct backup_draft *draft);

/* Takes over a copy for each task, and adds their order and makespan. */
struct task_plan *backup_plan_of_copies(const struct cost_table *costs, struct placement *copies);

/* When the data of an edge from that copy is on a machine. A milestone's is NO_MACHINE. */
static inline double backup_arrival(const struct cost_table *costs, const struct placement *from,
                                    int machine, double bytes)
{
    if (from->machine == NO_MACHINE || machine == NO_MACHINE)
        return from->finish;
    return from->finish + cost_table_edge_time(costs, from->machine, machine, bytes);
}

/* Orders two sums, and takes them as equal if they differ only by rounding. */
static inline int backup_compare_sums(double left, double right)
{
    return plan_is_after(left, right) - plan_is_after(right, left);
}

#endif
