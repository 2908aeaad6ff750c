#include "unit/seeds.h"
#include "unit/unit.h"
#include "workflow/record.h"

static struct graph *graph_of(int size)
{
    struct graph *graph = graph_new();

    for (int i = 0; i < size; i++) {
        g_autofree char *name = g_strdup_printf("n%d", i);

        graph_add(graph, name, NODE_JOB, NULL);
    }
    return graph;
}

/* Each of the first range before each of the second. */
static void connect_ranges(struct graph *graph, int first, int second, int end)
{
    struct node_numbers sides[2] = { { 0 } };

    for (int i = first; i < end; i++)
        node_numbers_add(&sides[i >= second], i);
    CU_ASSERT_EQUAL(graph_connect(graph, &sides[0], &sides[1], NULL), 0);
    g_free(sides[0].at);
    g_free(sides[1].at);
}

static void test_many_parents_of_many_children_cost_their_sum(void)
{
    struct graph *graph = graph_of(2000);

    connect_ranges(graph, 0, 1000, 2000);
    CU_ASSERT_EQUAL(graph_finish(graph, NULL), 0);
    CU_ASSERT_EQUAL(graph->links, 2000);
    CU_ASSERT_EQUAL(graph_count_nodes(graph), 2000);
    CU_ASSERT_EQUAL(graph_count_edges(graph), 1000000);
    CU_ASSERT_PTR_NULL(graph_parent_names(graph, 1500, 2000));
    graph_free(graph);
}

static struct node_numbers some_of(GRand *random, int first, int end)
{
    struct node_numbers numbers = { 0 };

    for (int i = first; i < end; i++) {
        if (i == first || g_rand_boolean(random))
            node_numbers_add(&numbers, i);
    }
    return numbers;
}

static bool counts_each_edge_once(GRand *random)
{
    enum { SIDE = 8 };
    struct graph *graph = graph_of(2 * SIDE);
    bool is_edge[SIDE][2 * SIDE] = { { false } };
    int64_t edges = 0;

    for (int line = 0; line < 5; line++) {
        struct node_numbers parents = some_of(random, g_rand_int_range(random, 0, SIDE), SIDE);
        struct node_numbers children =
            some_of(random, g_rand_int_range(random, SIDE, 2 * SIDE), 2 * SIDE);

        for (int i = 0; i < parents.count * children.count; i++) {
            bool *edge = &is_edge[parents.at[i / children.count]][children.at[i % children.count]];

            edges += !*edge;
            *edge = true;
        }
        graph_connect(graph, &parents, &children, NULL);
        g_free(parents.at);
        g_free(children.at);
    }
    CU_ASSERT_EQUAL(graph_finish(graph, NULL), 0);
    edges -= graph_count_edges(graph);
    graph_free(graph);
    return edges == 0;
}

static void test_an_edge_that_several_lines_give_counts_once(void)
{
    unit_try_seeds(500, counts_each_edge_once);
}

static void test_a_join_adds_nothing_to_a_path_or_to_names(void)
{
    struct graph *graph = graph_of(5);
    g_autofree char *names = NULL;
    struct node_numbers below;

    connect_ranges(graph, 0, 2, 4);
    connect_ranges(graph, 1, 2, 3);
    connect_ranges(graph, 3, 4, 5);
    CU_ASSERT_EQUAL(graph_finish(graph, NULL), 0);
    CU_ASSERT_EQUAL(graph_node(graph, 0)->height, 2);
    names = graph_parent_names(graph, 2, strlen("n1,n0"));
    UNIT_ASSERT_TEXT(names, "n1,n0");
    CU_ASSERT_PTR_NULL(graph_parent_names(graph, 2, strlen(names) - 1));
    below = graph_dependants(graph, 1);
    CU_ASSERT_EQUAL(below.count, 4);
    g_free(below.at);
    graph_free(graph);
}

/* Returns what graph_finish() says of a graph that is sent with this as its first node. */
static int finish_copy(const struct node *node, size_t bytes_lost, struct xp_error *err)
{
    struct frame_buffer buffers[3] = { { 0 } };
    struct graph *graph = graph_new();
    struct node_record record;
    struct frame in;
    int rc;

    frame_begin(&buffers[2], 0);
    record_put_node(&buffers[2], node, buffers);
    in = fields_open(fields_of(&buffers[2]));
    record = record_get(&in);
    record.definition.size -= bytes_lost;
    rc = record_add_node(&record, graph, err);
    graph_add(graph, "join", NODE_JOIN, NULL);
    if (rc == 0)
        rc = graph_finish(graph, err);
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        frame_buffer_clear(&buffers[i]);
    graph_free(graph);
    return rc;
}

static void test_a_record_that_no_parser_would_make_is_refused(void)
{
    static const struct {
        enum node_kind kind;
        int child;
        size_t bytes_lost;
        const char *cause;
    } cases[] = {
        { NODE_JOB, 1, 0, NULL },
        { NODE_JOB, 1, 1, "makes no sense" },
        { NODE_JOB, 2, 0, "cannot be one" },
        { NODE_JOB, 0, 0, "cycle" },
        { NODE_JOIN, 1, 0, "cannot be one" },
        { NODE_FINAL, 1, 0, "cannot be one" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct xp_error err = { "" };
        struct node node;

        node_init(&node, "first", cases[i].kind);
        node_numbers_add(&node.children, cases[i].child);
        CU_ASSERT_EQUAL(finish_copy(&node, cases[i].bytes_lost, &err), cases[i].cause ? -1 : 0);
        UNIT_ASSERT_CONTAINS(err.text, cases[i].cause ? cases[i].cause : "");
        node_clear(&node);
    }
}

UNIT_SUITE(graph)
{
    CU_ADD_TEST(suite, test_many_parents_of_many_children_cost_their_sum);
    CU_ADD_TEST(suite, test_an_edge_that_several_lines_give_counts_once);
    CU_ADD_TEST(suite, test_a_join_adds_nothing_to_a_path_or_to_names);
    CU_ADD_TEST(suite, test_a_record_that_no_parser_would_make_is_refused);
}
