/* bounds.h - what no plan can beat. Internal to src/plan. */
#ifndef XP_PLAN_BOUNDS_H
#define XP_PLAN_BOUNDS_H

#include "plan/cost_table.h"

/* By task: its end, were each task at its shortest time and all edges free. Free with g_free(). */
double *bounds_earliest_ends(const struct cost_table *costs);

#endif
