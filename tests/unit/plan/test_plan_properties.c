/* Random problems that use all that a problem may say, with many ties and numbers of all sizes. */
#include <math.h>
#include <string.h>

#include "unit/plan/plans.h"
#include "unit/seeds.h"
#include "unit/unit.h"

enum { MOST_TASKS = 40, MOST_MACHINES = 5, MOST_TAKEN = 20 };

static const char *const names[MOST_MACHINES] = { "p", "q", "r", "P", "s" };
static const char *const sites[] = { NULL, "north", "South", "west" };

struct trial {
    GRand *dice;
    enum { WHOLE_NUMBERS, FRACTIONS, EXTREMES, STYLE_COUNT } style;
    struct plan_problem problem;
    struct plan_machine machines[MOST_MACHINES];
    struct settled_task settled[MOST_TASKS];
    struct placement taken[MOST_TAKEN];
};

static bool one_in(const struct trial *trial, int count)
{
    return unit_below(trial->dice, count) == 0;
}

static double amount(const struct trial *trial)
{
    static const double extremes[] = { 0, 1e-30, 1e-9, 0.1, 1, 3, 1e9, 1e30 };

    if (trial->style == EXTREMES)
        return UNIT_ANY_OF(trial->dice, extremes);
    return trial->style == FRACTIONS ? g_rand_double(trial->dice) * 5 : unit_below(trial->dice, 4);
}

static double rate(const struct trial *trial)
{
    double value = amount(trial);

    return value > 0 ? value : 1;
}

static void add_task(const struct trial *trial, struct task_graph *graph)
{
    struct task *task = task_graph_add_task(graph, "t", amount(trial));

    task->is_milestone = one_in(trial, 10);
    if (one_in(trial, 40))
        task->deadline = 10 * amount(trial);
    for (int i = 0, lists = one_in(trial, 3); lists && i < MOST_MACHINES; i++) {
        if (i == 0 || one_in(trial, 2)) {
            g_array_append_vals(graph->times, &(struct machine_time){ names[i], amount(trial) }, 1);
            task->time_count++;
        }
    }
}

/* Edges go from higher indexes to lower ones. */
static struct task_graph *random_graph(const struct trial *trial)
{
    struct task_graph *graph = task_graph_new();

    graph->default_link = (struct graph_link){ .latency = amount(trial), .bandwidth = rate(trial) };
    for (int i = unit_below(trial->dice, 3); i > 0; i--) {
        struct graph_link link = { { "NORTH", sites[i] }, amount(trial), rate(trial) };

        g_array_append_val(graph->links, link);
    }
    for (int task = 0, size = unit_below(trial->dice, MOST_TASKS); task < size; task++) {
        add_task(trial, graph);
        for (int i = unit_below(trial->dice, 4); i > 0 && task > 0; i--)
            task_graph_add_edge(graph, task, unit_below(trial->dice, task), amount(trial));
    }
    UNIT_REQUIRE(task_graph_seal(graph, NULL) == 0);
    return graph;
}

static struct placement random_placement(const struct trial *trial)
{
    double start = 4 * amount(trial);

    return (struct placement){ unit_below(trial->dice, trial->problem.machine_count + 1) - 1,
                               unit_below(trial->dice, 3), start, start + amount(trial) };
}

static bool bars_some(int task, int machine, XP_UNUSED const void *context)
{
    return machine == 0 || (task + machine) % 3 > 0;
}

static void set_up_machines(struct trial *trial)
{
    trial->problem.machines = trial->machines;
    trial->problem.machine_count = 1 + unit_below(trial->dice, MOST_MACHINES);
    for (int i = 0; i < MOST_MACHINES; i++) {
        trial->machines[i] =
            (struct plan_machine){ names[i], UNIT_ANY_OF(trial->dice, sites), rate(trial),
                                   .lanes = one_in(trial, 3) ? 3 : 1 };
        if (one_in(trial, 4))
            trial->machines[i].inbound = (struct plan_link){ amount(trial), rate(trial) };
    }
}

static void set_up_history(struct trial *trial)
{
    struct plan_problem *problem = &trial->problem;

    problem->now = amount(trial);
    problem->settled = trial->settled;
    for (int task = 0; task < task_graph_size(problem->graph); task++) {
        if (one_in(trial, 5))
            trial->settled[problem->settled_count++] =
                (struct settled_task){ task, random_placement(trial) };
    }
    problem->margin = one_in(trial, 2) ? 0 : 0.25;
    problem->taken = trial->taken;
    problem->taken_count = unit_below(trial->dice, MOST_TAKEN);
    for (int i = 0; i < problem->taken_count; i++)
        trial->taken[i] = random_placement(trial);
}

static void set_up(struct trial *trial, GRand *dice, bool has_history)
{
    *trial = (struct trial){ dice, .style = unit_below(dice, STYLE_COUNT) };
    trial->problem.graph = random_graph(trial);
    trial->problem.may_run = one_in(trial, 3) ? bars_some : NULL;
    trial->problem.stages_files = one_in(trial, 3);
    set_up_machines(trial);
    if (has_history)
        set_up_history(trial);
}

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

    set_up(&trial, dice, g_rand_boolean(dice));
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

    set_up(&trial, dice, false);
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
