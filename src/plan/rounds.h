/* rounds.h - corrects a running plan by what its tasks have taken, and says when to look again.
 * No I/O, no clock. */
#ifndef XP_PLAN_ROUNDS_H
#define XP_PLAN_ROUNDS_H

#include "plan/plan.h"

/* In tasks for each lane. */
enum { ROUND_USUAL_SIZE = 2, ROUND_LARGEST_SIZE = 32 };

/* One task's run. */
struct round_sample {
    int machine;
    double work;     /* its time at speed 1, as estimated; with 0 it tells nothing of speed */
    bool is_guess;   /* that is too unsure to tell machines apart by */
    double promised; /* by the plan that released it; 0 if none did */
    double measured;
    bool goes_on;
    double upload; /* as estimated. While it goes on, `measured` may include some of that */
};

/* Samples come oldest first, and the latest count most. What all machines miss their estimates by
 * is taken to be the estimates' fault, and so applies to a machine that has run nothing too.
 * One sample that no other bears out changes only its machine, and that within bounds. */
void rounds_correct_speeds(struct plan_machine *machines, int machine_count,
                           const struct round_sample *samples, int sample_count);
/* How much longer a task will take that should take `expected` in all, and has not ended. */
double rounds_time_left(double expected, double elapsed);
/* The size of the machine's round after the sample: it is halved by a broken promise, and grows by
 * one with each that is kept. */
int rounds_resize(int size, const struct round_sample *sample);
/* Marks the last task of each machine's round: the last of so many for each lane, or an earlier one
 * if they would take over a quarter of the plan's time. Settled tasks do not count. Returns a flag
 * for each task, to be freed with g_free(). */
bool *rounds_mark_ends(const struct plan_problem *problem, const struct task_plan *plan,
                       const int *sizes);
/* Whether a new plan gains enough over the one in force to be worth the change. */
bool rounds_change_pays(const struct plan_problem *problem, const struct task_plan *kept,
                        const struct task_plan *fresh);

#endif
