/* best_plan.h - PLAN_BEST. Internal to src/plan. */
#ifndef XP_PLAN_BEST_PLAN_H
#define XP_PLAN_BEST_PLAN_H

#include "plan/placer.h"

/* `effort` is a share of the usual. */
struct task_plan *best_plan_new(struct placer *placer, double effort);

#endif
