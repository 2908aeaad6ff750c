/* loss_replay.h - acts out a backup plan with the loss of each machine, at each time when something
 * happens and between each two. It shares no logic with the planner or its validator. */
#ifndef XP_TESTS_PLAN_LOSS_REPLAY_H
#define XP_TESTS_PLAN_LOSS_REPLAY_H

#include "plan/backup_plan.h"

/* NULL, or the first thing that goes wrong, which the caller frees. It goes wrong too if a message
 * is never needed, or a primary is called strong or not against what the replays show. */
char *loss_replay_fault(const struct plan_problem *problem, const struct backup_plan *plan);

#endif
