/* cost_table.h - a problem in the form that the algorithms read in their inner loops. Here a
 * task's time includes its upload and its outside inputs. Internal to src/plan. */
#ifndef XP_PLAN_COST_TABLE_H
#define XP_PLAN_COST_TABLE_H

#include "plan/link_table.h"

/* Arrays are by task. */
struct cost_table {
    const struct plan_problem *problem;
    int size;
    int machine_count;
    const int *sorted; /* each task after its inputs */
    struct task_edges *inputs;
    struct task_edges *outputs;
    bool *is_milestone;
    const struct placement **settled; /* or NULL */
    double *mean_times;               /* over the machines where it can run */
    double *shortest_times;
    double shortest_time; /* of any open task */
    struct link_table links;
    bool keeps_rows; /* it does unless tasks times machines is large */

    /* Private */
    double *rows;
    int *task_in_row;       /* if there is only one row */
    int *machines_of_times; /* for each of the graph's times, the first of that name, or -1 */
    int *namesakes;         /* by machine: the next of its name, or -1 */
};

/* Borrows the problem. Fails if a task can run on no machine, and names it. */
struct cost_table *cost_table_new(const struct plan_problem *problem, struct xp_error *err);
/* Accepts NULL. */
void cost_table_free(struct cost_table *costs);

/* An open task's time on each machine; INFINITY where it cannot run. Unless the table keeps its
 * rows, this takes O(machines), and the result lasts until the next call. */
const double *cost_table_times(const struct cost_table *costs, int task);

static inline double cost_table_time(const struct cost_table *costs, int task, int machine)
{
    if (costs->keeps_rows)
        return costs->rows[(size_t)task * costs->machine_count + machine];
    return cost_table_times(costs, task)[machine];
}

/* Whether the task needs a machine and a time. */
static inline bool cost_table_is_open(const struct cost_table *costs, int task)
{
    return !costs->is_milestone[task] && !costs->settled[task];
}

/* Only the sender may be NO_MACHINE. It is for the caller to know that a milestone's are free. */
static inline double cost_table_edge_time(const struct cost_table *costs, int from_machine,
                                          int to_machine, double bytes)
{
    const struct link_table *table = &costs->links;

    if (from_machine == to_machine)
        return 0;
    return plan_link_time(link_table_at(table, from_machine, table->inlets[to_machine]), bytes);
}

/* For an input or an output of the task. */
static inline double cost_table_mean_edge_time(const struct cost_table *costs, int task,
                                               struct task_edge edge)
{
    if (costs->is_milestone[task] || costs->is_milestone[edge.task])
        return 0;
    return plan_link_time(costs->links.mean, edge.bytes);
}

#endif
