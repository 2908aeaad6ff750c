#include "plan/task_graph.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "plan/cycle.h"

struct loose_edge {
    int from;
    int to;
    double bytes;
};

struct task_graph *task_graph_new(void)
{
    struct task_graph *graph = g_new0(struct task_graph, 1);

    graph->tasks = g_array_new(FALSE, FALSE, sizeof(struct task));
    graph->times = g_array_new(FALSE, FALSE, sizeof(struct machine_time));
    graph->machines = g_array_new(FALSE, FALSE, sizeof(struct graph_machine));
    graph->links = g_array_new(FALSE, FALSE, sizeof(struct graph_link));
    graph->default_link.bandwidth = 1;
    graph->names = g_string_chunk_new(4096);
    graph->loose_edges = g_array_new(FALSE, FALSE, sizeof(struct loose_edge));
    return graph;
}

static void adjacency_clear(struct adjacency *adjacency)
{
    g_free(adjacency->first);
    g_free(adjacency->edges);
}

void task_graph_free(struct task_graph *graph)
{
    if (!graph)
        return;
    g_array_unref(graph->tasks);
    g_array_unref(graph->times);
    g_array_unref(graph->machines);
    g_array_unref(graph->links);
    g_free(graph->sorted);
    g_string_chunk_free(graph->names);
    g_clear_pointer(&graph->loose_edges, g_array_unref);
    adjacency_clear(&graph->predecessors);
    adjacency_clear(&graph->successors);
    g_free(graph);
}

const char *task_graph_keep(struct task_graph *graph, const char *name)
{
    return name ? g_string_chunk_insert_const(graph->names, name) : NULL;
}

struct task *task_graph_add_task(struct task_graph *graph, const char *name, double cost)
{
    struct task task = {
        .name = g_string_chunk_insert(graph->names, name),
        .cost = cost,
        .deadline = INFINITY,
        .first_time = graph->times->len,
    };

    g_array_append_val(graph->tasks, task);
    return &g_array_index(graph->tasks, struct task, graph->tasks->len - 1);
}

void task_graph_add_edge(struct task_graph *graph, int from, int to, double bytes)
{
    struct loose_edge edge = { from, to, bytes };

    g_array_append_val(graph->loose_edges, edge);
}

/* Sealing */

static int compare_edges(const void *one, const void *other)
{
    const struct loose_edge *a = one, *b = other;

    return a->from != b->from ? a->from - b->from : a->to - b->to;
}

static void merge_doubled_edges(GArray *edges)
{
    struct loose_edge *last = NULL;
    unsigned kept = 0;

    g_array_sort(edges, compare_edges);
    for (unsigned i = 0; i < edges->len; i++) {
        const struct loose_edge *edge = &g_array_index(edges, struct loose_edge, i);

        if (last && compare_edges(last, edge) == 0) {
            last->bytes += edge->bytes;
        } else {
            last = &g_array_index(edges, struct loose_edge, kept++);
            *last = *edge;
        }
    }
    g_array_set_size(edges, kept);
}

/* A counting sort, which leaves each first[i] at the start of its run by filling it from the end.
 */
static struct adjacency adjacency_of(const GArray *edges, int size, bool forward)
{
    struct adjacency made = { g_new0(int, size + 1), g_new(struct task_edge, edges->len + 1) };
    const struct loose_edge *loose = (const struct loose_edge *)edges->data;

    for (unsigned i = 0; i < edges->len; i++)
        made.first[forward ? loose[i].from : loose[i].to]++;
    for (int task = 0; task < size; task++)
        made.first[task + 1] += made.first[task];
    for (int i = (int)edges->len - 1; i >= 0; i--) {
        int near = forward ? loose[i].from : loose[i].to;
        int far = forward ? loose[i].to : loose[i].from;

        made.edges[--made.first[near]] = (struct task_edge){ far, loose[i].bytes };
    }
    return made;
}

/* Returns how many tasks it could sort. */
static int sort_tasks(struct task_graph *graph)
{
    int *unsorted_inputs = g_new0(int, task_graph_size(graph));
    int count = 0;

    for (int task = 0; task < task_graph_size(graph); task++) {
        unsorted_inputs[task] = task_graph_predecessors(graph, task).count;
        if (unsorted_inputs[task] == 0)
            graph->sorted[count++] = task;
    }
    for (int done = 0; done < count; done++) {
        struct task_edges successors = task_graph_successors(graph, graph->sorted[done]);

        for (int i = 0; i < successors.count; i++) {
            if (--unsorted_inputs[successors.at[i].task] == 0)
                graph->sorted[count++] = successors.at[i].task;
        }
    }
    g_free(unsorted_inputs);
    return count;
}

static int successor_at(const void *graph, int task, int index)
{
    struct task_edges successors = task_graph_successors(graph, task);

    return index < successors.count ? successors.at[index].task : -1;
}

static const char *name_of(const void *graph, int task)
{
    return task_graph_task(graph, task)->name;
}

static int fail_with_cycle(const struct task_graph *graph, struct xp_error *err)
{
    g_autoptr(GPtrArray) names =
        cycle_find(&(struct digraph){ graph, task_graph_size(graph), successor_at, name_of });
    g_autofree char *text = cycle_text(names);

    return xp_fail(err, "the edges make a cycle: %s", text);
}

void task_graph_take_slots_for_hosts(struct task_graph *graph)
{
    for (unsigned i = 0; i < graph->times->len; i++) {
        struct machine_time *time = &g_array_index(graph->times, struct machine_time, i);
        const char *at = strchr(time->machine, '@');

        if (at && g_ascii_strncasecmp(time->machine, "slot", strlen("slot")) == 0)
            time->machine = at + 1;
    }
}

int task_graph_seal(struct task_graph *graph, struct xp_error *err)
{
    int size = task_graph_size(graph);

    merge_doubled_edges(graph->loose_edges);
    graph->predecessors = adjacency_of(graph->loose_edges, size, false);
    graph->successors = adjacency_of(graph->loose_edges, size, true);
    g_clear_pointer(&graph->loose_edges, g_array_unref);
    graph->sorted = g_new0(int, size);
    return sort_tasks(graph) < size ? fail_with_cycle(graph, err) : 0;
}

/* Asking */

int task_graph_size(const struct task_graph *graph)
{
    return graph->tasks->len;
}

int task_graph_edge_count(const struct task_graph *graph)
{
    return graph->successors.first[graph->tasks->len];
}

const struct task *task_graph_task(const struct task_graph *graph, int task)
{
    return &g_array_index(graph->tasks, struct task, task);
}

static struct task_edges edges_of(const struct adjacency *adjacency, int task)
{
    int first = adjacency->first[task];

    return (struct task_edges){ &adjacency->edges[first], adjacency->first[task + 1] - first };
}

struct task_edges task_graph_predecessors(const struct task_graph *graph, int task)
{
    return edges_of(&graph->predecessors, task);
}

struct task_edges task_graph_successors(const struct task_graph *graph, int task)
{
    return edges_of(&graph->successors, task);
}

static bool same_name(const char *name, const char *other)
{
    return name && other && g_ascii_strcasecmp(name, other) == 0;
}

const struct graph_machine *task_graph_machine(const struct task_graph *graph, const char *name)
{
    for (unsigned i = 0; i < graph->machines->len; i++) {
        const struct graph_machine *machine =
            &g_array_index(graph->machines, struct graph_machine, i);

        if (same_name(machine->name, name))
            return machine;
    }
    return NULL;
}

const struct graph_link *task_graph_link(const struct task_graph *graph, const char *site,
                                         const char *other_site)
{
    for (unsigned i = 0; i < graph->links->len; i++) {
        const struct graph_link *link = &g_array_index(graph->links, struct graph_link, i);

        if ((same_name(link->sites[0], site) && same_name(link->sites[1], other_site)) ||
            (same_name(link->sites[1], site) && same_name(link->sites[0], other_site)))
            return link;
    }
    return &graph->default_link;
}
