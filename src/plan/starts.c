/* starts.c - plans that differ in kind, from which a search sets out. It moves few tasks at a time,
 * and would not find its way from one to another. */
#include "plan/algorithms.h"
#include "plan/search.h"

static void plan_on_one_machine(struct placer *placer)
{
    plan_by_leaning(placer, (struct leaning){ .machines = 1 });
}

/* Unless its table would cost more than a few sweeps. */
static void plan_with_lookahead(struct placer *placer)
{
    const struct cost_table *costs = placer->costs;
    double steps = 2.0 * task_graph_edge_count(costs->problem->graph) * costs->machine_count;
    bool is_cheap = costs->keeps_rows && steps < 4 * sweep_steps(costs);

    plan_by_leaning(placer, (struct leaning){ costs->machine_count, .looks_ahead = is_cheap });
}

static void plan_thriftily(struct placer *placer)
{
    plan_by_leaning(placer, (struct leaning){ placer->costs->machine_count, .thrift = 1 });
}

static void plan_meanly(struct placer *placer)
{
    plan_by_leaning(placer, (struct leaning){ placer->costs->machine_count, .thrift = 4 });
}

static const struct start {
    void (*algorithm)(struct placer *placer);
    bool is_backward;
} starts[] = {
    { plan_on_one_machine, false }, { plan_with_lookahead, false }, { plan_by_heft, true },
    { plan_thriftily, false },      { plan_by_pch, true },          { plan_by_heft, false },
    { plan_by_pch, false },         { plan_meanly, false },
};

static void start_with(struct search *search, const struct start *start, double end)
{
    if (start->is_backward) {
        mirror_set_end(search->mirror, end, search->heeds_deadlines);
        start->algorithm(search->mirror->placer);
        sweep_forward_in_place(search);
    } else {
        start->algorithm(search->forward);
    }
}

/* After the table come the stronger half of the machines, the stronger quarter, and so on. */
bool start_make(struct search *search, int number, const struct task_plan *leader)
{
    int halvings = number - (int)G_N_ELEMENTS(starts), machines;

    if (number == 0) {
        plan_by_starts(search->forward, leader->tasks);
    } else if (halvings <= 0) {
        start_with(search, &starts[number - 1], leader->makespan);
    } else {
        if ((machines = search->forward->costs->machine_count >> halvings) < 2)
            return false;
        plan_by_leaning(search->forward, (struct leaning){ .machines = machines });
    }
    return true;
}
