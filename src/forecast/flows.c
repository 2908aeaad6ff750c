#include "forecast/flows.h"

/* Past these, edges across a join carry nothing, and files are no longer told apart. */
enum { MOST_PAIRS_ACROSS_JOINS = 200000, MOST_COMPARISONS = 20000000 };
/* A smaller one, such as a script, takes less time than what no plan counts. */
enum { LEAST_OUTSIDE_BYTES = 1 << 20 };

/* A parent of the child in hand. */
struct source {
    int node;
    const struct preview *preview; /* these two may be NULL */
    const struct past_run *run;
    double bytes;     /* of its files that the child takes, and that are there */
    int missing;      /* how many are not there yet */
    bool feeds_input; /* the one in hand */
};

/* An input that none of the node's parents makes. */
struct outside_use {
    int node;
    const struct input_file *input;
};

struct flows {
    struct task_graph *tasks;
    const struct forecast_request *request;
    const struct survey *survey;
    GArray *sources;
    GArray *outside_uses;
    int *source_for; /* by node: the latest child that it was a source for, plus one */
    int64_t pairs_left;
    int64_t comparisons_left;
};

static struct source *source_at(const struct flows *flows, guint index)
{
    return &g_array_index(flows->sources, struct source, index);
}

/* Parents */

static void add_source(struct flows *flows, int parent, int child)
{
    struct source source = { parent, previews_own(&flows->survey->previews, parent),
                             .run = history_latest(&flows->survey->history, parent) };

    if (node_takes_time(flows->request, parent) && flows->source_for[parent] != child + 1)
        g_array_append_val(flows->sources, source);
    flows->source_for[parent] = child + 1;
}

static void find_sources(struct flows *flows, int child)
{
    const struct graph *graph = flows->request->graph;
    const struct node_numbers *parents = &graph_node(graph, child)->parents;

    g_array_set_size(flows->sources, 0);
    for (int i = 0; i < parents->count; i++) {
        const struct node *parent = graph_node(graph, parents->at[i]);

        add_source(flows, parents->at[i], child);
        if (parent->kind != NODE_JOIN || flows->pairs_left < parent->parents.count)
            continue;
        flows->pairs_left -= parent->parents.count;
        for (int each = 0; each < parent->parents.count; each++)
            add_source(flows, parent->parents.at[each], child);
    }
}

/* Negative if there is none. */
static double estimate_of(const struct flows *flows, int number)
{
    const struct recipe *recipe = graph_node(flows->request->graph, number)->recipe;
    const struct preview *preview = flows->survey->previews.of[number];

    if (recipe && recipe->estimate.has_output)
        return (double)recipe->estimate.output_bytes;
    return preview ? job_amount(preview->job, ESTIMATED_OUTPUT_BYTES) : -1;
}

/* Files */

/* A file that no parent names comes from one if it is missing, or was written while that ran. */
static bool may_have_made(const struct source *source, const struct input_file *input)
{
    return !input->exists || (source->run && input->changed_s >= (double)source->run->queued_s &&
                              input->changed_s < (double)source->run->ended_s + 1);
}

static bool feeds(const struct source *source, const struct input_file *input, bool as_unlisted)
{
    const GArray *outputs = source->preview ? source->preview->files.outputs : NULL;

    if (!outputs || (as_unlisted && !may_have_made(source, input)))
        return false;
    for (guint i = 0; i < outputs->len; i++) {
        const struct output_file *output = &g_array_index(outputs, struct output_file, i);

        if ((output->form == OUTPUT_UNLISTED) == as_unlisted && output_feeds(output, input->path))
            return true;
    }
    return false;
}

static int mark_makers(struct flows *flows, const struct input_file *input, bool as_unlisted)
{
    int count = 0;

    for (guint i = 0; i < flows->sources->len; i++) {
        struct source *source = source_at(flows, i);

        source->feeds_input = feeds(source, input, as_unlisted);
        count += source->feeds_input;
    }
    return count;
}

/* Several parents may fill one folder, and then count alike. Returns how many make it. */
static int trace_input(struct flows *flows, const struct input_file *input)
{
    int makers = mark_makers(flows, input, false);

    if (makers == 0)
        makers = mark_makers(flows, input, true);
    for (guint i = 0; makers > 0 && i < flows->sources->len; i++) {
        struct source *source = source_at(flows, i);

        if (!source->feeds_input)
            continue;
        source->bytes += input->bytes / makers;
        source->missing += !input->exists;
    }
    return makers;
}

/* Whether what its edge carries might be any of the child's inputs. */
static bool is_vague(const struct flows *flows, const struct source *source)
{
    return !source->preview ||
           (source->preview->files.listed == 0 && estimate_of(flows, source->node) > 0);
}

/* False if that cannot be done. */
static bool trace_inputs(struct flows *flows, const struct preview *child)
{
    int64_t comparisons = 0;
    bool has_vague_parent = false;

    for (guint i = 0; child && i < flows->sources->len; i++) {
        const struct preview *parent = source_at(flows, i)->preview;

        comparisons +=
            (int64_t)child->files.inputs->len * (parent ? parent->files.outputs->len : 1);
        has_vague_parent |= is_vague(flows, source_at(flows, i));
    }
    if (!child || comparisons > flows->comparisons_left)
        return false;
    flows->comparisons_left -= comparisons;
    for (guint i = 0; i < child->files.inputs->len; i++) {
        struct outside_use use = { child->node,
                                   &g_array_index(child->files.inputs, struct input_file, i) };

        if (trace_input(flows, use.input) == 0 && !has_vague_parent &&
            use.input->bytes >= LEAST_OUTSIDE_BYTES)
            g_array_append_val(flows->outside_uses, use);
    }
    return true;
}

/* Bytes */

/* The history knows only the sum of a job's outputs, so each counts as an equal part. */
static double missing_bytes(const struct source *source, double child_took)
{
    const struct preview *preview = source->preview;
    double made = source->run ? MAX(source->run->output_bytes, 0) * preview->jobs : 0;
    double bytes = made * source->missing / MAX(MAX(preview->files.listed, source->missing), 1);

    return child_took >= 0 ? MIN(bytes, child_took) : bytes;
}

static double bytes_from(const struct flows *flows, const struct source *source, bool is_traced,
                         double child_took)
{
    double estimate = estimate_of(flows, source->node);

    if (estimate >= 0)
        return estimate;
    if (is_traced && source->preview)
        return source->bytes + missing_bytes(source, child_took);
    return source->run ? MIN(source->run->output_bytes, child_took / flows->sources->len) : 0;
}

static void add_data_edges(struct flows *flows, int child)
{
    const struct past_run *run = history_latest(&flows->survey->history, child);
    bool is_traced;

    find_sources(flows, child);
    is_traced = trace_inputs(flows, previews_own(&flows->survey->previews, child));
    for (guint i = 0; i < flows->sources->len; i++) {
        const struct source *source = source_at(flows, i);
        double bytes = bytes_from(flows, source, is_traced, run ? run->input_bytes : -1);

        if (bytes > 0)
            task_graph_add_edge(flows->tasks, source->node, child, bytes);
    }
}

/* A machine caches a file, so those who share one pay for one crossing to each at most. */
static void charge_outside_inputs(const struct flows *flows, int machines)
{
    g_autoptr(GHashTable) users = g_hash_table_new(g_str_hash, g_str_equal);
    const struct outside_use *uses = (const struct outside_use *)flows->outside_uses->data;

    for (guint i = 0; i < flows->outside_uses->len; i++) {
        int count = GPOINTER_TO_INT(g_hash_table_lookup(users, uses[i].input->path));

        g_hash_table_insert(users, uses[i].input->path, GINT_TO_POINTER(count + 1));
    }
    for (guint i = 0; i < flows->outside_uses->len; i++) {
        int count = GPOINTER_TO_INT(g_hash_table_lookup(users, uses[i].input->path));

        g_array_index(flows->tasks->tasks, struct task, uses[i].node).outside_bytes +=
            uses[i].input->bytes * MIN(machines, count) / count;
    }
}

/* Order */

static int final_node(const struct graph *graph)
{
    for (int i = 0; i < graph_size(graph); i++) {
        if (graph_node(graph, i)->kind == NODE_FINAL)
            return i;
    }
    return NO_NODE;
}

static void add_dependencies(struct task_graph *tasks, const struct graph *graph)
{
    int final = final_node(graph);

    for (int i = 0; i < graph_size(graph); i++) {
        const struct node *node = graph_node(graph, i);

        for (int each = 0; each < node->children.count; each++)
            task_graph_add_edge(tasks, i, node->children.at[each], 0);
        if (final != NO_NODE && node->children.count == 0 && node->kind != NODE_FINAL &&
            node->kind != NODE_SERVICE)
            task_graph_add_edge(tasks, i, final, 0);
    }
}

void flows_add_edges(struct task_graph *tasks, const struct forecast_request *request,
                     const struct survey *survey, const bool *is_sent_files, int machines)
{
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct source));
    g_autoptr(GArray) outside_uses = g_array_new(FALSE, FALSE, sizeof(struct outside_use));
    int *source_for = g_new0(int, graph_size(request->graph));
    struct flows flows = { tasks,
                           request,
                           survey,
                           sources,
                           outside_uses,
                           source_for,
                           .pairs_left = MOST_PAIRS_ACROSS_JOINS,
                           .comparisons_left = MOST_COMPARISONS };

    add_dependencies(tasks, request->graph);
    for (int i = 0; i < graph_size(request->graph); i++) {
        if (is_sent_files[i])
            add_data_edges(&flows, i);
    }
    charge_outside_inputs(&flows, machines);
    g_free(source_for);
}
