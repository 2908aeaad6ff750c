#include "unit/plan/plans.h"
#include "unit/unit.h"

#define ASSERT_LIST_BY(problem, by, expected)                                                      \
    ASSERT_PLAN(problem, valid_plan(problem, (struct plan_options){ PLAN_LIST, by, 0 }), expected)

static test_problem *independent(int count, double cost, int machines)
{
    struct task_graph *graph = task_graph_new();

    for (int i = 0; i < count; i++)
        task_graph_add_task(graph, (char[]){ 'a' + i, 0 }, cost);
    CU_ASSERT_EQUAL(task_graph_seal(graph, NULL), 0);
    return problem_of_graph(graph, machines);
}

static void test_equal_tasks_go_round(void)
{
    g_autoptr(test_problem) plain = independent(5, 1, 3);
    g_autoptr(test_problem) instant = independent(5, 0, 3);
    g_autoptr(test_problem) wide = independent(7, 1, 2);

    machine_of(wide, 0)->lanes = machine_of(wide, 1)->lanes = 3;
    ASSERT_PLAN_BY(plain, PLAN_LIST, "a:p@0 b:q@0 c:r@0 d:p@1 e:q@1 =2");
    ASSERT_PLAN_BY(instant, PLAN_LIST, "a:p@0 b:q@0 c:r@0 d:p@0 e:q@0 =0");
    ASSERT_PLAN_BY(wide, PLAN_LIST, "a:p@0 b:q@0 c:p@0 d:q@0 e:p@0 f:q@0 g:p@1 =2");
}

static void test_speed_and_lanes_draw_tasks(void)
{
    g_autoptr(test_problem) fast = independent(5, 4, 2);
    g_autoptr(test_problem) wide = independent(4, 1, 2);

    machine_of(fast, 1)->speed = 4;
    machine_of(wide, 1)->lanes = 3;
    ASSERT_PLAN_BY(fast, PLAN_LIST, "a:q@0 d:p@0 b:q@1 c:q@2 e:q@3 =4");
    ASSERT_PLAN_BY(wide, PLAN_LIST, "a:p@0 b:q@0 c:q@0 d:q@0 =1");
}

static void test_the_longest_way_goes_first_and_heavy_edges_stay_home(void)
{
    g_autoptr(test_problem) problem = problem_of("a=3 b=1 c=1 b>c=9", 3);

    ASSERT_PLAN_BY(problem, PLAN_LIST, "b:p@0 a:q@0 c:p@1 =3");
}

/* On one machine, the plan shows the order.
 *
 *     a 2 -> b 5 -> c 1       b-levels: a 8, b 6, c 1, d 7, e 3, f 2, g 4
 *     d 4 -> e 3              t-levels: b 2, c 7, e 4, the others 0
 *     f 1 -> c
 *     g 4 */
static void test_each_priority_gives_its_order(void)
{
    g_autoptr(test_problem) problem =
        problem_of("a=2 b=5 c=1 d=4 e=3<12 f=1 g=4<10 a>b b>c d>e f>c", 1);

    ASSERT_LIST_BY(problem, PRIORITY_B_LEVEL, "a:p@0 d:p@2 b:p@6 g:p@11 e:p@15 f:p@18 c:p@19 =20");
    ASSERT_LIST_BY(problem, PRIORITY_T_LEVEL, "a:p@0 d:p@2 g:p@6 f:p@10 b:p@11 e:p@16 c:p@19 =20");
    ASSERT_LIST_BY(problem, PRIORITY_LEVEL_SUM,
                   "a:p@0 b:p@2 d:p@7 e:p@11 g:p@14 f:p@18 c:p@19 =20");
    ASSERT_LIST_BY(problem, PRIORITY_CRITICAL_PATH,
                   "a:p@0 b:p@2 f:p@7 c:p@8 d:p@9 g:p@13 e:p@17 =20");
    ASSERT_LIST_BY(problem, PRIORITY_DEADLINE, "d:p@0 g:p@4 e:p@8 a:p@11 b:p@13 f:p@18 c:p@19 =20");
}

static void test_of_equal_tasks_the_first_in_the_graph_goes_first(void)
{
    g_autoptr(test_problem) problem = problem_of("a=1 b=0.3 c=0.1 d=0.2 a>b c>d", 1);

    /* The level of c is 0.1 + 0.2, which a double holds as more than 0.3. */
    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:p@0 b:p@1 c:p@1.3 d:p@1.4 =1.6");
}

static void test_only_heft_goes_back_to_a_gap(void)
{
    g_autoptr(test_problem) problem = problem_of("a=p:4 b=q:5 c=q:4 a>b", 2);

    ASSERT_PLAN_BY(problem, PLAN_LIST, "a:p@0 b:q@4 c:q@9 =13");
    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:p@0 c:q@0 b:q@4 =9");
}

static void test_heft_leaves_a_free_lane_whole(void)
{
    g_autoptr(test_problem) problem = problem_of("a=2 b=6 c=5 a>b", 1);

    machine_of(problem, 0)->lanes = 2;
    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:p@0 c:p@0 b:p@2 =8");
}

static void test_heft_gives_the_plan_of_its_paper(void)
{
    g_autoptr(test_problem) problem = example_of_the_heft_paper();
    struct task_plan *plan = valid_plan(problem, (struct plan_options){ .algorithm = PLAN_HEFT });

    CU_ASSERT_DOUBLE_EQUAL(plan_measure(problem, plan).slr, 80.0 / 41, 1e-12);
    CU_ASSERT_DOUBLE_EQUAL(plan_measure(problem, plan).speedup, 127.0 / 80, 1e-12);
    ASSERT_PLAN(
        problem, plan,
        "t1:r@0 t3:r@9 t4:q@18 t6:q@26 t2:p@27 t5:r@28 t7:r@38 t9:q@56 t8:p@57 t10:q@73 =80");
}

static void test_round_robin_heeds_neither_speed_nor_data(void)
{
    g_autoptr(test_problem) problem = problem_of("a=1 b=1 c=1 d=1 d>a=5", 2);

    machine_of(problem, 1)->speed = 0.1;
    ASSERT_PLAN_BY(problem, PLAN_ROUND_ROBIN, "b:q@0 c:p@0 d:q@10 a:p@25 =26");
}

static void test_round_robin_gives_each_lane_a_turn(void)
{
    g_autoptr(test_problem) problem = independent(5, 1, 2);

    machine_of(problem, 1)->lanes = 2;
    ASSERT_PLAN_BY(problem, PLAN_ROUND_ROBIN, "a:p@0 b:q@0 c:q@0 d:p@1 e:q@1 =2");
}

static void test_round_robin_passes_a_task_on_to_where_it_can_run(void)
{
    g_autoptr(test_problem) problem = problem_of("a=1 b=p:1 c=1", 3);

    ASSERT_PLAN_BY(problem, PLAN_ROUND_ROBIN, "a:p@0 c:r@0 b:p@1 =2");
}

UNIT_SUITE(list_plan)
{
    CU_ADD_TEST(suite, test_equal_tasks_go_round);
    CU_ADD_TEST(suite, test_speed_and_lanes_draw_tasks);
    CU_ADD_TEST(suite, test_the_longest_way_goes_first_and_heavy_edges_stay_home);
    CU_ADD_TEST(suite, test_each_priority_gives_its_order);
    CU_ADD_TEST(suite, test_of_equal_tasks_the_first_in_the_graph_goes_first);
    CU_ADD_TEST(suite, test_only_heft_goes_back_to_a_gap);
    CU_ADD_TEST(suite, test_heft_leaves_a_free_lane_whole);
    CU_ADD_TEST(suite, test_heft_gives_the_plan_of_its_paper);
    CU_ADD_TEST(suite, test_round_robin_heeds_neither_speed_nor_data);
    CU_ADD_TEST(suite, test_round_robin_gives_each_lane_a_turn);
    CU_ADD_TEST(suite, test_round_robin_passes_a_task_on_to_where_it_can_run);
}
