/* backup_plan.h - a plan that survives the loss of any one machine, at any moment. Each task has a
 * primary and a backup, and each of those copies runs at its planned time or not at all.
 *
 * - A copy sends its data when it ends, by all of its messages. What has not arrived when its
 *   machine is lost never does.
 * - A primary runs if its machine is there and it has all its inputs, from either copy.
 * - A backup runs if its primary does not, or if the primary's machine is lost before its data has
 *   had time to reach both copies of each successor. So it starts `detection_time` after that.
 * - A milestone has both copies on NO_MACHINE, and its edges need no messages. */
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
    double reliability_cost;   /* the sum of failure rate times busy time, of the primaries */
};

/* For a problem with nothing settled, and in which data is sent ahead. Any algorithm but PLAN_BEST
 * chooses the primaries' machines, where deadlines and failure rates leave a choice.
 *
 * Fails, and names the task, if one has fewer than two machines. A plan may miss deadlines. */
struct backup_plan *backup_plan_new(const struct plan_problem *problem, struct plan_options options,
                                    struct xp_error *err);
/* What one of its passes takes, in steps of about 50 ns. It makes as many as the effort allows. */
double backup_plan_steps(const struct plan_problem *problem);
/* Accepts NULL. */
void backup_plan_free(struct backup_plan *plan);

/* Fails, and names the task, if the plan breaks any rule above or of the problem but a deadline. */
int backup_plan_validate(const struct plan_problem *problem, const struct backup_plan *plan,
                         struct xp_error *err);
/* Fails if either copy of a task ends after its deadline, and names the first. */
int backup_plan_check_deadlines(const struct plan_problem *problem, const struct backup_plan *plan,
                                struct xp_error *err);

#endif
