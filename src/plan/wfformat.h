/* wfformat.h - a task graph from a workflow instance in WfCommons' WfFormat, schema 1.0 or later.
 * doc/graphs.md says what becomes of its parts. No I/O. */
#ifndef XP_PLAN_WFFORMAT_H
#define XP_PLAN_WFFORMAT_H

#include "plan/task_graph.h"

/* Where the graph is less than true to the instance. */
struct wfformat_doubts {
    int untimed_tasks;   /* each was given the mean time of the others, or else a second */
    int multicore_tasks; /* each takes one slot all the same */
    int unsized_files;   /* that pass between tasks; each counts as empty */
};

/* Whether the JSON has the keys of an instance, as opposed to those of a graph. Also true of
 * a text that breaks off before it tells, since this reader then finds the fault, and blames no
 * key. */
bool wfformat_is_instance(const char *json, size_t length);
/* Returns a sealed graph that states no links. Fails as task_graph_read() does. */
struct task_graph *wfformat_read(const char *json, size_t length, struct wfformat_doubts *doubts,
                                 struct xp_error *err);

#endif
