/* plans.h - plans for tests, each of which has passed plan_validate(). */
#ifndef XP_TESTS_PLAN_PLANS_H
#define XP_TESTS_PLAN_PLANS_H

#include "plan/plan.h"

/* "p" and "q" in the north and "r" in the south, each of speed 1 and with one lane. */
extern const struct plan_machine three_machines[3];

/* Each ends the test unless there is a plan and it is valid. */
struct task_plan *valid_plan(const struct plan_problem *problem, struct plan_options options);
struct task_plan *valid_retiming(const struct plan_problem *problem,
                                 const struct task_plan *earlier);
double valid_makespan(const struct plan_problem *problem, enum plan_algorithm algorithm);
double best_makespan(const struct plan_problem *problem, double effort);

/* Expects, in the plan's order, each task's name, machine and start, and then the makespan:
 * "a:p@0 b:q@2 =5". Takes the plan. */
#define ASSERT_PLAN(problem, plan, expected)                                                       \
    assert_plan(problem, plan, expected, __FILE__, __LINE__)
#define ASSERT_PLAN_BY(problem, name, expected)                                                    \
    ASSERT_PLAN(problem, valid_plan(problem, (struct plan_options){ .algorithm = (name) }),        \
                expected)

void assert_plan(const struct plan_problem *problem, struct task_plan *plan, const char *expected,
                 const char *file, unsigned line);

/* Of JSON as for graph_of() or a sketch as for graph_of_sketch(), on the machines that it lists, or
 * else on the first `count` of `three_machines`. Free it with problem_free(), or let g_autoptr do
 * so. */
typedef struct plan_problem test_problem;
test_problem *problem_of(const char *text, int count);
/* The same for a sealed graph, which it takes. */
test_problem *problem_of_graph(struct task_graph *graph, int count);
/* On `three_machines`. Its numbers are the example of Topcuoglu, Hariri and Wu (2002). */
test_problem *example_of_the_heft_paper(void);
/* For a test to change. */
struct plan_machine *machine_of(test_problem *problem, int machine);
void problem_free(test_problem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_problem, problem_free)

#endif
