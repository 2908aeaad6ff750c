/* timeline.h - when the lanes of a problem's machines are free. Internal to src/plan. */
#ifndef XP_PLAN_TIMELINE_H
#define XP_PLAN_TIMELINE_H

#include "plan/problem.h"

struct timeline;

/* What becomes of the idle time before a task that is booked. */
enum idle_time { IDLE_TIME_KEPT, IDLE_TIME_LOST };

/* All is free from the problem's `now`, but for what is settled or taken. No task will be shorter
 * than `shortest_time`, which may be 0, so gaps that are need not be kept. */
struct timeline *timeline_new(const struct plan_problem *problem, double shortest_time);
/* Accepts NULL. */
void timeline_free(struct timeline *timeline);
/* Makes it a copy of another for the same machines. */
void timeline_assign(struct timeline *timeline, const struct timeline *from);

/* When a task could start at the earliest, on any lane and with the margin. O(log gaps). */
double timeline_earliest(const struct timeline *timeline, int machine, double ready, double length);
/* For a start that timeline_earliest() has just given. Returns the lane. */
int timeline_book(struct timeline *timeline, int machine, double start, double length,
                  enum idle_time idle_time);

#endif
