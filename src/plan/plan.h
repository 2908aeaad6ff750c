/* plan.h - says where and when each task of a graph runs. No I/O, no clock and no chance: the same
 * problem gives the same plan. doc/planning.md describes the algorithms. */
#ifndef XP_PLAN_PLAN_H
#define XP_PLAN_PLAN_H

#include "plan/problem.h"

enum plan_algorithm {
    PLAN_BEST,
    PLAN_ROUND_ROBIN,
    PLAN_LIST,
    PLAN_HEFT,
    PLAN_PCH,
    PLAN_ALGORITHMS
};

/* For PLAN_LIST */
enum plan_priority {
    PRIORITY_B_LEVEL,
    PRIORITY_T_LEVEL,
    PRIORITY_LEVEL_SUM,
    PRIORITY_CRITICAL_PATH,
    PRIORITY_DEADLINE,
    PLAN_PRIORITIES,
};

/* As users write them; each list ends with NULL. */
extern const char *const plan_algorithm_names[];
extern const char *const plan_priority_names[];

/* Zeroed, it asks for PLAN_BEST with its usual effort. */
struct plan_options {
    enum plan_algorithm algorithm;
    enum plan_priority priority;
    double effort; /* of the search, as a share of the usual; 0 is the usual */
};

/* A milestone is on NO_MACHINE, at the end of its last predecessor, even before `now`. */
struct task_plan {
    struct placement *tasks; /* by their index in the graph */
    int *order;              /* all tasks by their start; each comes after its predecessors */
    int size;
    double makespan; /* when its last task ends */
};

/* Fails if a task can run on no machine, and names it. A plan may miss deadlines. */
struct task_plan *task_plan_new(const struct plan_problem *problem, struct plan_options options,
                                struct xp_error *err);
/* Keeps each unsettled task on its machine in `earlier`, and their order, and works out the times
 * anew. Only that plan's `tasks[].machine` and `order` are read. A task that is on NO_MACHINE
 * there, or may no longer run where it was, goes where it ends first. Fails as task_plan_new()
 * does. */
struct task_plan *plan_retime(const struct plan_problem *problem, const struct task_plan *earlier,
                              struct xp_error *err);
/* Accepts NULL. */
void task_plan_free(struct task_plan *plan);

/* Fails, and names the task, if the plan breaks any rule of the problem but a deadline. */
int plan_validate(const struct plan_problem *problem, const struct task_plan *plan,
                  struct xp_error *err);
/* Fails if a task ends after its deadline. It names the first that no plan could end in time, and
 * says so; or else the first few that are late. */
int plan_check_deadlines(const struct plan_problem *problem, const struct task_plan *plan,
                         struct xp_error *err);

/* The makespan counts from `now`, or from the start of a settled task before it. If no machine may
 * run all tasks, the speedup takes each at its shortest time. 0 / 0 is 1, and more over 0 is
 * INFINITY. */
struct plan_measures {
    double slr;     /* the makespan over the longest path, of shortest times and free edges */
    double speedup; /* the least time for all tasks on one lane, over the makespan */
};

struct plan_measures plan_measure(const struct plan_problem *problem, const struct task_plan *plan);
/* By machine: the time for all tasks on one of its lanes, or INFINITY. For a problem that has a
 * plan. Free it with g_free(). */
double *plan_serial_times(const struct plan_problem *problem);

#endif
