#include "unit/plan/plans.h"
#include "unit/unit.h"

/* HEFT takes p for a, where it ends first, and is then held there by the edge. */
static void test_a_path_goes_whole_to_where_it_ends_first(void)
{
    g_autoptr(test_problem) problem = problem_of("a=p:1,q:2 b=p:9,q:2 a>b=20", 2);

    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:p@0 b:p@1 =10");
    ASSERT_PLAN_BY(problem, PLAN_PCH, "a:q@0 b:q@2 =4");
}

static test_problem *diamond(int bytes)
{
    g_autofree char *text = g_strdup_printf("a=1 b=3 c=5 d=1 a>b a>c b>d=%d c>d=%d", bytes, bytes);

    return problem_of(text, 2);
}

/* The paths are a and c, which stops at the join, and then b and d. */
static void test_a_path_follows_the_longest_way_and_ends_with_a_join_that_it_completes(void)
{
    g_autoptr(test_problem) light = diamond(1);
    g_autoptr(test_problem) heavy = diamond(10);

    ASSERT_PLAN_BY(light, PLAN_PCH, "a:p@0 c:p@1 b:q@1 d:q@7 =8");
    ASSERT_PLAN_BY(heavy, PLAN_PCH, "a:p@0 c:p@1 b:p@6 d:p@9 =10");
}

/* b would end sooner on q, but j would then wait for data. */
static void test_a_path_goes_where_its_successor_starts_soonest(void)
{
    g_autoptr(test_problem) problem = problem_of("a=3 b=2 c=1 j=1 a>j=10 b>j=10 c>j=10", 2);

    ASSERT_PLAN_BY(problem, PLAN_PCH, "a:p@0 b:p@3 c:p@5 j:p@6 =7");
    ASSERT_PLAN_BY(problem, PLAN_HEFT, "a:p@0 b:q@0 c:q@2 j:p@13 =14");
}

/* The levels of both b and c add up to 4. */
static void test_of_equal_successors_a_path_follows_the_higher_b_level(void)
{
    g_autoptr(test_problem) problem = problem_of("a=1 b=1 c=3 x=3 a>b a>c x>b", 1);

    ASSERT_PLAN_BY(problem, PLAN_PCH, "a:p@0 c:p@1 x:p@4 b:p@7 =8");
}

static void test_a_path_breaks_where_no_machine_could_run_it_all(void)
{
    g_autoptr(test_problem) problem = problem_of("a=p:1 b=1 c=q:1 a>b b>c", 2);

    ASSERT_PLAN_BY(problem, PLAN_PCH, "a:p@0 b:p@1 c:q@2 =3");
}

UNIT_SUITE(path_clustering)
{
    CU_ADD_TEST(suite, test_a_path_goes_whole_to_where_it_ends_first);
    CU_ADD_TEST(suite, test_a_path_follows_the_longest_way_and_ends_with_a_join_that_it_completes);
    CU_ADD_TEST(suite, test_a_path_goes_where_its_successor_starts_soonest);
    CU_ADD_TEST(suite, test_of_equal_successors_a_path_follows_the_higher_b_level);
    CU_ADD_TEST(suite, test_a_path_breaks_where_no_machine_could_run_it_all);
}
