
#include "plan/timeline.h"
#include "unit/plan/plans.h"
#include "unit/plan/seeded_graphs.h"
#include "unit/seeds.h"
#include "unit/unit.h"

static void test_a_task_fills_only_a_gap_that_leaves_its_margin(void)
{
    g_autoptr(test_problem) problem = problem_of("{'tasks': [{'name': 'a', 'cost': 4}]}", 1);

    problem->taken = (struct placement[]){
        { 0, 0, 12, 20 }, { 0, 0, 0, 2 }, { 0, 0, 6, 7 }, { 0, 0, 0.5, 1 }, { NO_MACHINE, 0, 3, 3 },
    };
    problem->taken_count = 5;
    for (enum plan_algorithm each = 0; each < PLAN_ALGORITHMS; each++) {
        problem->margin = 0;
        ASSERT_PLAN_BY(problem, each, "a:p@2 =6");
        problem->margin = 0.25;
        ASSERT_PLAN_BY(problem, each, "a:p@7 =11");
        problem->margin = 0.5;
        ASSERT_PLAN_BY(problem, each, "a:p@20 =24");
    }
}

/* The end of a second graph in the gaps of a first, over its end after the first. The validator
 * keeps it from delaying the first. */
static double filled_over_appended(guint32 seed)
{
    struct graph_recipe recipe = graph_recipe_of_seed(seed);
    g_autoptr(test_problem) first = problem_of_graph(seeded_graph_new(recipe), 0);
    struct task_plan *plan = valid_plan(first, (struct plan_options){ .effort = 0.02 });
    g_autoptr(test_problem) second = NULL;
    double appended, filled;

    recipe.family = (recipe.family + 1) % GRAPH_FAMILIES;
    second = problem_of_graph(seeded_graph_new(recipe), 0);
    appended = plan->makespan + best_makespan(second, 0.05);
    second->taken = plan->tasks;
    second->taken_count = plan->size;
    second->margin = 0.1;
    filled = best_makespan(second, 0.05);
    task_plan_free(plan);
    return filled / appended;
}

/* Each family at each ratio of data, with 50 tasks on 8 machines. */
static void test_a_second_graph_ends_sooner_in_the_gaps_than_after_the_first(void)
{
    for (guint32 seed = 140; seed < 160; seed++)
        CU_ASSERT(filled_over_appended(seed) < 1);
}

/* On q, a would end first, and b at 53. */
static void test_a_gap_lures_no_algorithm_to_a_later_end(void)
{
    g_autoptr(test_problem) problem = problem_of("a=p:1,q:2 b=p:1 a>b=50", 2);

    problem->taken = &(struct placement){ 0, 0, 0, 5 };
    problem->taken_count = 1;
    for (enum plan_algorithm each = 0; each < PLAN_ALGORITHMS; each++)
        ASSERT_PLAN_BY(problem, each, "a:p@5 b:p@6 =7");
}

/* Each family at each ratio of data, with 100 tasks on 2 machines. */
static void test_it_ends_no_later_where_gaps_are_few(void)
{
    for (guint32 seed = 200; seed < 220; seed++)
        CU_ASSERT(!plan_is_after(filled_over_appended(seed), 1));
}

/* The timeline against a plain search, on whole numbers. */

enum { LANES = 3, TAKEN = 12, BOOKINGS = 150 };

static bool is_free(const struct placement *busy, int count, struct placement wish, double margin)
{
    for (int i = 0; i < count; i++) {
        double reach = wish.finish + (i < TAKEN ? (wish.finish - wish.start) * margin : 0);

        if (busy[i].lane == wish.lane && wish.start < busy[i].finish && busy[i].start < reach)
            return false;
    }
    return true;
}

static double plain_earliest(const struct placement *busy, int count, int ready, int length,
                             double margin)
{
    for (int start = ready;; start++) {
        for (int lane = 0; lane < LANES; lane++) {
            if (is_free(busy, count, (struct placement){ 0, lane, start, start + length }, margin))
                return start;
        }
    }
}

static bool finds_the_earliest_starts(GRand *dice)
{
    struct placement busy[TAKEN + BOOKINGS];
    struct plan_problem problem = { .machines = &(struct plan_machine){ .lanes = LANES },
                                    .machine_count = 1,
                                    .taken = busy,
                                    .taken_count = TAKEN,
                                    .margin = unit_below(dice, 2) * 0.5 };
    int shortest = unit_below(dice, 3);
    struct timeline *timeline;
    bool holds = true;

    for (int i = 0; i < TAKEN; i++) {
        int start = unit_below(dice, 200);

        busy[i] = (struct placement){ 0, i % LANES, start, start + 1 + unit_below(dice, 20) };
    }
    timeline = timeline_new(&problem, shortest);
    for (int count = TAKEN; holds && count < TAKEN + BOOKINGS; count++) {
        int ready = unit_below(dice, 250), length = shortest + unit_below(dice, 8);
        double start = timeline_earliest(timeline, 0, ready, length);
        int lane = timeline_book(timeline, 0, start, length, IDLE_TIME_KEPT);

        busy[count] = (struct placement){ 0, lane, start, start + length };
        holds = start == plain_earliest(busy, count, ready, length, problem.margin) &&
                is_free(busy, count, busy[count], problem.margin);
    }
    timeline_free(timeline);
    return holds;
}

static void test_the_timeline_misses_no_gap(void)
{
    unit_try_seeds(100, finds_the_earliest_starts);
}

UNIT_SUITE(gaps)
{
    CU_ADD_TEST(suite, test_a_task_fills_only_a_gap_that_leaves_its_margin);
    CU_ADD_TEST(suite, test_a_second_graph_ends_sooner_in_the_gaps_than_after_the_first);
    CU_ADD_TEST(suite, test_a_gap_lures_no_algorithm_to_a_later_end);
    CU_ADD_TEST(suite, test_it_ends_no_later_where_gaps_are_few);
    CU_ADD_TEST(suite, test_the_timeline_misses_no_gap);
}
