#include "submit/jdl_graph.h"

#include "config/value_text.h"
#include "plan/cycle.h"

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

static const struct jdl_node *node_at(const struct jdl_graph *graph, int number)
{
    return graph->nodes->pdata[number];
}

static int child_at(const void *graph, int number, int index)
{
    const GPtrArray *children = node_at(graph, number)->children;

    return index < (int)children->len ? ((struct jdl_node *)children->pdata[index])->number : -1;
}

static const char *name_of(const void *graph, int number)
{
    return node_at(graph, number)->name;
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
    g_autoptr(GPtrArray) cycle = NULL;

    if (!dependencies)
        return;
    if (is_list_of_pairs(dependencies)) {
        for (size_t i = 0; (pair = classad_expr_member(dependencies, i)); i++)
            add_pair(graph, root, pair);
    } else {
        add_pair(graph, root, dependencies);
    }
    if ((cycle = cycle_find(&(struct digraph){ graph, (int)graph->nodes->len, child_at, name_of })))
        jdl_fail(root->jdl, jdl_place_of(root, dependencies),
                 "the dependencies have a cycle: %s would wait for itself",
                 (char *)cycle->pdata[0]);
}
