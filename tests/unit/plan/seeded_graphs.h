/* seeded_graphs.h - the graphs on which the planner is measured, for tests and for bench/.
 *
 * The parameters are the usual ones of the HEFT literature. The set was fixed before the search was
 * written: a change here makes all figures incomparable. */
#ifndef XP_TESTS_PLAN_SEEDED_GRAPHS_H
#define XP_TESTS_PLAN_SEEDED_GRAPHS_H

#include "plan/task_graph.h"

/* The set has the seeds from 0 up to this. Each further 500 are another set of the same kind. */
enum { SEEDED_GRAPHS = 500 };

enum graph_family { FAMILY_LAYERED, FAMILY_FORK_JOIN, FAMILY_GAUSS, FAMILY_FFT, GRAPH_FAMILIES };

extern const char *const graph_family_names[GRAPH_FAMILIES];

struct graph_recipe {
    guint32 seed;
    enum graph_family family;
    int tasks; /* the last two families take the nearest size below it, but at least 20 */
    int machines;
    double ccr;          /* an edge's mean time over a task's */
    double spread;       /* a task's time on a machine is within half this share of its mean */
    bool is_speed_based; /* a machine is as fast at all tasks; or else each time is drawn by itself
                          */
    double shape;        /* the mean width of layers or forks, over the root of `tasks` */
    int parents;         /* of a layered task, on average */
};

/* In a set, each family has each combination of 20, 50, 100, 200 or 500 tasks, 2, 4, 8, 16 or 32
 * machines, and a `ccr` of 0.1, 0.5, 1, 5 or 10. The rest is drawn. */
struct graph_recipe graph_recipe_of_seed(guint32 seed);
/* Sealed, and with its machines. task_graph_write() loses nothing of it. */
struct task_graph *seeded_graph_new(struct graph_recipe recipe);

#endif
