/* plan_batch.h - the graphs of one xplan command, each with its machines and links.
 *
 * Graphs share the machines that have the same name. */
#ifndef XP_TOOLS_PLAN_BATCH_H
#define XP_TOOLS_PLAN_BATCH_H

#include "forecast/forecast.h"
#include "tools/plan_input.h"

/* With none of the first three, a graph has those that it lists,
 * or else those listed before it, or else the pool's. */
struct batch_options {
    const char *machine_file;
    int machine_count;
    bool is_pool;
    struct plan_link link; /* each part NAN unless it is given */
    bool uses_dag_dir;
};

struct batch_graph {
    char *name; /* its file's, numbered if that comes twice */
    struct plan_problem problem;
    int *machine_numbers;      /* for each of the problem's machines, its index in the batch */
    struct forecast *forecast; /* if the pool had a say; else NULL */

    /* Private */
    struct plan_input *input;
    struct task_graph *tasks; /* these two are the problem's */
    struct plan_machine *machines;
};

struct plan_batch {
    struct batch_graph *graphs;
    int size;
    GArray *machines;   /* struct plan_machine, as the first graph that has it sees it */
    bool has_slots;     /* some real machine is a pool's, or has several lanes */
    int stand_in_lanes; /* of the machines that stand for none */

    /* Private */
    struct plan_input *description;
    GHashTable *machine_numbers;
    struct plan_settings settings;
    struct client *client;
    bool has_said_no_pool;
};

/* The paths end with NULL. What it had to assume is said on stderr. */
struct plan_batch *plan_batch_new(const char *const *paths, const struct batch_options *options,
                                  struct xp_error *err);
/* Accepts NULL. */
void plan_batch_free(struct plan_batch *batch);

const struct plan_machine *plan_batch_machine(const struct plan_batch *batch, int machine);
int plan_batch_count_lanes(const struct plan_batch *batch);
/* What users see as a machine that runs one task at a time: "node7", or "slot2@node7". Free it with
 * g_free(). */
char *plan_batch_lane_name(const struct plan_batch *batch, int machine, int lane);
/* Where a workflow's node has its cost from, or NULL for any other graph. */
const char *plan_batch_cost_source(const struct batch_graph *graph, int task);

#endif
