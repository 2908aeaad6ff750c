/* list_plan.h - list scheduling: tasks in the order of their b-level, which is the longest way from
 * a task's start to the graph's end, each to the machine where it ends first. */
#ifndef XP_PLAN_LIST_PLAN_H
#define XP_PLAN_LIST_PLAN_H

#include "plan/task_graph.h"

/* Where the graph lists a machine of this name, the speed given there applies instead. */
struct plan_machine {
    const char *name;
    const char *site; /* or NULL */
    double speed;     /* above 0 */
    int lanes;        /* how many tasks it runs at once; at least 1 */
};

struct planned_task {
    int machine; /* its index among those given */
    int place;   /* in the plan's order */
    double cost; /* one number for all machines: its time at speed 1, or the mean of its times */
    double start;
    double finish;
};

struct list_plan {
    struct planned_task *tasks; /* by their index in the graph */
    int *order;                 /* the task at each place; each comes after its predecessors */
    double makespan;
};

/* Plans a sealed graph on one machine or more, in O((tasks + edges) * machines) after a sort.
 *
 * A task with a time for each machine goes to one of those; if none is here, to any, at its mean
 * time. Of machines where a task ends equally soon, the one that has gone longest without a new
 * task gets it. So equal, independent tasks go round in the order of their indexes. */
struct list_plan *list_plan_new(const struct task_graph *graph, const struct plan_machine *machines,
                                int machine_count);
/* Accepts NULL. */
void list_plan_free(struct list_plan *plan);

#endif
