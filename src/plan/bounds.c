#include "plan/bounds.h"

double *bounds_earliest_ends(const struct cost_table *costs)
{
    double *ends = g_new0(double, costs->size);

    for (int place = 0; place < costs->size; place++) {
        int task = costs->sorted[place];
        struct task_edges inputs = costs->inputs[task];
        double start = costs->is_milestone[task] ? 0 : costs->problem->now;

        for (int i = 0; i < inputs.count; i++)
            start = MAX(start, ends[inputs.at[i].task]);
        ends[task] = costs->settled[task] ? costs->settled[task]->finish
                                          : start + costs->shortest_times[task];
    }
    return ends;
}

double bounds_makespan(const struct cost_table *costs)
{
    double *ends = bounds_earliest_ends(costs);
    double latest = 0, work = 0, lanes = 0;

    for (int task = 0; task < costs->size; task++) {
        latest = MAX(latest, ends[task]);
        work += cost_table_is_open(costs, task) ? costs->shortest_times[task] : 0;
    }
    for (int machine = 0; machine < costs->machine_count; machine++)
        lanes += costs->problem->machines[machine].lanes;
    g_free(ends);
    return work > 0 ? MAX(latest, costs->problem->now + work / lanes) : latest;
}

bool bounds_rule_out_deadlines(const struct cost_table *costs)
{
    double *ends = bounds_earliest_ends(costs);
    bool is_late = false;

    for (int task = 0; task < costs->size; task++)
        is_late |=
            plan_is_after(ends[task], task_graph_task(costs->problem->graph, task)->deadline);
    g_free(ends);
    return is_late;
}
