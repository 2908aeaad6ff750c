/* replan.h - one round's plan for a workflow. No I/O, no clock. */
#ifndef XP_PLANNER_REPLAN_H
#define XP_PLANNER_REPLAN_H

#include "planner/situation.h"

/* The plan in force with new times, or a new one if that pays and the workflow allows it. */
struct itinerary *replan(const struct situation *situation, struct xp_error *err);

#endif
