#include "plan/task_order.h"

#include <math.h>

/* Sorting. The heap is an array, as GSequence would allocate for each task in each pass. */

struct candidate {
    struct task_key key;
    int task;
};

struct heap {
    struct candidate *at;
    int count;
};

static bool goes_before(const struct candidate *one, const struct candidate *other)
{
    if (one->key.first != other->key.first)
        return one->key.first < other->key.first;
    if (one->key.second != other->key.second)
        return one->key.second < other->key.second;
    return one->task < other->task;
}

static void rise_from(struct heap *heap, int hole, struct candidate candidate)
{
    for (; hole > 0 && goes_before(&candidate, &heap->at[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap->at[hole] = heap->at[(hole - 1) / 2];
    heap->at[hole] = candidate;
}

static void push(struct heap *heap, struct task_key key, int task)
{
    rise_from(heap, heap->count++, (struct candidate){ key, task });
}

static int pop(struct heap *heap)
{
    int task = heap->at[0].task, hole = 0;

    heap->count--;
    for (int child = 1; child < heap->count; child = 2 * hole + 1) {
        if (child + 1 < heap->count && goes_before(&heap->at[child + 1], &heap->at[child]))
            child++;
        heap->at[hole] = heap->at[child];
        hole = child;
    }
    rise_from(heap, hole, heap->at[heap->count]);
    return task;
}

int *task_order_new(const struct cost_table *costs, const struct task_key *keys)
{
    struct heap ready = { g_new(struct candidate, costs->size), 0 };
    int *awaited = g_new(int, costs->size);
    int *order = g_new0(int, costs->size);

    for (int task = 0; task < costs->size; task++) {
        awaited[task] = costs->inputs[task].count;
        if (awaited[task] == 0)
            push(&ready, keys[task], task);
    }
    for (int count = 0; ready.count > 0; count++) {
        struct task_edges outputs = costs->outputs[order[count] = pop(&ready)];

        for (int i = 0; i < outputs.count; i++) {
            int next = outputs.at[i].task;

            if (--awaited[next] == 0)
                push(&ready, keys[next], next);
        }
    }
    g_free(ready.at);
    g_free(awaited);
    return order;
}

/* Levels */

double *task_b_levels(const struct cost_table *costs)
{
    double *levels = g_new0(double, costs->size);

    for (int place = costs->size - 1; place >= 0; place--) {
        int task = costs->sorted[place];
        struct task_edges outputs = costs->outputs[task];
        double rest = 0;

        for (int i = 0; i < outputs.count; i++) {
            double way =
                cost_table_mean_edge_time(costs, task, outputs.at[i]) + levels[outputs.at[i].task];

            rest = MAX(rest, way);
        }
        levels[task] = costs->mean_times[task] + rest;
    }
    return levels;
}

double *task_t_levels(const struct cost_table *costs)
{
    double *levels = g_new0(double, costs->size);

    for (int place = 0; place < costs->size; place++) {
        int task = costs->sorted[place];
        struct task_edges inputs = costs->inputs[task];
        double start = costs->problem->now;

        for (int i = 0; i < inputs.count; i++) {
            int sender = inputs.at[i].task;
            double way = levels[sender] + costs->mean_times[sender] +
                         cost_table_mean_edge_time(costs, task, inputs.at[i]);

            start = MAX(start, way);
        }
        levels[task] = costs->settled[task] ? costs->settled[task]->start : start;
    }
    return levels;
}

/* Priorities. Each sets the first keys; the second is the b-level, negated. */

/* To 44 bits, so that equal levels are equal however their sums were rounded. */
static double rounded(double level)
{
    int exponent;
    double mantissa = frexp(level, &exponent);

    return isinf(level) ? level : ldexp(round(ldexp(mantissa, 44)), exponent - 44);
}

static void key_by_t_level(const struct cost_table *costs, struct task_key *keys)
{
    double *t_levels = task_t_levels(costs);

    for (int task = 0; task < costs->size; task++)
        keys[task].first = t_levels[task];
    g_free(t_levels);
}

static void key_by_level_sum(const struct cost_table *costs, struct task_key *keys)
{
    key_by_t_level(costs, keys);
    for (int task = 0; task < costs->size; task++)
        keys[task].first = keys[task].second - keys[task].first;
}

/* The successor on the task's longest way to the end, or -1. */
static int critical_successor(const struct cost_table *costs, const struct task_key *keys, int task)
{
    struct task_edges outputs = costs->outputs[task];
    double longest = -1;
    int next = -1;

    for (int i = 0; i < outputs.count; i++) {
        double way =
            cost_table_mean_edge_time(costs, task, outputs.at[i]) - keys[outputs.at[i].task].second;

        if (way > longest) {
            longest = way;
            next = outputs.at[i].task;
        }
    }
    return next;
}

/* A task's key is the first step of the critical path that needs it. */
static void key_by_critical_path(const struct cost_table *costs, struct task_key *keys)
{
    int head = -1;

    for (int place = 0; place < costs->size; place++) {
        int task = costs->sorted[place];

        keys[task].first = INFINITY;
        if (head < 0 || keys[task].second < keys[head].second)
            head = task;
    }
    for (int task = head, step = 0; task >= 0; task = critical_successor(costs, keys, task))
        keys[task].first = step++;
    for (int place = costs->size - 1; place >= 0; place--) {
        int task = costs->sorted[place];
        struct task_edges outputs = costs->outputs[task];

        for (int i = 0; i < outputs.count; i++)
            keys[task].first = MIN(keys[task].first, keys[outputs.at[i].task].first);
    }
}

/* A task's key is when it must end, for its own deadline and for those after it. */
static void key_by_deadline(const struct cost_table *costs, struct task_key *keys)
{
    for (int place = costs->size - 1; place >= 0; place--) {
        int task = costs->sorted[place];
        struct task_edges outputs = costs->outputs[task];
        double due = task_graph_task(costs->problem->graph, task)->deadline;

        for (int i = 0; i < outputs.count; i++) {
            int next = outputs.at[i].task;
            double needed = keys[next].first - costs->mean_times[next] -
                            cost_table_mean_edge_time(costs, task, outputs.at[i]);

            due = MIN(due, needed);
        }
        keys[task].first = due;
    }
}

struct task_key *task_priority_keys(const struct cost_table *costs, enum plan_priority priority)
{
    static void (*const keyers[PLAN_PRIORITIES])(const struct cost_table *, struct task_key *) = {
        [PRIORITY_T_LEVEL] = key_by_t_level,
        [PRIORITY_LEVEL_SUM] = key_by_level_sum,
        [PRIORITY_CRITICAL_PATH] = key_by_critical_path,
        [PRIORITY_DEADLINE] = key_by_deadline,
    };
    double *b_levels = task_b_levels(costs);
    struct task_key *keys = g_new0(struct task_key, costs->size);

    for (int task = 0; task < costs->size; task++)
        keys[task].second = -b_levels[task];
    if (keyers[priority])
        keyers[priority](costs, keys);
    for (int task = 0; task < costs->size; task++)
        keys[task] = (struct task_key){ rounded(keys[task].first), rounded(keys[task].second) };
    g_free(b_levels);
    return keys;
}

int *task_order_by_priority(const struct cost_table *costs, enum plan_priority priority)
{
    struct task_key *keys = task_priority_keys(costs, priority);
    int *order = task_order_new(costs, keys);

    g_free(keys);
    return order;
}
