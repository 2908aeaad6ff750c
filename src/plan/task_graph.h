/* task_graph.h - tasks, the data that passes between them, and the machines that may run them.
 *
 * doc/graphs.md has the JSON form. A graph is read, or else built and then sealed; from then on
 * it has no cycle, and does not change. Times are in seconds. No I/O. */
#ifndef XP_PLAN_TASK_GRAPH_H
#define XP_PLAN_TASK_GRAPH_H

#include <glib.h>
#include <stdbool.h>

#include "base/error.h"

enum { TASK_GRAPH_MOST_BYTES = 512 * 1024 * 1024 }; /* of JSON */
enum { TASK_GRAPH_MOST_SLOTS = 4096 };              /* of one machine */

struct graph_machine {
    const char *name;
    const char *site; /* or NULL */
    double speed;
    double failure_rate;
    int slots; /* how many tasks it runs at once; 0 counts as 1 */
};

/* Between two machines, data takes latency + bytes / bandwidth. */
struct graph_link {
    const char *sites[2]; /* in either order; NULL in the graph's default */
    double latency;
    double bandwidth;
};

struct machine_time {
    const char *machine;
    double seconds;
};

struct task {
    const char *name;
    double cost;          /* its time at speed 1, or else the mean of its times */
    double deadline;      /* INFINITY for none */
    int first_time;       /* in the graph's `times` */
    int time_count;       /* 0 unless its cost is given for each machine */
    double outside_bytes; /* of its inputs that no task makes. JSON has none */
    /* It only orders others: it takes no time and no machine, and its edges are free. JSON has
     * none. */
    bool is_milestone;
};

struct task_edge {
    int task; /* at the other end */
    double bytes;
};

/* In the order of their tasks, each of which comes once. */
struct task_edges {
    const struct task_edge *at;
    int count;
};

/* The edges of task i are those from first[i] up to first[i + 1]. */
struct adjacency {
    int *first;
    struct task_edge *edges;
};

/* The graph owns all that it points to. */
struct task_graph {
    GArray *tasks;    /* struct task */
    GArray *times;    /* struct machine_time */
    GArray *machines; /* struct graph_machine */
    GArray *links;    /* struct graph_link */
    struct graph_link default_link;
    bool states_latency; /* its JSON gave that of the default link */
    bool states_bandwidth;
    double detection_time;
    int *sorted; /* each task after its predecessors; those with none come first, in order */

    /* Private */
    GStringChunk *names;
    GArray *loose_edges;
    struct adjacency predecessors;
    struct adjacency successors;
};

/* Returns a sealed graph, or NULL with a text like "line 7: task "a": cost must not be negative",
 * before which the caller puts the file's name. */
struct task_graph *task_graph_read(const char *json, size_t length, struct xp_error *err);
/* The same for a description of machines, which must list some, and need have no tasks. */
struct task_graph *task_graph_read_machines(const char *json, size_t length, struct xp_error *err);
/* Appends the JSON of a sealed graph, with a line for each task and edge. */
void task_graph_write(const struct task_graph *graph, GString *out);
/* Accepts NULL. */
void task_graph_free(struct task_graph *graph);

/* Building */

struct task_graph *task_graph_new(void);
/* Returns a copy that lives as long as the graph, or NULL for NULL. Names are UTF-8. */
const char *task_graph_keep(struct task_graph *graph, const char *name);
/* Copies the name. The result is valid until the next task is added. */
struct task *task_graph_add_task(struct task_graph *graph, const char *name, double cost);
/* Edges between the same two tasks become one, with the sum of their bytes. */
void task_graph_add_edge(struct task_graph *graph, int from, int to, double bytes);
/* Fails if there is a cycle, and names its tasks. */
int task_graph_seal(struct task_graph *graph, struct xp_error *err);
/* For a graph that is to run on a pool. Users see slots there, so a cost may name one for its host.
 */
void task_graph_take_slots_for_hosts(struct task_graph *graph);

/* Asking a sealed graph. Names of machines and sites are compared without regard to case. */

int task_graph_size(const struct task_graph *graph);
int task_graph_edge_count(const struct task_graph *graph);
const struct task *task_graph_task(const struct task_graph *graph, int task);
struct task_edges task_graph_predecessors(const struct task_graph *graph, int task);
struct task_edges task_graph_successors(const struct task_graph *graph, int task);
/* NULL if the graph does not list it. */
const struct graph_machine *task_graph_machine(const struct task_graph *graph, const char *name);
/* Never NULL. A site may be. */
const struct graph_link *task_graph_link(const struct task_graph *graph, const char *site,
                                         const char *other_site);

#endif
