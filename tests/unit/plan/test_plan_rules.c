/* What a problem may say, each in a case that is worked out by hand. */
#include <math.h>

#include "unit/plan/plans.h"
#include "unit/unit.h"

#define CHAIN                                                                                      \
    "{'tasks': [{'name': 'a', 'cost': 2}, {'name': 'b', 'cost': 3}],"                              \
    "'edges': [{'from': 'a', 'to': 'b', 'bytes': 4}]}"
#define FORK(links)                                                                                \
    "{" links ", 'tasks': [{'name': 'a', 'cost': 1}, {'name': 'b', 'cost': 9},"                    \
    "{'name': 'c', 'cost': 9}],"                                                                   \
    "'edges': [{'from': 'a', 'to': 'b', 'bytes': 4}, {'from': 'a', 'to': 'c', 'bytes': 4}]}"

static void test_a_link_overrides_the_default_between_its_sites(void)
{
    g_autoptr(test_problem) problem = problem_of(
        FORK("'latency': 50, 'links': [{'from': 'South', 'to': 'north', 'latency': 1}]"), 3);

    ASSERT_PLAN_BY(problem, PLAN_LIST, "a:p@0 b:p@1 c:r@6 =15");
}

static void test_a_measured_link_overrides_the_graphs(void)
{
    g_autoptr(test_problem) problem = problem_of(FORK("'latency': 50"), 3);

    machine_of(problem, 1)->inbound = (struct plan_link){ 1, 2 };
    ASSERT_PLAN_BY(problem, PLAN_LIST, "a:p@0 b:p@1 c:q@4 =13");
    CU_ASSERT_EQUAL(plan_edge_time(problem, 1, 0, 4), 54);
    CU_ASSERT_EQUAL(plan_edge_time(problem, NO_MACHINE, 1, 4), 3);
    CU_ASSERT_EQUAL(plan_edge_time(problem, 1, 1, 4), 0);
}

static void test_staged_files_hold_the_lane(void)
{
    g_autoptr(test_problem) problem = problem_of(FORK("'latency': 50"), 2);

    machine_of(problem, 0)->inbound = machine_of(problem, 1)->inbound = (struct plan_link){ 1, 2 };
    problem->stages_files = true;
    /* a uploads for 2, and c fetches for 3. */
    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:p@0 b:p@3 c:q@3 =15");
}

static void test_an_input_from_outside_draws_a_task_to_the_better_link(void)
{
    g_autoptr(test_problem) problem = problem_of("{'tasks': [{'name': 'a', 'cost': 1}]}", 2);

    machine_of(problem, 0)->inbound.bandwidth = 1;
    machine_of(problem, 1)->inbound.bandwidth = 4;
    g_array_index(problem->graph->tasks, struct task, 0).outside_bytes = 8;
    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:p@0 =1");
    problem->stages_files = true;
    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:q@0 =3");
}

static void test_a_task_goes_only_where_its_cost_says(void)
{
    g_autoptr(test_problem) one =
        problem_of("{'tasks': [{'name': 'a', 'cost': {'Q': 7, 'r': 5, 'gone': 0}}]}", 3);
    g_autoptr(test_problem) twins = problem_of("{'tasks': [{'name': 'a', 'cost': {'p': 2, 'q': 8}},"
                                               "{'name': 'b', 'cost': {'p': 2}}]}",
                                               2);

    ASSERT_PLAN_BY(one, PLAN_LIST, "a:r@0 =5");
    CU_ASSERT_EQUAL(plan_task_time(one, 0, 0), INFINITY);
    CU_ASSERT_EQUAL(plan_task_time(one, 0, 1), 7);
    machine_of(twins, 1)->name = "P";
    ASSERT_PLAN_BY(twins, PLAN_LIST, "a:p@0 b:P@0 =2");
}

static bool keeps_tasks_apart(int task, int machine, XP_UNUSED const void *context)
{
    return machine == task;
}

static void test_a_task_with_no_possible_machine_is_named(void)
{
    g_autoptr(test_problem) absent =
        problem_of("{'tasks': [{'name': 'a', 'cost': {'x': 2, 'y': 4}}]}", 3);
    g_autoptr(test_problem) barred = problem_of(CHAIN, 1);
    struct xp_error err;

    barred->may_run = keeps_tasks_apart;
    for (enum plan_algorithm each = 0; each < PLAN_ALGORITHMS; each++) {
        CU_ASSERT(!task_plan_new(absent, (struct plan_options){ .algorithm = each }, &err));
        UNIT_ASSERT_TEXT(err.text, "task \"a\" can run on no machine");
        CU_ASSERT(!task_plan_new(barred, (struct plan_options){ .algorithm = each }, &err));
        UNIT_ASSERT_TEXT(err.text, "task \"b\" can run on no machine");
    }
    absent->falls_back_on_mean = true;
    ASSERT_PLAN_BY(absent, PLAN_LIST, "a:p@0 =3");
    barred->machine_count = 2;
    ASSERT_PLAN_BY(barred, PLAN_BEST, "a:p@0 b:q@6 =9");
    barred->machine_count = 0;
    CU_ASSERT(!task_plan_new(barred, (struct plan_options){ 0 }, &err));
    UNIT_ASSERT_TEXT(err.text, "task \"a\" can run on no machine");
}

static void test_a_milestone_orders_tasks_for_free(void)
{
    struct task_graph *graph = task_graph_new();
    g_autoptr(test_problem) problem = NULL;

    graph->default_link.latency = 100;
    for (const char *name = "abmcd"; *name; name++)
        task_graph_add_task(graph, (char[]){ *name, 0 }, *name == 'b' ? 1 : 2)->is_milestone =
            *name == 'm';
    for (int i = 0; i < 2; i++) {
        task_graph_add_edge(graph, i, 2, 7);
        task_graph_add_edge(graph, 2, 3 + i, 7);
    }
    UNIT_REQUIRE(task_graph_seal(graph, NULL) == 0);
    problem = problem_of_graph(graph, 2);
    for (enum plan_algorithm each = 0; each < PLAN_ALGORITHMS; each++)
        ASSERT_PLAN_BY(problem, each, "a:p@0 b:q@0 m:@2 c:p@2 d:q@2 =4");
}

static void test_settled_tasks_stay_and_others_start_from_now(void)
{
    g_autoptr(test_problem) problem = problem_of(CHAIN, 2);
    struct settled_task settled = { 0, { 1, 0, 1, 12 } };

    problem->now = 10;
    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:p@10 b:p@12 =15");
    problem->settled = &settled;
    problem->settled_count = 1;
    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:q@1 b:q@12 =15");
    settled.at = (struct placement){ NO_MACHINE, 0, 1, 8 };
    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:@1 b:p@12 =15");
    /* It runs although its predecessor has not. */
    settled = (struct settled_task){ 1, { 0, 0, 9, 20 } };
    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:q@10 b:p@9 =20");
}

static void test_retiming_keeps_machines_and_order(void)
{
    g_autoptr(test_problem) problem = problem_of(FORK("'latency': 0"), 2);
    struct placement tasks[] = { { .machine = 1 }, { .machine = 0 }, { .machine = 0 } };
    struct task_plan earlier = { tasks, (int[]){ 0, 2, 1 }, .size = 3 };

    ASSERT_PLAN(problem, valid_retiming(problem, &earlier), "a:q@0 c:p@5 b:p@14 =23");
    tasks[1].machine = NO_MACHINE;
    ASSERT_PLAN(problem, valid_retiming(problem, &earlier), "a:q@0 b:q@1 c:p@5 =14");
    problem->machine_count = 1;
    ASSERT_PLAN(problem, valid_retiming(problem, &earlier), "a:p@0 c:p@1 b:p@10 =19");
}

static void assert_verdict(const char *graph, const char *expected)
{
    g_autoptr(test_problem) problem = problem_of(graph, 1);
    struct task_plan *plan = valid_plan(problem, (struct plan_options){ .algorithm = PLAN_HEFT });
    struct xp_error err = { "" };

    CU_ASSERT_EQUAL(plan_check_deadlines(problem, plan, &err), *expected ? -1 : 0);
    UNIT_ASSERT_TEXT(err.text, expected);
    task_plan_free(plan);
}

static void test_a_missed_deadline_is_named(void)
{
    assert_verdict("{'tasks': [{'name': 'a', 'cost': 0.2},"
                   "{'name': 'b', 'cost': 0.1, 'deadline': 0.3}]}",
                   "");
    assert_verdict("{'tasks': [{'name': 'a', 'cost': 2}, {'name': 'b', 'cost': 1, 'deadline': 2}]}",
                   "task \"b\" misses its deadline of 2: this plan ends it at 3");
    assert_verdict(
        "{'tasks': [{'name': 'a', 'cost': 2}, {'name': 'b', 'cost': 1, 'deadline': 2},"
        "{'name': 'c', 'cost': 1, 'deadline': 1}, {'name': 'd', 'cost': 1, 'deadline': 1}]}",
        "task \"b\" misses its deadline of 2: this plan ends it at 3; also late: \"c\", \"d\"");
    assert_verdict(
        "{'tasks': [{'name': 'a', 'cost': 9}, {'name': 'b', 'cost': 2, 'deadline': 2},"
        "{'name': 'c', 'cost': 1, 'deadline': 2.5}], 'edges': [{'from': 'b', 'to': 'c'}]}",
        "task \"c\" cannot meet its deadline of 2.5: no plan ends it before 3");
}

static void assert_measures(const char *graph, double now, double slr, double speedup)
{
    g_autoptr(test_problem) problem = problem_of(graph, 2);
    struct task_plan *plan;

    problem->now = now;
    plan = valid_plan(problem, (struct plan_options){ .algorithm = PLAN_ROUND_ROBIN });
    CU_ASSERT_EQUAL(plan_measure(problem, plan).slr, slr);
    CU_ASSERT_EQUAL(plan_measure(problem, plan).speedup, speedup);
    task_plan_free(plan);
}

static void test_measures_have_a_value_in_each_corner(void)
{
    assert_measures(CHAIN, 0, 9.0 / 5, 5.0 / 9);
    assert_measures(CHAIN, 100, 9.0 / 5, 5.0 / 9);
    assert_measures("{'tasks': [{'name': 'a', 'cost': 0}]}", 0, 1, 1);
    assert_measures("{'tasks': [{'name': 'a', 'cost': {'p': 4}}, {'name': 'b', 'cost': {'q': 2}}]}",
                    0, 1, 1.5);
    assert_measures("{'latency': 1, 'tasks': [{'name': 'a', 'cost': 0}, {'name': 'b', 'cost': 0}],"
                    "'edges': [{'from': 'a', 'to': 'b'}]}",
                    0, INFINITY, 0);
}

UNIT_SUITE(plan_rules)
{
    CU_ADD_TEST(suite, test_a_link_overrides_the_default_between_its_sites);
    CU_ADD_TEST(suite, test_a_measured_link_overrides_the_graphs);
    CU_ADD_TEST(suite, test_staged_files_hold_the_lane);
    CU_ADD_TEST(suite, test_an_input_from_outside_draws_a_task_to_the_better_link);
    CU_ADD_TEST(suite, test_a_task_goes_only_where_its_cost_says);
    CU_ADD_TEST(suite, test_a_task_with_no_possible_machine_is_named);
    CU_ADD_TEST(suite, test_a_milestone_orders_tasks_for_free);
    CU_ADD_TEST(suite, test_settled_tasks_stay_and_others_start_from_now);
    CU_ADD_TEST(suite, test_retiming_keeps_machines_and_order);
    CU_ADD_TEST(suite, test_a_missed_deadline_is_named);
    CU_ADD_TEST(suite, test_measures_have_a_value_in_each_corner);
}
