#include "unit/plan/trial.h"

#include "unit/seeds.h"
#include "unit/unit.h"

static const char *const names[MOST_MACHINES] = { "p", "q", "r", "P", "s" };
static const char *const sites[] = { NULL, "north", "South", "west" };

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

void trial_set_up(struct trial *trial, GRand *dice, bool has_history)
{
    *trial = (struct trial){ dice, .style = unit_below(dice, STYLE_COUNT) };
    trial->problem.graph = random_graph(trial);
    trial->problem.may_run = one_in(trial, 3) ? bars_some : NULL;
    trial->problem.stages_files = one_in(trial, 3);
    set_up_machines(trial);
    if (has_history)
        set_up_history(trial);
}
