#include "workflow/graph.h"

#include <string.h>

#include "base/text.h"
#include "plan/cycle.h"

static void free_node(void *node)
{
    node_clear(node);
    g_free(node);
}

struct graph *graph_new(void)
{
    struct graph *graph = g_new0(struct graph, 1);

    graph->nodes = g_ptr_array_new_with_free_func(free_node);
    graph->texts = g_string_chunk_new(4096);
    return graph;
}

void graph_free(struct graph *graph)
{
    if (!graph)
        return;
    g_ptr_array_unref(graph->nodes);
    g_string_chunk_free(graph->texts);
    g_free(graph->vacant.at);
    g_clear_pointer(&graph->later_names, g_ptr_array_unref);
    g_free(graph);
}

const char *graph_keep(struct graph *graph, const char *text)
{
    return g_string_chunk_insert(graph->texts, text);
}

static bool is_join(const struct graph *graph, int number)
{
    return graph_node(graph, number)->kind == NODE_JOIN;
}

/* Building */

void graph_vacate(struct graph *graph, int number)
{
    node_clear(graph_node(graph, number));
    node_init(graph_node(graph, number), "", NODE_JOIN);
    node_numbers_add(&graph->vacant, number);
}

/* What the graph keeps is never freed, so these names are apart. */
static int fill_vacancy(struct graph *graph, const char *name, enum node_kind kind)
{
    int number = graph->vacant.at[--graph->vacant.count];

    if (!graph->later_names)
        graph->later_names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(graph->later_names, graph_size(graph));
    g_free(graph->later_names->pdata[number]);
    node_init(graph_node(graph, number), graph->later_names->pdata[number] = g_strdup(name), kind);
    return number;
}

int graph_add(struct graph *graph, const char *name, enum node_kind kind, struct xp_error *err)
{
    struct node *node;

    if (graph_size(graph) == GRAPH_MAX_NODES)
        return xp_fail(err, "a workflow holds at most %d nodes; split it with SUBDAG",
                       GRAPH_MAX_NODES);
    if (strlen(name) > GRAPH_LONGEST_NAME)
        return xp_fail(err, "a node's name may have at most %d bytes", GRAPH_LONGEST_NAME);
    for (const char *at = name; *at; at++) {
        if (g_ascii_iscntrl(*at))
            return xp_fail(err, "a node's name cannot have a control character");
    }
    if (graph->vacant.count > 0)
        return fill_vacancy(graph, name, kind);
    node = g_new(struct node, 1);
    node_init(node, graph_keep(graph, name), kind);
    g_ptr_array_add(graph->nodes, node);
    return graph_size(graph) - 1;
}

static int link_all(struct graph *graph, const struct node_numbers *parents,
                    const struct node_numbers *children, struct xp_error *err)
{
    if ((graph->links += (int64_t)parents->count * children->count) > GRAPH_MAX_LINKS)
        return xp_fail(err, "a workflow holds at most %d dependencies", GRAPH_MAX_LINKS);
    for (int i = 0; i < parents->count; i++) {
        for (int each = 0; each < children->count; each++)
            node_numbers_add(&graph_node(graph, parents->at[i])->children, children->at[each]);
    }
    return 0;
}

int graph_connect(struct graph *graph, const struct node_numbers *parents,
                  const struct node_numbers *children, struct xp_error *err)
{
    int number;
    const struct node_numbers join = { &number, 1 };

    if (parents->count < 2 || children->count < 2)
        return link_all(graph, parents, children, err);
    if ((number = graph_add(graph, "", NODE_JOIN, err)) < 0 ||
        link_all(graph, parents, &join, err) < 0)
        return -1;
    return link_all(graph, &join, children, err);
}

/* Finishing */

static bool may_link(enum node_kind parent, enum node_kind child)
{
    return parent != NODE_FINAL && child != NODE_FINAL && parent != NODE_SERVICE &&
           child != NODE_SERVICE && (parent != NODE_JOIN || child != NODE_JOIN);
}

/* Drops a child that is there twice. */
static int link_back(struct graph *graph, int number, struct xp_error *err)
{
    struct node *node = graph_node(graph, number);
    int kept = 0;

    for (int i = 0; i < node->children.count; i++) {
        int child = node->children.at[i];
        struct node_numbers *parents;

        if (child < 0 || child >= graph_size(graph) ||
            !may_link(node->kind, graph_node(graph, child)->kind))
            return xp_fail(err, "the node %s has a child that cannot be one", node->name);
        parents = &graph_node(graph, child)->parents;
        if (parents->count == 0 || parents->at[parents->count - 1] != number) {
            node_numbers_add(parents, number);
            node->children.at[kept++] = child;
        }
    }
    node->children.count = kept;
    return 0;
}

/* Works up from the last nodes. Returns how many it reaches: all that lead to no cycle. */
static int measure_heights(struct graph *graph)
{
    int *unmeasured = g_new0(int, graph_size(graph) + 1); /* of each one's children */
    struct node_numbers measured = { 0 };

    for (int i = 0; i < graph_size(graph); i++) {
        if ((unmeasured[i] = graph_node(graph, i)->children.count) == 0)
            node_numbers_add(&measured, i);
    }
    for (int i = 0; i < measured.count; i++) {
        const struct node *node = graph_node(graph, measured.at[i]);

        for (int each = 0; each < node->parents.count; each++) {
            struct node *parent = graph_node(graph, node->parents.at[each]);

            parent->height = MAX(parent->height, node->height + (node->kind != NODE_JOIN));
            if (--unmeasured[node->parents.at[each]] == 0)
                node_numbers_add(&measured, node->parents.at[each]);
        }
    }
    g_free(unmeasured);
    g_free(measured.at);
    return measured.count;
}

static int child_at(const void *graph, int number, int index)
{
    const struct node_numbers *children = &graph_node(graph, number)->children;

    return index < children->count ? children->at[index] : -1;
}

static const char *name_of(const void *graph, int number)
{
    return is_join(graph, number) ? NULL : graph_node(graph, number)->name;
}

static int refuse_cycle(const struct graph *graph, struct xp_error *err)
{
    g_autoptr(GPtrArray) names =
        cycle_find(&(struct digraph){ graph, graph_size(graph), child_at, name_of });
    g_autofree char *text = cycle_text(names);

    return xp_fail(err, "the dependencies have a cycle: %s", text);
}

int graph_finish(struct graph *graph, struct xp_error *err)
{
    int finals = 0;

    for (int i = 0; i < graph_size(graph); i++) {
        if (link_back(graph, i, err) < 0)
            return -1;
        if (graph_node(graph, i)->kind == NODE_FINAL && ++finals > 1)
            return xp_fail(err, "a workflow can have only one FINAL node");
    }
    return measure_heights(graph) < graph_size(graph) ? refuse_cycle(graph, err) : 0;
}

/* Questions */

int graph_find(const struct graph *graph, const char *name, struct xp_error *err)
{
    struct xp_nearest nearest = { .word = name };

    for (int i = 0; i < graph_size(graph); i++) {
        if (!is_join(graph, i) && strcmp(graph_node(graph, i)->name, name) == 0)
            return i;
    }
    for (int i = 0; err && i < MIN(graph_size(graph), 10000); i++) {
        if (!is_join(graph, i))
            xp_nearest_offer(&nearest, graph_node(graph, i)->name);
    }
    if (nearest.best)
        return xp_fail(err, "there is no node %.200s (did you mean %.200s?)", name, nearest.best);
    return xp_fail(err, "there is no node %.200s", name);
}

int graph_count_nodes(const struct graph *graph)
{
    int count = 0;

    for (int i = 0; i < graph_size(graph); i++)
        count += !is_join(graph, i);
    return count;
}

/* A parent, with its joins from the widest down. */
struct family {
    const struct node *parent;
    struct node_numbers joins;
};

/* The children below some joins. */
struct cover {
    const struct graph *graph;
    int *times; /* for each node, below how many of them it is */
    int count;  /* of those that are below any */
};

static void cover_node(struct cover *cover, int number, int change)
{
    cover->count -= cover->times[number] > 0;
    cover->times[number] += change;
    cover->count += cover->times[number] > 0;
}

static void cover_joins(struct cover *cover, const struct node_numbers *joins, int from, int change)
{
    for (int i = from; i < joins->count; i++) {
        const struct node_numbers *children = &graph_node(cover->graph, joins->at[i])->children;

        for (int each = 0; each < children->count; each++)
            cover_node(cover, children->at[each], change);
    }
}

static void cover_own_children(struct cover *cover, const struct node *parent, int change)
{
    for (int i = 0; i < parent->children.count; i++) {
        if (!is_join(cover->graph, parent->children.at[i]))
            cover_node(cover, parent->children.at[i], change);
    }
}

static int compare_joins(const void *a, const void *b, void *graph)
{
    int left = *(const int *)a;
    int right = *(const int *)b;
    int order = graph_node(graph, right)->children.count - graph_node(graph, left)->children.count;

    return order ? order : left - right;
}

static int shared_joins(const struct node_numbers *a, const struct node_numbers *b)
{
    int count = 0;

    while (count < a->count && count < b->count && a->at[count] == b->at[count])
        count++;
    return count;
}

static int compare_families(const void *a, const void *b)
{
    const struct node_numbers *left = &((const struct family *)a)->joins;
    const struct node_numbers *right = &((const struct family *)b)->joins;
    int shared = shared_joins(left, right);

    if (shared == left->count || shared == right->count)
        return left->count - right->count;
    return left->at[shared] - right->at[shared];
}

static void clear_family(void *family)
{
    g_free(((struct family *)family)->joins.at);
}

/* Those that share their widest joins follow each other. */
static GArray *families_of(const struct graph *graph)
{
    GArray *families = g_array_new(FALSE, FALSE, sizeof(struct family));

    g_array_set_clear_func(families, clear_family);
    for (int i = 0; i < graph_size(graph); i++) {
        struct family family = { .parent = graph_node(graph, i) };
        const struct node_numbers *children = &family.parent->children;

        if (is_join(graph, i))
            continue;
        for (int each = 0; each < children->count; each++) {
            if (is_join(graph, children->at[each]))
                node_numbers_add(&family.joins, children->at[each]);
        }
        if (family.joins.count > 1)
            g_qsort_with_data(family.joins.at, family.joins.count, sizeof(int), compare_joins,
                              (void *)graph);
        g_array_append_val(families, family);
    }
    g_array_sort(families, compare_families);
    return families;
}

/* The joins that a parent shares with the one before it stay covered. */
int64_t graph_count_edges(const struct graph *graph)
{
    g_autoptr(GArray) families = families_of(graph);
    struct cover cover = { graph, .times = g_new0(int, graph_size(graph) + 1) };
    const struct node_numbers *covered = &(struct node_numbers){ 0 };
    int64_t count = 0;

    for (guint i = 0; i < families->len; i++) {
        const struct family *family = &g_array_index(families, struct family, i);
        int shared = shared_joins(covered, &family->joins);

        cover_joins(&cover, covered, shared, -1);
        cover_joins(&cover, covered = &family->joins, shared, 1);
        cover_own_children(&cover, family->parent, 1);
        count += cover.count;
        cover_own_children(&cover, family->parent, -1);
    }
    g_free(cover.times);
    return count;
}

/* With commas between them. Far cheaper than to write them out, for each of many children. */
static bool names_exceed(const struct graph *graph, const struct node_numbers *nodes,
                         size_t longest)
{
    size_t length = 0;

    for (int i = 0; i < nodes->count && length <= longest; i++)
        length += (i > 0) + strlen(graph_node(graph, nodes->at[i])->name);
    return length > longest;
}

char *graph_parent_names(const struct graph *graph, int number, size_t longest)
{
    const struct node_numbers *parents = &graph_node(graph, number)->parents;
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    GString *names = g_string_new(NULL);

    for (int i = 0; i < parents->count && names->len <= longest; i++) {
        const struct node_numbers *real = is_join(graph, parents->at[i])
                                              ? &graph_node(graph, parents->at[i])->parents
                                              : &(struct node_numbers){ &parents->at[i], 1 };

        if (names_exceed(graph, real, longest))
            return g_string_free(names, TRUE);
        for (int each = 0; each < real->count && names->len <= longest; each++) {
            struct node *parent = graph_node(graph, real->at[each]);

            if (g_hash_table_add(named, parent))
                g_string_append(g_string_append(names, names->len ? "," : ""), parent->name);
        }
    }
    return g_string_free(names, names->len > longest);
}

struct node_numbers graph_dependants(const struct graph *graph, int number)
{
    bool *was_met = g_new0(bool, graph_size(graph));
    struct node_numbers met = { 0 };
    int kept = 0;

    node_numbers_add(&met, number);
    for (int i = 0; i < met.count; i++) {
        const struct node_numbers *children = &graph_node(graph, met.at[i])->children;

        for (int each = 0; each < children->count; each++) {
            if (!was_met[children->at[each]])
                node_numbers_add(&met, children->at[each]);
            was_met[children->at[each]] = true;
        }
    }
    for (int i = 0; i < met.count; i++) {
        if (!is_join(graph, met.at[i]))
            met.at[kept++] = met.at[i];
    }
    met.count = kept;
    g_free(was_met);
    return met;
}
