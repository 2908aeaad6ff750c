/* Shapes on which an algorithm that took quadratic time would not be done for hours. PLAN_BEST runs
 * all others. */
#include "unit/plan/plans.h"
#include "unit/unit.h"

enum { MANY = 100 * 1000 };

static struct task_graph *many_tasks(void)
{
    struct task_graph *graph = task_graph_new();

    for (int task = 0; task < MANY; task++)
        task_graph_add_task(graph, "t", 2 + task % 3);
    return graph;
}

/* Takes the graph. */
static test_problem *sealed(struct task_graph *graph)
{
    UNIT_REQUIRE(task_graph_seal(graph, NULL) == 0);
    return problem_of_graph(graph, 3);
}

static void test_a_task_with_very_many_parents_and_one_with_as_many_children(void)
{
    struct task_graph *graph = many_tasks();
    g_autoptr(test_problem) problem = NULL;

    for (int task = 1; task < MANY - 1; task++) {
        task_graph_add_edge(graph, 0, task, 1);
        task_graph_add_edge(graph, task, MANY - 1, 1);
    }
    problem = sealed(graph);
    CU_ASSERT(best_makespan(problem, 0.1) < MANY + 10);
}

static void test_independent_tasks_among_very_many_gaps_that_are_too_short(void)
{
    g_autoptr(test_problem) problem = sealed(many_tasks());
    struct placement *taken = g_new(struct placement, MANY);

    /* Only a task of 2 fits in such a gap with its margin. */
    for (int i = 0; i < MANY; i++)
        taken[i] = (struct placement){ 0, 0, 4.0 * i + 3, 4.0 * i + 4 };
    problem->machine_count = 1;
    problem->taken = taken;
    problem->taken_count = MANY;
    problem->margin = 0.5;
    CU_ASSERT_EQUAL(best_makespan(problem, 0.1), 4 * MANY + 7 * (MANY - 1) / 3.0);
    g_free(taken);
}

/* Its table of times is too large to be kept. */
static void test_many_machines_with_many_lanes(void)
{
    enum { MACHINES = 50, LANES = 100 };
    g_autoptr(test_problem) given = sealed(many_tasks());
    struct plan_machine machines[MACHINES];
    struct plan_problem problem = { .graph = given->graph, machines, MACHINES };

    for (int i = 0; i < MACHINES; i++)
        machines[i] = (struct plan_machine){ "host", NULL, 1, .lanes = LANES };
    CU_ASSERT(best_makespan(&problem, 0.1) <= 3.0 * MANY / (MACHINES * LANES) + 1);
}

UNIT_SUITE(large_plans)
{
    CU_ADD_TEST(suite, test_a_task_with_very_many_parents_and_one_with_as_many_children);
    CU_ADD_TEST(suite, test_independent_tasks_among_very_many_gaps_that_are_too_short);
    CU_ADD_TEST(suite, test_many_machines_with_many_lanes);
}
