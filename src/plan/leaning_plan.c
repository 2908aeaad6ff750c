/* leaning_plan.c - HEFT with a leaning against one of its faults, as a start for the search. */
#include <math.h>

#include "plan/algorithms.h"
#include "plan/task_order.h"

/* The strongest machines */

struct strength {
    double of_site; /* with all that the graph's links treat alike */
    double own;
    int machine;
};

static int compare_strengths(const void *one, const void *other)
{
    const struct strength *a = one, *b = other;

    if (a->of_site != b->of_site)
        return a->of_site > b->of_site ? -1 : 1;
    if (a->own != b->own)
        return a->own > b->own ? -1 : 1;
    return a->machine - b->machine;
}

static void add_speeds(const struct cost_table *costs, int task, struct strength *strengths)
{
    const double *times = cost_table_times(costs, task);

    for (int machine = 0; machine < costs->machine_count; machine++) {
        double speed = times[machine] > 0 ? costs->shortest_times[task] / times[machine] : 1;

        strengths[machine].own += speed * costs->problem->machines[machine].lanes;
    }
}

/* By machine. A single one is chosen by itself, and more from as few sites as can be. */
static bool *strongest_machines(const struct cost_table *costs, int count)
{
    const int *sites = costs->links.outlets + 1;
    struct strength *strengths = g_new0(struct strength, costs->machine_count);
    double *of_sites = g_new0(double, costs->links.outlet_count);
    bool *is_chosen = g_new0(bool, costs->machine_count);

    for (int task = 0; count < costs->machine_count && task < costs->size; task++) {
        if (cost_table_is_open(costs, task))
            add_speeds(costs, task, strengths);
    }
    for (int machine = 0; count > 1 && machine < costs->machine_count; machine++)
        of_sites[sites[machine]] += strengths[machine].own;
    for (int machine = 0; machine < costs->machine_count; machine++) {
        strengths[machine].of_site = of_sites[sites[machine]];
        strengths[machine].machine = machine;
    }
    qsort(strengths, costs->machine_count, sizeof *strengths, compare_strengths);
    for (int i = 0; i < MIN(count, costs->machine_count); i++)
        is_chosen[strengths[i].machine] = true;
    g_free(strengths);
    g_free(of_sites);
    return is_chosen;
}

/* Looking ahead, after the optimistic cost table of Arabnejad and Barbosa's PEFT */

static void add_output(const struct cost_table *costs, double *rests, int task,
                       struct task_edge edge)
{
    int count = costs->machine_count;
    const double *times =
        cost_table_is_open(costs, edge.task) ? cost_table_times(costs, edge.task) : NULL;
    const double *next = &rests[(size_t)edge.task * count];
    double *own = &rests[(size_t)task * count], elsewhere = INFINITY;

    for (int machine = 0; machine < count; machine++)
        elsewhere = MIN(elsewhere, next[machine] + (times ? times[machine] : 0));
    elsewhere += cost_table_mean_edge_time(costs, task, edge);
    for (int machine = 0; machine < count; machine++) {
        double rest = MIN(elsewhere, next[machine] + (times ? times[machine] : 0));

        own[machine] = MAX(own[machine], rest);
    }
}

/* By task and machine: the time from its end there to the graph's, if no lane were ever busy. */
static double *optimistic_rests(const struct cost_table *costs)
{
    double *rests = g_new0(double, (size_t)costs->size * costs->machine_count);

    for (int place = costs->size - 1; place >= 0; place--) {
        int task = costs->sorted[place];

        for (int i = 0; i < costs->outputs[task].count; i++)
            add_output(costs, rests, task, costs->outputs[task].at[i]);
    }
    return rests;
}

/* Planning */

/* NO_MACHINE if it can run on none of those chosen. `rests` may be NULL. */
static int choose(struct placer *placer, int task, const bool *is_chosen, double thrift,
                  const double *rests)
{
    const struct lane_need *needs = placer_needs(placer, task);
    double least = INFINITY;
    int best = NO_MACHINE;

    for (int machine = 0; machine < placer->costs->machine_count; machine++) {
        struct lane_need need = needs[machine];
        double score = need.length * (1 + thrift) + (rests ? rests[machine] : 0);

        if (!is_chosen[machine] || need.ready + score >= least)
            continue;
        score += timeline_earliest(placer->timeline, machine, need.ready, need.length);
        if (score < least) {
            least = score;
            best = machine;
        }
    }
    return best;
}

void plan_by_leaning(struct placer *placer, struct leaning leaning)
{
    const struct cost_table *costs = placer->costs;
    int *order = task_order_by_priority(costs, PRIORITY_B_LEVEL);
    bool *is_chosen = strongest_machines(costs, leaning.machines);
    double *rests = leaning.looks_ahead ? optimistic_rests(costs) : NULL;

    placer_begin(placer, IDLE_TIME_KEPT);
    for (int place = 0; place < costs->size; place++) {
        int task = order[place], machine;

        if (placer_put_fixed(placer, task))
            continue;
        machine = choose(placer, task, is_chosen, leaning.thrift,
                         rests ? &rests[(size_t)task * costs->machine_count] : NULL);
        placer_put(placer, task,
                   machine == NO_MACHINE ? placer_find(placer, task, TIE_TO_FIRST) : machine);
    }
    g_free(order);
    g_free(is_chosen);
    g_free(rests);
}
