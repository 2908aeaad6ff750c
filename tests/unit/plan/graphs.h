/* graphs.h - graphs from JSON that has ' for ", to be legible in C. */
#ifndef XP_TESTS_PLAN_GRAPHS_H
#define XP_TESTS_PLAN_GRAPHS_H

#include "plan/task_graph.h"

struct task_graph *try_graph(const char *text, struct xp_error *err);
/* Ends the test unless it can be read. */
struct task_graph *graph_of(const char *text);
/* The same for a sketch, as in "a=3 b=p:1,q:2 c=1<9 a>b b>c=20": tasks with a cost or their times
 * on some machines, and perhaps a deadline; and edges, perhaps with bytes. */
struct task_graph *graph_of_sketch(const char *sketch);

#endif
