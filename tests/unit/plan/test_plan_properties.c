/* What holds for the plans of any problem. */
#include <math.h>
#include <string.h>

#include "unit/plan/plans.h"
#include "unit/plan/trial.h"
#include "unit/seeds.h"
#include "unit/unit.h"

static bool meets_deadlines(const struct plan_problem *problem, const struct task_plan *plan)
{
    return plan_check_deadlines(problem, plan, NULL) == 0;
}

static bool is_no_worse(const struct plan_problem *problem, const struct task_plan *best,
                        struct plan_options options)
{
    struct task_plan *other = valid_plan(problem, options);
    bool is_on_time = meets_deadlines(problem, best);
    bool holds = is_on_time == meets_deadlines(problem, other) ? best->makespan <= other->makespan
                                                               : is_on_time;

    task_plan_free(other);
    return holds;
}

static bool best_leads(GRand *dice)
{
    struct trial trial;
    const struct plan_problem *problem = &trial.problem;
    struct task_plan *best, *again;
    bool holds = true;

    trial_set_up(&trial, dice, g_rand_boolean(dice));
    if (unit_below(dice, 4) == 0)
        trial.machines[0].lanes = 80; /* more than a window takes */
    best = valid_plan(problem, (struct plan_options){ .effort = 0.02 });
    again = valid_plan(problem, (struct plan_options){ .effort = 0.02 });
    for (enum plan_algorithm each = PLAN_BEST + 1; each < PLAN_ALGORITHMS; each++)
        holds &= is_no_worse(problem, best, (struct plan_options){ .algorithm = each });
    for (enum plan_priority each = 0; each < PLAN_PRIORITIES; each++)
        holds &= is_no_worse(problem, best, (struct plan_options){ PLAN_LIST, each, 0 });
    holds &=
        best->size == 0 || memcmp(best->tasks, again->tasks, best->size * sizeof *best->tasks) == 0;
    task_plan_free(valid_retiming(problem, best));
    task_plan_free(best);
    task_plan_free(again);
    task_graph_free((struct task_graph *)problem->graph);
    return holds;
}

static void test_all_plans_are_valid_and_best_leads_and_repeats(void)
{
    unit_try_seeds(600, best_leads);
}

static bool retiming_loses_nothing(GRand *dice)
{
    struct plan_options options = { unit_below(dice, PLAN_ALGORITHMS), .effort = 0.02 };
    struct trial trial;
    struct task_plan *plan, *retimed;
    bool holds = true;

    trial_set_up(&trial, dice, false);
    plan = valid_plan(&trial.problem, options);
    retimed = valid_retiming(&trial.problem, plan);
    for (int task = 0; task < plan->size; task++)
        holds &= retimed->tasks[task].machine == plan->tasks[task].machine &&
                 (trial.style != FRACTIONS ||
                  !plan_is_after(retimed->tasks[task].finish, plan->tasks[task].finish));
    task_plan_free(plan);
    task_plan_free(retimed);
    task_graph_free((struct task_graph *)trial.problem.graph);
    return holds;
}

static void test_retiming_for_the_same_problem_delays_no_task(void)
{
    unit_try_seeds(300, retiming_loses_nothing);
}

UNIT_SUITE(plan_properties)
{
    CU_ADD_TEST(suite, test_all_plans_are_valid_and_best_leads_and_repeats);
    CU_ADD_TEST(suite, test_retiming_for_the_same_problem_delays_no_task);
}
