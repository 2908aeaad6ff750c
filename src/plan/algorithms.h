/* algorithms.h - each of these begins a plan in the placer, and puts all tasks. Internal to
 * src/plan. */
#ifndef XP_PLAN_ALGORITHMS_H
#define XP_PLAN_ALGORITHMS_H

#include "plan/placer.h"

/* list_plan.c */
void plan_by_round_robin(struct placer *placer);
void plan_by_list(struct placer *placer, enum plan_priority priority);
void plan_by_heft(struct placer *placer);
/* As plan_retime() says. */
void plan_like(struct placer *placer, const struct task_plan *earlier);

/* path_clustering.c */
void plan_by_pch(struct placer *placer);

#endif
