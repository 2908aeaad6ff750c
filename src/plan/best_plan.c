#include "plan/best_plan.h"

#include "plan/algorithms.h"

static bool is_late(const struct cost_table *costs, const struct placement *tasks)
{
    for (int task = 0; task < costs->size; task++) {
        if (plan_is_after(tasks[task].finish,
                          task_graph_task(costs->problem->graph, task)->deadline))
            return true;
    }
    return false;
}

static void keep_if_better(const struct placer *placer, struct task_plan **best)
{
    int gain =
        *best ? is_late(placer->costs, (*best)->tasks) - is_late(placer->costs, placer->tasks) : 1;

    if (gain > 0 || (gain == 0 && placer->makespan < (*best)->makespan)) {
        task_plan_free(*best);
        *best = placer_plan(placer);
    }
}

struct task_plan *best_plan_new(struct placer *placer)
{
    static void (*const algorithms[])(struct placer *) = { plan_by_heft, plan_by_pch,
                                                           plan_by_round_robin };
    struct task_plan *best = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++) {
        algorithms[i](placer);
        keep_if_better(placer, &best);
    }
    for (enum plan_priority priority = 0; priority < PLAN_PRIORITIES; priority++) {
        plan_by_list(placer, priority);
        keep_if_better(placer, &best);
    }
    return best;
}
