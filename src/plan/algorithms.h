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
/* On the same machines and in the order of their starts, each as early as it can. The places need
 * not make a valid plan. */
void plan_by_starts(struct placer *placer, const struct placement *tasks);

/* plan.c */

/* As if nothing were taken, for plan_by_starts(). NULL if nothing is, or if a task is settled. */
struct task_plan *plan_for_empty_machines(const struct plan_problem *problem,
                                          struct plan_options options);

/* leaning_plan.c */

struct leaning {
    int machines;     /* it uses only so many, the strongest, where it can */
    double thrift;    /* the weight of a task's length, beside its end */
    bool looks_ahead; /* this takes a table of tasks times machines, and O(edges * machines) */
};

void plan_by_leaning(struct placer *placer, struct leaning leaning);

/* path_clustering.c */
void plan_by_pch(struct placer *placer);

#endif
