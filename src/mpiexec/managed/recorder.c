#include "mpiexec/managed/recorder.h"

#include <stdbool.h>
#include <stdio.h>

/* Of gigabit Ethernet, through the managers. A graph's own default is a byte a second. */
#define LATENCY_SECONDS 0.0002
#define BYTES_A_SECOND 1e8
#define COST_IF_NONE_FINISHED 1.0

struct rank {
    GHashTable *bytes_by_peer; /* of a living rank, from its first input */
    struct task_edge *inputs;  /* of a finished one */
    int input_count;
    int member; /* of its latest life */
    int64_t cost_us;
    bool takes_inputs; /* it lives, and has sent nothing */
    bool has_finished;
};

struct recorder {
    struct rank *ranks;
    int rank_count;
};

struct recorder *recorder_new(int rank_count)
{
    struct recorder *recorder = g_new(struct recorder, 1);

    *recorder = (struct recorder){ g_new0(struct rank, rank_count), rank_count };
    return recorder;
}

static void forget(struct rank *rank)
{
    g_clear_pointer(&rank->bytes_by_peer, g_hash_table_unref);
    g_free(rank->inputs);
    *rank = (struct rank){ 0 };
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder)
        return;
    for (int i = 0; i < recorder->rank_count; i++)
        forget(&recorder->ranks[i]);
    g_free(recorder->ranks);
    g_free(recorder);
}

/* Records */

static void add_input(struct rank *rank, int peer, int64_t size)
{
    size_t bytes;

    if (!rank->bytes_by_peer)
        rank->bytes_by_peer = g_hash_table_new(NULL, NULL);
    bytes = GPOINTER_TO_SIZE(g_hash_table_lookup(rank->bytes_by_peer, GINT_TO_POINTER(peer)));
    g_hash_table_insert(rank->bytes_by_peer, GINT_TO_POINTER(peer),
                        GSIZE_TO_POINTER(bytes + MAX(size, 0)));
}

/* A table takes ten times the memory of a short list. */
static void list_inputs(struct rank *rank)
{
    GHashTableIter iter;
    void *peer, *bytes;

    rank->inputs = g_new(struct task_edge, g_hash_table_size(rank->bytes_by_peer));
    g_hash_table_iter_init(&iter, rank->bytes_by_peer);
    while (g_hash_table_iter_next(&iter, &peer, &bytes))
        rank->inputs[rank->input_count++] =
            (struct task_edge){ GPOINTER_TO_INT(peer), GPOINTER_TO_SIZE(bytes) };
    g_clear_pointer(&rank->bytes_by_peer, g_hash_table_unref);
}

static void finish(struct rank *rank, const struct record *end)
{
    if (rank->member != end->member)
        forget(rank);
    if (rank->bytes_by_peer)
        list_inputs(rank);
    rank->cost_us = MAX(end->span_us - end->waited_us, 0);
    rank->takes_inputs = false;
    rank->has_finished = true;
}

static bool is_rank(const struct recorder *recorder, int rank)
{
    return rank >= 0 && rank < recorder->rank_count;
}

void recorder_add(struct recorder *recorder, const struct record *record)
{
    struct rank *rank;

    if (!is_rank(recorder, record->rank))
        return;
    rank = &recorder->ranks[record->rank];
    if (record->kind == RECORD_INIT) {
        forget(rank);
        *rank = (struct rank){ .member = record->member, .takes_inputs = true };
    } else if (record->kind == RECORD_END && record->tag) {
        finish(rank, record);
    } else if (!rank->takes_inputs || record->member != rank->member) {
        return; /* the second is the late word of a life that was given up */
    } else if (record->kind == RECORD_SEND) {
        rank->takes_inputs = false;
    } else if (record->kind == RECORD_RECEIVE && is_rank(recorder, record->peer)) {
        add_input(rank, record->peer, record->size);
    }
}

/* The graph */

static double mean_cost(const struct recorder *recorder)
{
    int64_t sum_us = 0, count = 0, mean_us;

    for (int i = 0; i < recorder->rank_count; i++) {
        sum_us += recorder->ranks[i].cost_us;
        count += recorder->ranks[i].has_finished;
    }
    if (count == 0)
        return COST_IF_NONE_FINISHED;
    mean_us = sum_us / count;
    return (double)mean_us / G_USEC_PER_SEC;
}

static void add_tasks(const struct recorder *recorder, struct task_graph *graph)
{
    double mean = mean_cost(recorder);

    for (int i = 0; i < recorder->rank_count; i++) {
        const struct rank *rank = &recorder->ranks[i];
        char name[24];

        snprintf(name, sizeof name, "rank%d", i);
        task_graph_add_task(graph, name,
                            rank->has_finished ? (double)rank->cost_us / G_USEC_PER_SEC : mean);
    }
}

/* Walks back through the inputs, depth first, and leaves out each that comes from the path walked:
 * a rank's message to itself, or what closes a cycle because records were lost. */
static void add_edges(const struct recorder *recorder, struct task_graph *graph)
{
    struct visit {
        enum { UNSEEN, ON_PATH, LEFT } state;
        int inputs_taken;
        int came_from;
    };
    struct visit *visits = g_new0(struct visit, recorder->rank_count);

    for (int root = 0; root < recorder->rank_count; root++) {
        visits[root].came_from = -1;
        for (int at = root; at >= 0;) {
            const struct task_edge *input;

            if (visits[at].inputs_taken == recorder->ranks[at].input_count) {
                visits[at].state = LEFT;
                at = visits[at].came_from;
                continue;
            }
            visits[at].state = ON_PATH;
            input = &recorder->ranks[at].inputs[visits[at].inputs_taken++];
            if (visits[input->task].state != ON_PATH)
                task_graph_add_edge(graph, input->task, at, input->bytes);
            if (visits[input->task].state == UNSEEN) {
                visits[input->task].came_from = at;
                at = input->task;
            }
        }
    }
    g_free(visits);
}

struct task_graph *recorder_graph(const struct recorder *recorder)
{
    struct task_graph *graph = task_graph_new();

    graph->default_link.latency = LATENCY_SECONDS;
    graph->default_link.bandwidth = BYTES_A_SECOND;
    add_tasks(recorder, graph);
    add_edges(recorder, graph);
    task_graph_seal(graph, NULL); /* it has no cycle */
    return graph;
}
