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
