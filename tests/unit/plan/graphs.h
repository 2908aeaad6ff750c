/* graphs.h - graphs from JSON that has ' for ", to be legible in C. */
#ifndef XP_TESTS_PLAN_GRAPHS_H
#define XP_TESTS_PLAN_GRAPHS_H

#include "plan/task_graph.h"

struct task_graph *try_graph(const char *text, struct xp_error *err);
/* Ends the test unless it can be read. */
struct task_graph *graph_of(const char *text);

#endif
