/* search.h - the passes by which PLAN_BEST improves a plan. They take turns in the two directions
 * of time, so that each knows from the one before how long the rest of the plan will take after any
 * task. Only forward passes make real plans, and any of them may be worse than the last.
 *
 * Work is counted in steps of about a nanosecond. Internal to src/plan. */
#ifndef XP_PLAN_SEARCH_H
#define XP_PLAN_SEARCH_H

#include "plan/dice.h"
#include "plan/guide.h"
#include "plan/mirror.h"

struct search {
    struct placer *forward;
    struct mirror *mirror;
    struct guide *guide;
    struct window_pass *window_pass;
    struct dice dice;
    bool heeds_deadlines; /* lateness then counts as length */
};

/* starts.c */

/* Makes a forward plan. They are numbered from 0 by their promise, and the first is the best plan
 * so far. Returns false past the last. */
bool start_make(struct search *search, int number, const struct task_plan *leader);

/* sweep.c */

/* About what a pass takes that looks at each machine for each task. */
double sweep_steps(const struct cost_table *costs);
/* Each takes the tasks one by one, and moves each to the machine and gap where the longest way
 * through it is shortest. The first goes by the forward plan, and the second by the mirror's. */
void sweep_backward(struct search *search);
void sweep_forward(struct search *search);
/* Turns the mirror's plan into a forward one on the same machines. */
void sweep_forward_in_place(struct search *search);

/* window_pass.c */

struct window_pass *window_pass_new(const struct search *search);
void window_pass_free(struct window_pass *pass);
/* A forward pass, which uses up the mirror's plan. It slides a window along the order, and anneals
 * what is in it, for `steps` in all. */
void window_pass_run(struct search *search, double heat, double steps);

#endif
