#include "submit/jdl_graph.h"

#include "config/value_text.h"

static void free_node(void *pointer)
{
    struct jdl_node *node = pointer;

    classad_unref(node->job);
    g_hash_table_unref(node->parents);
    g_ptr_array_unref(node->children);
    g_free(node);
}

void jdl_graph_init(struct jdl_graph *graph)
{
    *graph = (struct jdl_graph){ .nodes = g_ptr_array_new_with_free_func(free_node),
                                 .by_name = macros_name_table(NULL) };
}

void jdl_graph_clear(struct jdl_graph *graph)
{
    g_ptr_array_unref(graph->nodes);
    g_hash_table_unref(graph->by_name);
}

void jdl_graph_add(struct jdl_graph *graph, const char *name, struct place place,
                   struct classad *job)
{
    struct jdl_node *node = g_new(struct jdl_node, 1);

    *node = (struct jdl_node){ name, (int)graph->nodes->len,       place,
                               job,  g_hash_table_new(NULL, NULL), g_ptr_array_new() };
    g_ptr_array_add(graph->nodes, node);
    g_hash_table_insert(graph->by_name, (char *)name, node);
}

char *jdl_node_parent_names(const struct jdl_node *node)
{
    guint count;
    g_autofree void **parents = g_hash_table_get_keys_as_array(node->parents, &count);
    g_autofree char **names = g_new0(char *, count + 1);

    for (guint i = 0; i < count; i++)
        names[i] = (char *)((struct jdl_node *)parents[i])->name;
    value_text_sort(names, count, true);
    return g_strjoinv(",", names);
}

/* The nodes that one side of a pair names. */
static GPtrArray *find_nodes(const struct jdl_graph *graph, struct jdl_ad *root,
                             const struct classad_expr *side)
{
    const GPtrArray *names = jdl_words(root, side);
    GPtrArray *nodes = g_ptr_array_new();

    for (guint i = 0; i < names->len; i++) {
        struct jdl_node *node = g_hash_table_lookup(graph->by_name, names->pdata[i]);

        if (node)
            g_ptr_array_add(nodes, node);
        else
            jdl_fail(root->jdl, jdl_place_of(root, side), "there is no node %.200s",
                     (char *)names->pdata[i]);
    }
    return nodes;
}

static GArray *numbers_of(const GPtrArray *nodes)
{
    GArray *numbers = g_array_sized_new(FALSE, FALSE, sizeof(int), nodes->len);

    for (guint i = 0; i < nodes->len; i++)
        g_array_append_val(numbers, ((struct jdl_node *)nodes->pdata[i])->number);
    return numbers;
}

static void hand_on(struct jdl *jdl, const GPtrArray *parents, const GPtrArray *children)
{
    const struct submit_sink *sink = jdl->target->sink;
    g_autoptr(GArray) from = numbers_of(parents);
    g_autoptr(GArray) to = numbers_of(children);

    jdl->failed =
        jdl->failed || sink->dag->add_dependency(sink->context, from, to, &jdl->error) < 0;
}

static void add_pair(struct jdl_graph *graph, struct jdl_ad *root, const struct classad_expr *pair)
{
    g_autoptr(GPtrArray) parents = find_nodes(graph, root, classad_expr_member(pair, 0));
    g_autoptr(GPtrArray) children = find_nodes(graph, root, classad_expr_member(pair, 1));

    if (!classad_expr_member(pair, 1) || classad_expr_member(pair, 2))
        jdl_fail(root->jdl, jdl_place_of(root, pair),
                 "a dependency must be a pair such as {a, b} or {{a, b}, c}");
    if (root->jdl->target->sink->dag) {
        hand_on(root->jdl, parents, children);
        return;
    }
    if ((graph->pairs += (size_t)parents->len * children->len) > JDL_MAX_DEPENDENCIES)
        jdl_fail(root->jdl, jdl_place_of(root, pair), "a DAG holds at most %d dependencies",
                 JDL_MAX_DEPENDENCIES);
    for (guint i = 0; i < parents->len && !root->jdl->failed; i++) {
        struct jdl_node *parent = parents->pdata[i];

        for (guint each = 0; each < children->len; each++) {
            struct jdl_node *child = children->pdata[each];

            if (g_hash_table_add(child->parents, parent))
                g_ptr_array_add(parent->children, child);
        }
    }
}

/* The nodes that could never start, each with the number of its parents among them. */
static GHashTable *find_stuck(const struct jdl_graph *graph)
{
    GHashTable *stuck = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) ready = g_ptr_array_new();

    for (guint i = 0; i < graph->nodes->len; i++) {
        struct jdl_node *node = graph->nodes->pdata[i];
        guint awaited = g_hash_table_size(node->parents);

        if (awaited > 0)
            g_hash_table_insert(stuck, node, g_memdup2(&awaited, sizeof awaited));
        else
            g_ptr_array_add(ready, node);
    }
    for (guint i = 0; i < ready->len; i++) {
        const GPtrArray *children = ((struct jdl_node *)ready->pdata[i])->children;

        for (guint each = 0; each < children->len; each++) {
            guint *awaited = g_hash_table_lookup(stuck, children->pdata[each]);

            if (--*awaited == 0 && g_hash_table_remove(stuck, children->pdata[each]))
                g_ptr_array_add(ready, children->pdata[each]);
        }
    }
    return stuck;
}

/* A node that is part of a cycle, or NULL. Each stuck node has a stuck parent, so following those
 * must come round. */
static const struct jdl_node *find_cycle(const struct jdl_graph *graph)
{
    g_autoptr(GHashTable) stuck = find_stuck(graph);
    g_autoptr(GHashTable) parent_of = g_hash_table_new(NULL, NULL);
    struct jdl_node *last = NULL;

    for (guint i = 0; i < graph->nodes->len; i++) {
        struct jdl_node *node = graph->nodes->pdata[i];

        if (!g_hash_table_contains(stuck, node))
            continue;
        for (guint each = 0; each < node->children->len; each++)
            g_hash_table_insert(parent_of, node->children->pdata[each], node);
        last = node;
    }
    while (last && g_hash_table_remove(stuck, last))
        last = g_hash_table_lookup(parent_of, last);
    return last;
}

/* One pair may stand alone, without a list around it. */
static bool is_list_of_pairs(const struct classad_expr *dependencies)
{
    const struct classad_expr *member;

    for (size_t i = 0; (member = classad_expr_member(dependencies, i)); i++) {
        if (classad_literal_type(member) != CLASSAD_LIST)
            return false;
    }
    return classad_literal_type(dependencies) == CLASSAD_LIST;
}

void jdl_graph_connect(struct jdl_graph *graph, struct jdl_ad *root,
                       const struct classad_expr *dependencies)
{
    const struct classad_expr *pair;
    const struct jdl_node *looped;

    if (!dependencies)
        return;
    if (is_list_of_pairs(dependencies)) {
        for (size_t i = 0; (pair = classad_expr_member(dependencies, i)); i++)
            add_pair(graph, root, pair);
    } else {
        add_pair(graph, root, dependencies);
    }
    if ((looped = find_cycle(graph)))
        jdl_fail(root->jdl, jdl_place_of(root, dependencies),
                 "the dependencies have a cycle: %s would wait for itself", looped->name);
}
