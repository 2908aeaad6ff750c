/* sweep.c - a sweep has put the tasks before the one in hand, and knows from the opposite plan how
 * long those after it take. So it can judge a machine for the task in O(1). */
#include <math.h>

#include "plan/search.h"

double sweep_steps(const struct cost_table *costs)
{
    const struct plan_problem *problem = costs->problem;
    double lanes = 0, links = costs->links.inlet_count + costs->links.outlet_count + 2;

    for (int machine = 0; machine < costs->machine_count; machine++)
        lanes += problem->machines[machine].lanes;
    return costs->size *
               (300.0 + 12 * costs->machine_count + lanes / MAX(costs->machine_count, 1)) +
           3 * links * task_graph_edge_count(problem->graph) + 5 * lanes +
           200.0 * (problem->settled_count + problem->taken_count) + 1000;
}

/* For the task in hand. The arrays are by machine. */
struct prospects {
    const struct timeline *timeline;
    const struct lane_need *own, *opposite;
    const struct lane_need *forward, *backward; /* the same two */
    const double *times;
    const double *queues;
};

/* The longest way through the task on that machine, or any length from `limit` on.
 *
 * Where files are staged, the forward length has the task's own fetches, and the backward one those
 * that its place causes its receivers. */
static double way_through(const struct prospects *prospects, int machine, double limit)
{
    double ready = prospects->own[machine].ready, length = prospects->forward[machine].length;
    double rest = MAX(prospects->opposite[machine].ready, prospects->queues[machine]);

    if (length == INFINITY)
        return INFINITY;
    rest += length + (prospects->backward[machine].length - prospects->times[machine]);
    if (ready + rest >= limit)
        return limit;
    return timeline_earliest(prospects->timeline, machine, ready, length) + rest;
}

/* A task stays where it was, unless another machine is better. */
static int best_machine(struct search *search, struct placer *own, struct placer *opposite,
                        int task)
{
    struct prospects prospects = {
        .timeline = own->timeline,
        .own = placer_needs(own, task),
        .opposite = placer_needs(opposite, task),
        .times = cost_table_times(own->costs, task),
        .queues = search->guide->least_queues,
    };
    int best = opposite->tasks[task].machine;
    double shortest;

    prospects.forward = own == search->forward ? prospects.own : prospects.opposite;
    prospects.backward = own == search->forward ? prospects.opposite : prospects.own;
    shortest = way_through(&prospects, best, INFINITY);
    for (int machine = 0; machine < own->costs->machine_count; machine++) {
        double way = way_through(&prospects, machine, shortest);

        if (way < shortest) {
            shortest = way;
            best = machine;
        }
    }
    return best;
}

static void put(struct search *search, struct placer *own, int task, int machine)
{
    struct lane_need need = placer_need(own, task, machine);

    if (own != search->forward && own->costs->problem->stages_files)
        need.length = placer_need(search->forward, task, machine).length;
    placer_put_for(own, task, machine, need);
}

static void sweep(struct search *search, struct placer *own, struct placer *opposite, bool moves)
{
    guide_begin(search->guide, own->costs, opposite);
    placer_begin(own, IDLE_TIME_KEPT);
    for (int place = 0; place < own->costs->size; place++) {
        int task = search->guide->order[place];

        if (placer_put_fixed(own, task))
            continue;
        guide_pass(search->guide, task);
        put(search, own, task,
            moves ? best_machine(search, own, opposite, task) : opposite->tasks[task].machine);
    }
}

/* With many lanes, or staged files, the choices rest on estimates, and can do harm. */
void sweep_backward(struct search *search)
{
    struct placer *forward = search->forward, *backward = search->mirror->placer;
    double length = forward->makespan - forward->costs->problem->now;

    mirror_set_end(search->mirror, forward->makespan, search->heeds_deadlines);
    sweep(search, backward, forward, true);
    if (plan_is_after(backward->makespan, length))
        sweep(search, backward, forward, false);
}

void sweep_forward(struct search *search)
{
    sweep(search, search->forward, search->mirror->placer, true);
}

void sweep_forward_in_place(struct search *search)
{
    sweep(search, search->forward, search->mirror->placer, false);
}
