/* backup_plan.h - a plan that survives the loss of any one machine, at any moment. Each task has a
 * primary, and a backup that runs only if the primary cannot. */
#ifndef XP_PLAN_BACKUP_PLAN_H
#define XP_PLAN_BACKUP_PLAN_H

#include "plan/plan.h"

/* The data of an edge, between two copies of which at least one is a backup. */
struct backup_message {
    int from;
    int to;
    bool is_from_backup;
    bool is_to_backup;
};

struct backup_plan {
    struct task_plan *primaries;
    struct placement *backups; /* by task */
    bool *is_strong;           /* by task: only the loss of its own machine can stop its primary */
    GArray *messages;          /* struct backup_message: those that some single loss calls for */
    double worst_case;         /* all tasks have ended by then, whichever machine is lost */
    double reliability_cost;   /* the sum of failure rate times busy time */
};

/* For a problem with nothing settled. Fails, and names the task, if one has fewer than two machines
 * or a deadline cannot be kept. */
struct backup_plan *backup_plan_new(const struct plan_problem *problem, struct xp_error *err);
/* Accepts NULL. */
void backup_plan_free(struct backup_plan *plan);

#endif
