/* problem.h - what a planner is asked: a graph, the machines for it, and what is settled already.
 * Times are in seconds, on any one clock that is not negative. */
#ifndef XP_PLAN_PROBLEM_H
#define XP_PLAN_PROBLEM_H

#include <stdbool.h>

#include "plan/task_graph.h"

struct plan_link {
    double latency;
    double bandwidth;
};

/* An edge between two lanes of one machine is free. */
struct plan_machine {
    const char *name;
    const char *site; /* or NULL */
    double speed;     /* above 0 */
    int lanes;        /* how many tasks it runs at once; at least 1 */
    double failure_rate;
    /* As measured, for data from any other machine. With a bandwidth of 0, the graph's links apply.
     */
    struct plan_link inbound;
};

enum { NO_MACHINE = -1 };

struct placement {
    int machine; /* its index among the problem's, or NO_MACHINE */
    int lane;
    double start;
    double finish;
};

/* A task that has started or ended. One on NO_MACHINE takes no lane, and its data reaches each
 * machine as if from another. */
struct settled_task {
    int task;
    struct placement at;
};

/* It borrows all. Members from `may_run` on may be left zero. */
struct plan_problem {
    const struct task_graph *graph; /* sealed */
    const struct plan_machine *machines;
    int machine_count;

    /* A task whose cost lists machines may besides run only on those. */
    bool (*may_run)(int task, int machine, const void *context);
    const void *context;

    /* For planning again */
    double now; /* no other task starts earlier */
    const struct settled_task *settled;
    int settled_count;

    /* For filling gaps */
    const struct placement *taken; /* by earlier plans; in any order, and they may overlap */
    int taken_count;
    double margin; /* a task must end this share of its length before the next of those starts */
};

/* The machines that the graph lists, each with one lane. They borrow its names. Free with g_free().
 */
struct plan_machine *plan_machines_of_graph(const struct task_graph *graph, int *count);
/* INFINITY if it cannot run there. */
double plan_task_time(const struct plan_problem *problem, int task, int machine);
double plan_edge_time(const struct plan_problem *problem, int from_machine, int to_machine,
                      double bytes);

#endif
