/* guide.h - what a plan that was made in one direction of time tells a pass in the other: the order
 * in which to take the tasks, and how much is still to come on each lane. Internal to src/plan. */
#ifndef XP_PLAN_GUIDE_H
#define XP_PLAN_GUIDE_H

#include "plan/placer.h"

struct guide {
    int *order;           /* by their latest start */
    int *first_lanes;     /* by machine, and one more: the number of its first among all lanes */
    double *queues;       /* by lane: from the start of its next task to the plan's end */
    double *least_queues; /* by machine */

    /* Private */
    const struct placer *opposite;
    double *queues_behind; /* by task */
};

struct guide *guide_new(const struct cost_table *costs);
void guide_free(struct guide *guide);
/* For a pass over `costs`. Borrows the placer, which has put all tasks. */
void guide_begin(struct guide *guide, const struct cost_table *costs,
                 const struct placer *opposite);
/* The number of an open task's lane in the opposite plan. */
int guide_lane_of(const struct guide *guide, int task);
/* For each open task, in the order: it is no longer to come. */
void guide_pass(struct guide *guide, int task);

#endif
