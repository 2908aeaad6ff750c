#include <math.h>

#include "unit/plan/plans.h"
#include "unit/plan/seeded_graphs.h"
#include "unit/seeds.h"
#include "unit/unit.h"

#define NO_SEARCH 1e-9 /* as an effort */

static double best_over_heft(const struct plan_problem *problem, double effort)
{
    return best_makespan(problem, effort) / valid_makespan(problem, PLAN_HEFT);
}

/* Any 20 in a row have each family at each ratio of data. */
static struct graph_recipe scattered_recipe(guint32 number)
{
    return graph_recipe_of_seed(number * 61 % SEEDED_GRAPHS);
}

/* With XP_SEEDS of 500 or more, it is the whole set at the usual effort. */
static void test_best_is_never_longer_than_heft_and_seven_percent_shorter_on_average(void)
{
    struct seeds seeds = unit_seeds(40);
    guint32 count = CLAMP(seeds.end - seeds.first, 40, SEEDED_GRAPHS);
    double sum = 0;

    for (guint32 i = 0; i < count; i++) {
        g_autoptr(test_problem) problem =
            problem_of_graph(seeded_graph_new(scattered_recipe(i)), 0);
        double ratio = best_over_heft(problem, count == SEEDED_GRAPHS ? 1 : 0.1);

        CU_ASSERT(ratio <= 1);
        sum += ratio;
    }
    CU_ASSERT(sum / count <= 0.93);
}

/* A search that misjudged these would still give valid plans, but no better ones. */
static void test_the_search_gains_with_lanes_staged_files_and_gaps(void)
{
    enum { LANES, STAGED, GAPS, KINDS, GRAPHS = 10 };

    for (int kind = 0; kind < KINDS; kind++) {
        double sum = 0;

        for (guint32 seed = 128; seed < 128 + GRAPHS; seed++) {
            g_autoptr(test_problem) problem =
                problem_of_graph(seeded_graph_new(graph_recipe_of_seed(seed)), 0);
            struct task_plan *first =
                valid_plan(problem, (struct plan_options){ .algorithm = PLAN_LIST });

            machine_of(problem, 0)->lanes = machine_of(problem, 1)->lanes = kind == LANES ? 2 : 1;
            problem->stages_files = kind == STAGED;
            problem->taken = first->tasks;
            problem->taken_count = kind == GAPS ? first->size : 0;
            sum += best_makespan(problem, 0.1) / best_makespan(problem, NO_SEARCH);
            task_plan_free(first);
        }
        CU_ASSERT(sum / GRAPHS < 0.95);
    }
}

/* Each task of a window then has a lane of its own, and another to try. */
static void test_a_wide_graph_on_many_machines(void)
{
    struct graph_recipe recipe = {
        .tasks = 400, .machines = 100, .ccr = 1, .spread = 1, .shape = 4, .parents = 3
    };
    g_autoptr(test_problem) problem = problem_of_graph(seeded_graph_new(recipe), 0);

    CU_ASSERT(best_over_heft(problem, 0.2) < 0.95);
}

/* The optimum */

enum { FEW_TASKS = 7, FEW_MACHINES = 3 };

struct attempt {
    bool is_placed[FEW_TASKS];
    struct placement tasks[FEW_TASKS];
    double ends[FEW_MACHINES];
    double makespan;
    int count;
};

/* INFINITY while an input is not placed. */
static double start_in(const struct plan_problem *problem, const struct attempt *attempt, int task,
                       int machine)
{
    struct task_edges inputs = task_graph_predecessors(problem->graph, task);
    double start = attempt->ends[machine];

    for (int i = 0; i < inputs.count; i++) {
        struct placement from = attempt->tasks[inputs.at[i].task];

        if (!attempt->is_placed[inputs.at[i].task])
            return INFINITY;
        start = fmax(start, from.finish +
                                plan_edge_time(problem, from.machine, machine, inputs.at[i].bytes));
    }
    return start;
}

/* Tries each order and each machine. Returns `shortest` unless it finds less. */
static double optimum(const struct plan_problem *problem, struct attempt attempt, double shortest)
{
    if (attempt.count == FEW_TASKS)
        return attempt.makespan;
    for (int i = 0; i < FEW_TASKS * FEW_MACHINES; i++) {
        int task = i / FEW_MACHINES, machine = i % FEW_MACHINES;
        struct attempt next = attempt;

        if (attempt.is_placed[task])
            continue;
        next.ends[machine] =
            start_in(problem, &attempt, task, machine) + plan_task_time(problem, task, machine);
        next.tasks[task] = (struct placement){ machine, .finish = next.ends[machine] };
        next.makespan = fmax(next.makespan, next.ends[machine]);
        next.is_placed[task] = true;
        next.count++;
        if (next.makespan < shortest)
            shortest = optimum(problem, next, shortest);
    }
    return shortest;
}

static void test_best_finds_the_optimum_of_small_graphs(void)
{
    g_autoptr(test_problem) example = example_of_the_heft_paper();

    CU_ASSERT_EQUAL(valid_makespan(example, PLAN_BEST), 73);
    for (guint32 seed = 0; seed < 20; seed++) {
        struct graph_recipe recipe = graph_recipe_of_seed(seed);
        g_autoptr(test_problem) problem = NULL;
        double makespan;

        recipe.family = seed % 2 ? FAMILY_FORK_JOIN : FAMILY_LAYERED;
        recipe.tasks = FEW_TASKS;
        recipe.machines = FEW_MACHINES;
        problem = problem_of_graph(seeded_graph_new(recipe), 0);
        makespan = valid_makespan(problem, PLAN_BEST);
        CU_ASSERT(!plan_is_after(makespan, optimum(problem, (struct attempt){ 0 }, makespan)));
    }
}

/* Deadlines */

static test_problem *with_deadlines(double of_a, double of_c)
{
    g_autofree char *text = g_strdup_printf(
        "{'tasks': [{'name': 'a', 'cost': {'p': 2}, 'deadline': %g}, {'name': 'b', 'cost': {'q': "
        "5}},"
        "{'name': 'c', 'cost': {'p': 1}, 'deadline': %g}], 'edges': [{'from': 'a', 'to': 'b'}]}",
        of_a, of_c);

    return problem_of(text, 2);
}

static void test_best_is_longer_only_to_keep_all_deadlines(void)
{
    g_autoptr(test_problem) loose = with_deadlines(3, 3);
    g_autoptr(test_problem) tight = with_deadlines(3, 1);
    g_autoptr(test_problem) hopeless = with_deadlines(2.5, 1);

    ASSERT_PLAN_BY(loose, PLAN_BEST, "a:p@0 b:q@2 c:p@2 =7");
    ASSERT_PLAN_BY(tight, PLAN_BEST, "c:p@0 a:p@1 b:q@3 =8");
    ASSERT_PLAN_BY(hopeless, PLAN_BEST, "a:p@0 b:q@2 c:p@2 =7");
}

/* Each fourth task gets a deadline from a good plan, with a twentieth to spare. */
static bool keeps_deadlines_that_can_be_kept(guint32 seed)
{
    struct graph_recipe recipe = graph_recipe_of_seed(seed);
    g_autoptr(test_problem) problem = problem_of_graph(seeded_graph_new(recipe), 0);
    struct task_plan *witness = valid_plan(problem, (struct plan_options){ .effort = 0.3 }), *plan;
    bool holds;

    for (int task = seed % 4; task < witness->size; task += 4)
        ((struct task *)task_graph_task(problem->graph, task))->deadline =
            witness->tasks[task].finish * 1.05;
    plan = valid_plan(problem, (struct plan_options){ .effort = 0.5 });
    holds = plan_check_deadlines(problem, plan, NULL) == 0;
    task_plan_free(witness);
    task_plan_free(plan);
    return holds;
}

static void test_the_search_keeps_tight_deadlines(void)
{
    for (guint32 seed = 120; seed < 140; seed++)
        CU_ASSERT(keeps_deadlines_that_can_be_kept(seed));
}

UNIT_SUITE(best_plan)
{
    CU_ADD_TEST(suite, test_best_is_never_longer_than_heft_and_seven_percent_shorter_on_average);
    CU_ADD_TEST(suite, test_the_search_gains_with_lanes_staged_files_and_gaps);
    CU_ADD_TEST(suite, test_a_wide_graph_on_many_machines);
    CU_ADD_TEST(suite, test_best_finds_the_optimum_of_small_graphs);
    CU_ADD_TEST(suite, test_best_is_longer_only_to_keep_all_deadlines);
    CU_ADD_TEST(suite, test_the_search_keeps_tight_deadlines);
}
