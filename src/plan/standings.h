/* standings.h - the best plans that a search has come across. Internal to src/plan. */
#ifndef XP_PLAN_STANDINGS_H
#define XP_PLAN_STANDINGS_H

#include "plan/placer.h"

enum { MOST_LEADERS = 8 };

struct leader {
    struct task_plan *plan;
    double lateness; /* the most by which a task misses its deadline, if those count */
};

/* The best come first: the least late, and then the shortest. No two are as good as each other. */
struct standings {
    int capacity; /* up to MOST_LEADERS */
    bool heeds_deadlines;
    struct leader leaders[MOST_LEADERS];
    int count;
};

/* Keeps a copy of the placer's plan, if it is good enough. */
void standings_offer(struct standings *standings, const struct placer *placer);
/* Returns the best plan, for the caller to free, and frees the others. */
struct task_plan *standings_end(struct standings *standings);

#endif
