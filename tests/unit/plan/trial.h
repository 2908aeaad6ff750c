/* trial.h - random problems that use all that a problem may say, with many ties and numbers of all
 * sizes. */
#ifndef XP_TESTS_PLAN_TRIAL_H
#define XP_TESTS_PLAN_TRIAL_H

#include "plan/problem.h"

enum { MOST_TASKS = 40, MOST_MACHINES = 5, MOST_TAKEN = 20 };

struct trial {
    GRand *dice;
    enum { WHOLE_NUMBERS, FRACTIONS, EXTREMES, STYLE_COUNT } style;
    struct plan_problem problem;
    struct plan_machine machines[MOST_MACHINES];
    struct settled_task settled[MOST_TASKS];
    struct placement taken[MOST_TAKEN];
};

/* With history, some tasks are settled and some time is taken. The caller frees the graph. */
void trial_set_up(struct trial *trial, GRand *dice, bool has_history);

#endif
