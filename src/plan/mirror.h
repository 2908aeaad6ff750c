/* mirror.h - a problem with time running backwards: each edge and link is turned round. A plan for
 * it puts each task as late as it can be. Settled tasks are milestones here.
 * Internal to src/plan. */
#ifndef XP_PLAN_MIRROR_H
#define XP_PLAN_MIRROR_H

#include "plan/placer.h"

struct mirror {
    struct placer *placer;

    /* Private */
    const struct cost_table *original;
    struct cost_table costs;
    struct plan_problem problem;
    struct placement *taken;
    double *releases;
};

/* Borrows the table. */
struct mirror *mirror_new(const struct cost_table *costs);
void mirror_free(struct mirror *mirror);
/* Makes the mirror's time 0 the original's `end`. That matters for what is settled or taken, and
 * for deadlines, which here are times before which a task may not start. */
void mirror_set_end(struct mirror *mirror, double end, bool heeds_deadlines);

#endif
