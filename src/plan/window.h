/* window.h - a few tasks of a plan, as a small problem of their own. What comes before and after
 * them is fixed, and summed up in numbers, so a change is judged without a look at the rest.
 * Internal to src/plan. */
#ifndef XP_PLAN_WINDOW_H
#define XP_PLAN_WINDOW_H

#include "plan/dice.h"
#include "plan/timeline.h"

enum {
    WINDOW_TASKS = 32, /* the bits of a set */
    WINDOW_LANES = 2 * WINDOW_TASKS + 1,
    NO_LANE = 0, /* where milestones are */
};

struct window_lane {
    int number; /* among all lanes of the problem */
    int machine;
    const struct plan_link *links; /* from it, by inlet */
    int inlet;
    double end;          /* of the tasks before the window */
    double queue;        /* from the start of its next task after the window to the plan's end */
    double fenced_until; /* the end of all that is settled or taken on it */
};

/* Of a task on a lane, as far as it depends on tasks outside the window. */
struct window_cost {
    double ready;
    double length; /* INFINITY if it cannot be there */
    double rest;   /* from its end to the plan's */
};

struct window_edge {
    int sender;
    bool travels; /* between two machines */
    double bytes;
};

struct window_task {
    uint32_t senders; /* sets of the window's tasks */
    uint32_t receivers;
    int input_count;
    struct window_edge inputs[WINDOW_TASKS];
    struct window_cost costs[WINDOW_LANES];
};

struct arrangement {
    uint8_t order[WINDOW_TASKS]; /* each task after its senders */
    uint8_t lanes[WINDOW_TASKS]; /* by task */
};

struct window_times {
    double starts[WINDOW_TASKS];
    double finishes[WINDOW_TASKS];
};

struct window {
    struct window_task tasks[WINDOW_TASKS];
    int task_count;
    struct window_lane lanes[WINDOW_LANES];
    int lane_count; /* at least 2 */
    bool stages_files;
    const struct timeline *fences; /* with a machine for each lane number */

    struct arrangement arrangement;
    struct window_times times; /* as window_anneal() leaves it */
};

/* Changes the arrangement by simulated annealing, for about so many steps. At a `heat` of 0 it
 * never gets worse, and at 1 by some hundredths of a task's time. */
void window_anneal(struct window *window, struct dice *dice, double heat, int64_t steps);

/* window_moves.c */
/* Makes a random change, which keeps the order's rule. It may put a task where it cannot be. */
void window_shake(const struct window *window, struct arrangement *arrangement, struct dice *dice);

#endif
