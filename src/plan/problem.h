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
 * machine as if from another. Here and in `taken`, a lane counts modulo its machine's lanes. */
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
    /* A task whose cost lists none of these machines has the mean of its times as its work. */
    bool falls_back_on_mean;
    /* Data is not sent ahead, but moved by the task that has the lane. A task may then start once
     * its predecessors have ended. It first fetches each input that has bytes from its machine, one
     * after the other, and takes plan_outside_time(); at last it takes plan_upload_time(). */
    bool stages_files;

    /* For planning again */
    double now; /* no other task starts earlier */
    const struct settled_task *settled;
    int settled_count;

    /* For filling gaps */
    const struct placement *taken; /* by earlier plans; in any order, and they may overlap */
    int taken_count;
    double margin; /* a task must end this share of its length before the next of those starts */
};

/* The machines that the graph lists. They borrow its names. Free with g_free(). */
struct plan_machine *plan_machines_of_graph(const struct task_graph *graph, int *count);
/* INFINITY if it cannot run there. */
double plan_task_time(const struct plan_problem *problem, int task, int machine);
double plan_edge_time(const struct plan_problem *problem, int from_machine, int to_machine,
                      double bytes);
/* With `stages_files`: its largest output over the machine's inbound bandwidth, if known. */
double plan_upload_time(const struct plan_problem *problem, int task, int machine);
/* The same for its outside_bytes. */
double plan_outside_time(const struct plan_problem *problem, int task, int machine);

static inline double plan_link_time(struct plan_link link, double bytes)
{
    return link.latency + bytes / link.bandwidth;
}

/* Whether `time` is after `limit` by more than sums of times are rounded. */
static inline bool plan_is_after(double time, double limit)
{
    return time > limit * (1 + 1e-12);
}

#endif
