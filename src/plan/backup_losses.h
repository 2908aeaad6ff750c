/* backup_losses.h - works out, from where a backup plan's copies are, what the loss of each machine
 * calls for. It takes O((tasks + edges) * machines). */
#ifndef XP_PLAN_BACKUP_LOSSES_H
#define XP_PLAN_BACKUP_LOSSES_H

#include "plan/backup_plan.h"
#include "plan/cost_table.h"
#include "plan/machine_set.h"

struct backup_losses {
    int words;
    uint64_t *threats; /* a set for each task: the machines whose loss can call for its backup */
    double *safe;     /* by task: when its primary's data has reached all copies that may need it */
    GArray *messages; /* struct backup_message, in the order of their receivers */
};

/* Reads only the plan's copies. */
struct backup_losses backup_losses_of(const struct cost_table *costs,
                                      const struct backup_plan *plan);
void backup_losses_clear(struct backup_losses *losses);

static inline const uint64_t *backup_threats(const struct backup_losses *losses, int task)
{
    return losses->threats + (size_t)task * losses->words;
}

static inline bool backup_losses_is_strong(const struct backup_losses *losses,
                                           const struct backup_plan *plan, int task)
{
    int own = plan->primaries->tasks[task].machine != NO_MACHINE;

    return machine_set_size(backup_threats(losses, task), losses->words) == own;
}

#endif
