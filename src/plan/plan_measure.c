/* plan_measure.c - the part of plan.h that says how good a plan is. */
#include <math.h>

#include "base/text.h"
#include "plan/bounds.h"
#include "plan/plan.h"

enum { MOST_OTHERS_NAMED = 5 };

/* Deadlines */

static double deadline_of(const struct plan_problem *problem, int task)
{
    return task_graph_task(problem->graph, task)->deadline;
}

static bool is_late(const struct plan_problem *problem, const struct task_plan *plan, int task)
{
    return plan_is_after(plan->tasks[task].finish, deadline_of(problem, task));
}

/* The deadline that is to blame may be any of theirs. */
static char *other_late_tasks(const struct plan_problem *problem, const struct task_plan *plan,
                              int first)
{
    GString *text = g_string_new(NULL);
    int count = 0;

    for (int place = 0; place < plan->size; place++) {
        int task = plan->order[place];

        if (task != first && is_late(problem, plan, task) && count++ < MOST_OTHERS_NAMED)
            g_string_append_printf(text, "%s \"%s\"", count == 1 ? "; also late:" : ",",
                                   task_graph_task(problem->graph, task)->name);
    }
    if (count > MOST_OTHERS_NAMED)
        g_string_append_printf(text, " and %d more", count - MOST_OTHERS_NAMED);
    return g_string_free(text, FALSE);
}

static int fail_for_deadline(const struct cost_table *costs, const struct task_plan *plan, int late,
                             struct xp_error *err)
{
    const struct plan_problem *problem = costs->problem;
    g_autofree double *ends = bounds_earliest_ends(costs);
    g_autofree char *others = other_late_tasks(problem, plan, late);

    for (int place = 0; place < plan->size; place++) {
        int task = plan->order[place];

        if (plan_is_after(ends[task], deadline_of(problem, task)))
            return xp_fail(err,
                           "task \"%s\" cannot meet its deadline of %.12g: no plan ends it before "
                           "%.12g",
                           task_graph_task(problem->graph, task)->name, deadline_of(problem, task),
                           ends[task]);
    }
    return xp_fail(err, "task \"%s\" misses its deadline of %.12g: this plan ends it at %.12g%s",
                   task_graph_task(problem->graph, late)->name, deadline_of(problem, late),
                   plan->tasks[late].finish, others);
}

int plan_check_deadlines(const struct plan_problem *problem, const struct task_plan *plan,
                         struct xp_error *err)
{
    for (int place = 0; place < plan->size; place++) {
        int task = plan->order[place];
        struct cost_table *costs;

        if (!is_late(problem, plan, task))
            continue;
        if ((costs = cost_table_new(problem, err)))
            fail_for_deadline(costs, plan, task, err);
        if (err)
            xp_one_line(err->text);
        cost_table_free(costs);
        return -1;
    }
    return 0;
}

/* Ratios */

static double longest_path(const struct cost_table *costs)
{
    double *ends = g_new0(double, costs->size);
    double longest = 0;

    for (int place = 0; place < costs->size; place++) {
        int task = costs->sorted[place];
        struct task_edges inputs = costs->inputs[task];

        for (int i = 0; i < inputs.count; i++)
            ends[task] = MAX(ends[task], ends[inputs.at[i].task]);
        ends[task] += costs->shortest_times[task];
        longest = MAX(longest, ends[task]);
    }
    g_free(ends);
    return longest;
}

static double *serial_times(const struct cost_table *costs)
{
    double *sums = g_new0(double, costs->machine_count);

    for (int task = 0; task < costs->size; task++) {
        const double *times =
            cost_table_is_open(costs, task) ? cost_table_times(costs, task) : NULL;

        for (int machine = 0; machine < costs->machine_count; machine++)
            sums[machine] += times ? times[machine] : costs->shortest_times[task];
    }
    return sums;
}

static double serial_time(const struct cost_table *costs)
{
    double *sums = serial_times(costs);
    double least = INFINITY, sum_of_shortest = 0;

    for (int task = 0; task < costs->size; task++)
        sum_of_shortest += costs->shortest_times[task];
    for (int machine = 0; machine < costs->machine_count; machine++)
        least = MIN(least, sums[machine]);
    g_free(sums);
    return isinf(least) ? sum_of_shortest : least;
}

static struct cost_table *costs_of_computation(const struct plan_problem *problem,
                                               struct plan_problem *computation)
{
    struct cost_table *costs;

    *computation = *problem;
    computation->stages_files = false;
    costs = cost_table_new(computation, NULL);
    g_assert(costs); /* or there would be no plan */
    return costs;
}

double *plan_serial_times(const struct plan_problem *problem)
{
    struct plan_problem computation;
    struct cost_table *costs = costs_of_computation(problem, &computation);
    double *sums = serial_times(costs);

    cost_table_free(costs);
    return sums;
}

static double ratio(double over, double under)
{
    if (under > 0)
        return over / under;
    return over > 0 ? INFINITY : 1;
}

struct plan_measures plan_measure(const struct plan_problem *problem, const struct task_plan *plan)
{
    struct plan_problem computation;
    struct cost_table *costs = costs_of_computation(problem, &computation);
    struct plan_measures measures;
    double outset = problem->now;

    for (int i = 0; i < problem->settled_count; i++)
        outset = MIN(outset, problem->settled[i].at.start);
    measures.slr = ratio(plan->makespan - outset, longest_path(costs));
    measures.speedup = ratio(serial_time(costs), plan->makespan - outset);
    cost_table_free(costs);
    return measures;
}
