/* task_order.h - the orders in which tasks are planned. In each, a task comes after its inputs.
 * Results are freed with g_free(). Internal to src/plan. */
#ifndef XP_PLAN_TASK_ORDER_H
#define XP_PLAN_TASK_ORDER_H

#include "plan/cost_table.h"
#include "plan/plan.h"

struct task_key {
    double first;
    double second;
};

static inline bool task_key_is_less(struct task_key one, struct task_key other)
{
    return one.first != other.first ? one.first < other.first : one.second < other.second;
}

/* Of the tasks whose inputs have come, the one with the least key is next, or of equals the first
 * in the graph. `keys` is by task. */
int *task_order_new(const struct cost_table *costs, const struct task_key *keys);
int *task_order_by_priority(const struct cost_table *costs, enum plan_priority priority);

/* By task: the keys that give that order. */
struct task_key *task_priority_keys(const struct cost_table *costs, enum plan_priority priority);

/* By task, and of mean times: the longest way from its start to the graph's end. */
double *task_b_levels(const struct cost_table *costs);
/* The same for the longest way to its start, from the problem's `now` or a settled task. */
double *task_t_levels(const struct cost_table *costs);

#endif
