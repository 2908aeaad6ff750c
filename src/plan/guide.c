#include "plan/guide.h"

#include <math.h>

#include "plan/task_order.h"

struct guide *guide_new(const struct cost_table *costs)
{
    struct guide *guide = g_new0(struct guide, 1);
    int *first_lanes = g_new0(int, costs->machine_count + 1);

    for (int machine = 0; machine < costs->machine_count; machine++)
        first_lanes[machine + 1] = first_lanes[machine] + costs->problem->machines[machine].lanes;
    guide->first_lanes = first_lanes;
    guide->queues = g_new(double, first_lanes[costs->machine_count]);
    guide->least_queues = g_new(double, costs->machine_count);
    guide->queues_behind = g_new(double, costs->size);
    return guide;
}

void guide_free(struct guide *guide)
{
    g_free(guide->order);
    g_free(guide->first_lanes);
    g_free(guide->queues);
    g_free(guide->least_queues);
    g_free(guide->queues_behind);
    g_free(guide);
}

int guide_lane_of(const struct guide *guide, int task)
{
    const struct placement *at = &guide->opposite->tasks[task];

    return guide->first_lanes[at->machine] + at->lane;
}

static int *order_by_latest_start(const struct cost_table *costs, const struct placement *opposite)
{
    struct task_key *keys = g_new(struct task_key, costs->size);
    int *order;

    for (int task = 0; task < costs->size; task++)
        keys[task] = (struct task_key){ -opposite[task].finish, -opposite[task].start };
    order = task_order_new(costs, keys);
    g_free(keys);
    return order;
}

void guide_begin(struct guide *guide, const struct cost_table *costs, const struct placer *opposite)
{
    g_free(guide->order);
    guide->order = order_by_latest_start(costs, opposite->tasks);
    guide->opposite = opposite;
    for (int lane = 0; lane < guide->first_lanes[costs->machine_count]; lane++)
        guide->queues[lane] = opposite->costs->problem->now;
    for (int place = costs->size - 1; place >= 0; place--) {
        int task = guide->order[place];

        if (cost_table_is_open(costs, task)) {
            double *queue = &guide->queues[guide_lane_of(guide, task)];

            guide->queues_behind[task] = *queue;
            *queue = MAX(*queue, opposite->tasks[task].finish);
        }
    }
    for (int machine = 0; machine < costs->machine_count; machine++) {
        guide->least_queues[machine] = INFINITY;
        for (int lane = guide->first_lanes[machine]; lane < guide->first_lanes[machine + 1]; lane++)
            guide->least_queues[machine] = MIN(guide->least_queues[machine], guide->queues[lane]);
    }
}

void guide_pass(struct guide *guide, int task)
{
    double *least = &guide->least_queues[guide->opposite->tasks[task].machine];

    guide->queues[guide_lane_of(guide, task)] = guide->queues_behind[task];
    *least = MIN(*least, guide->queues_behind[task]);
}
