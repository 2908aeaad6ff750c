#include "unit/plan/seeded_graphs.h"
#include "unit/unit.h"

static int edge_count(const struct task_graph *graph)
{
    int count = 0;

    for (int task = 0; task < task_graph_size(graph); task++)
        count += task_graph_successors(graph, task).count;
    return count;
}

static void test_the_regular_families_have_their_known_sizes(void)
{
    struct graph_recipe recipe = { .family = FAMILY_GAUSS, .tasks = 26, .machines = 2 };
    struct task_graph *graph = seeded_graph_new(recipe);

    CU_ASSERT_EQUAL(task_graph_size(graph), 20); /* six columns */
    CU_ASSERT_EQUAL(edge_count(graph), 29);
    task_graph_free(graph);
    recipe.family = FAMILY_FFT;
    graph = seeded_graph_new(recipe);
    CU_ASSERT_EQUAL(edge_count(graph), task_graph_size(graph) == 32 ? 48 : 48 + 14);
    task_graph_free(graph);
}

static void test_the_set_has_not_changed(void)
{
    double costs = 0, bytes = 0;
    int tasks = 0, edges = 0;
    g_autofree char *summary = NULL;

    for (guint32 seed = 0; seed < SEEDED_GRAPHS; seed++) {
        struct task_graph *graph = seeded_graph_new(graph_recipe_of_seed(seed));

        CU_ASSERT(task_graph_size(graph) >= 20 && task_graph_size(graph) <= 500);
        tasks += task_graph_size(graph);
        edges += edge_count(graph);
        for (int task = 0; task < task_graph_size(graph); task++) {
            struct task_edges outputs = task_graph_successors(graph, task);

            costs += task_graph_task(graph, task)->cost;
            for (int i = 0; i < outputs.count; i++)
                bytes += outputs.at[i].bytes;
        }
        task_graph_free(graph);
    }
    summary = g_strdup_printf("%d tasks of %.0f, %d edges of %.0f", tasks, costs, edges, bytes);
    UNIT_ASSERT_TEXT(summary, "79595 tasks of 3984890, 161657 edges of 26885865");
}

UNIT_SUITE(seeded_graphs)
{
    CU_ADD_TEST(suite, test_the_regular_families_have_their_known_sizes);
    CU_ADD_TEST(suite, test_the_set_has_not_changed);
}
