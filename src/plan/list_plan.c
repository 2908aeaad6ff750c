/* list_plan.c - the algorithms that fix an order, and then choose each task's machine in turn. */
#include <math.h>

#include "plan/algorithms.h"
#include "plan/task_order.h"

static void put_each_soonest(struct placer *placer, enum plan_priority priority,
                             enum machine_tie tie)
{
    g_autofree int *order = task_order_by_priority(placer->costs, priority);

    for (int place = 0; place < placer->costs->size; place++)
        placer_put_soonest(placer, order[place], tie);
}

void plan_by_list(struct placer *placer, enum plan_priority priority)
{
    placer_begin(placer, IDLE_TIME_LOST);
    put_each_soonest(placer, priority, TIE_TO_LONGEST_WITHOUT);
}

void plan_by_heft(struct placer *placer)
{
    placer_begin(placer, IDLE_TIME_KEPT);
    put_each_soonest(placer, PRIORITY_B_LEVEL, TIE_TO_FIRST);
}

static bool can_run(const struct cost_table *costs, int task, int machine)
{
    return machine >= 0 && machine < costs->machine_count &&
           !isinf(cost_table_time(costs, task, machine));
}

/* Takes the keys. */
static void put_each_where_it_was(struct placer *placer, struct task_key *keys,
                                  const struct placement *earlier)
{
    const struct cost_table *costs = placer->costs;
    g_autofree int *order = task_order_new(costs, keys);

    g_free(keys);
    for (int place = 0; place < costs->size; place++) {
        int task = order[place], machine = earlier[task].machine;

        if (cost_table_is_open(costs, task) && can_run(costs, task, machine))
            placer_put(placer, task, machine);
        else
            placer_put_soonest(placer, task, TIE_TO_LONGEST_WITHOUT);
    }
}

void plan_like(struct placer *placer, const struct task_plan *earlier)
{
    struct task_key *keys = g_new0(struct task_key, placer->costs->size);

    for (int place = 0; place < placer->costs->size; place++)
        keys[earlier->order[place]].first = place;
    placer_begin(placer, IDLE_TIME_LOST);
    put_each_where_it_was(placer, keys, earlier->tasks);
}

void plan_by_starts(struct placer *placer, const struct placement *tasks)
{
    struct task_key *keys = g_new(struct task_key, placer->costs->size);

    for (int task = 0; task < placer->costs->size; task++)
        keys[task] = (struct task_key){ tasks[task].start, tasks[task].finish };
    placer_begin(placer, IDLE_TIME_KEPT);
    put_each_where_it_was(placer, keys, tasks);
}

/* One round, in which each machine comes once for each of its lanes; or as much as is needed. */
static GArray *round_of(const struct cost_table *costs)
{
    GArray *round = g_array_new(FALSE, FALSE, sizeof(int));

    for (int lane = 0, most_lanes = 1; lane < most_lanes && (int)round->len < costs->size; lane++) {
        for (int machine = 0; machine < costs->machine_count; machine++) {
            int lanes = costs->problem->machines[machine].lanes;

            most_lanes = MAX(most_lanes, lanes);
            if (lane < lanes)
                g_array_append_val(round, machine);
        }
    }
    return round;
}

/* A task that cannot run where its turn falls takes the next machine where it can. */
void plan_by_round_robin(struct placer *placer)
{
    const struct cost_table *costs = placer->costs;
    g_autoptr(GArray) round = round_of(costs);
    struct placement *tasks = g_new0(struct placement, costs->size);
    int *order = g_new(int, costs->size);
    unsigned turn = 0;

    for (int task = 0; task < costs->size; task++) {
        int *machine = &tasks[task].machine;

        order[task] = task;
        if (!cost_table_is_open(costs, task))
            continue;
        *machine = g_array_index(round, int, turn++ % round->len);
        while (!can_run(costs, task, *machine))
            *machine = (*machine + 1) % costs->machine_count;
    }
    plan_like(placer, &(struct task_plan){ .tasks = tasks, .order = order, .size = costs->size });
    g_free(tasks);
    g_free(order);
}
