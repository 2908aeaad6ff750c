/* bounds.h - what no plan can beat. Internal to src/plan. */
#ifndef XP_PLAN_BOUNDS_H
#define XP_PLAN_BOUNDS_H

#include "plan/cost_table.h"

/* By task: its end, were each task at its shortest time and all edges free. Free with g_free(). */
double *bounds_earliest_ends(const struct cost_table *costs);
/* The latest of those; or when the lanes, all busy with tasks at their shortest, would be done. */
double bounds_makespan(const struct cost_table *costs);
/* Whether a task's earliest end is after its deadline. */
bool bounds_rule_out_deadlines(const struct cost_table *costs);

#endif
