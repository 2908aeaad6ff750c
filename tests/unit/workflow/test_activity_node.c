#include "unit/ads.h"
#include "unit/unit.h"
#include "workflow/activity_node.h"

/* The node as the steward gets it. */
static const struct node *node_for(struct graph *graph, const struct flow_description *descriptions,
                                   int count, struct flow_request request)
{
    struct flow_activity activity = {
        .name = "search",
        .kind = count > 1 ? "work" : NULL,
        .descriptions = g_array_new(FALSE, FALSE, sizeof *descriptions),
    };
    struct frame_buffer buffers[3] = { { 0 } };
    struct node_record record;
    struct frame in;

    g_array_append_vals(activity.descriptions, descriptions, count);
    request.activity = &activity;
    frame_begin(&buffers[2], 0);
    activity_node_put(&buffers[2], &request, buffers);
    in = fields_open(fields_of(&buffers[2]));
    record = record_get(&in);
    UNIT_REQUIRE(record_add_node(&record, graph, NULL) == 0);
    UNIT_REQUIRE(record_read_recipe(&record, graph, graph_node(graph, 0), NULL) == 0);
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        frame_buffer_clear(&buffers[i]);
    g_array_unref(activity.descriptions);
    return graph_node(graph, 0);
}

static void test_a_call_becomes_a_node_with_all_that_it_decided(void)
{
    const struct flow_description entries[] = {
        { FLOW_IN_PLACE, "executable = a\n", { "lib/a.flow", 7, 1 }, "GPUs > 0" },
        { FLOW_SUBMIT_FILE, "lib/b.sub", { "lib/a.flow", 9, 1 }, NULL },
    };
    struct graph *graph = graph_new();
    const struct node *node =
        node_for(graph, entries, 2,
                 (struct flow_request){ .ordinal = 17,
                                        .arguments = unit_ad("[a = \" x=$(y)\"; b = {1, \"z\"}]"),
                                        .retries = 2,
                                        .replicas = 3,
                                        .priority = -4,
                                        .requirements = "Memory > 5" });
    const struct call_recipe *call = node->recipe->call;

    UNIT_ASSERT_TEXT(node->name, "search.17");
    CU_ASSERT(node->kind == NODE_JOB && node->rules.retries == 2 && node->rules.priority == -4);
    CU_ASSERT(!node->recipe->estimate.has_time && !node->recipe->estimate.has_output);
    UNIT_REQUIRE(call && call->entry_count == 2 && call->arguments->len == 2);
    UNIT_ASSERT_TEXT(call->arguments->pdata[0], "a= x=$(y)");
    UNIT_ASSERT_TEXT(call->arguments->pdata[1], "b={ 1,\"z\" }");
    UNIT_ASSERT_TEXT(call->requirements, "Memory > 5");
    UNIT_ASSERT_TEXT(call->catalogue, "work");
    CU_ASSERT_EQUAL(call->replicas, 3);
    CU_ASSERT(call->entries[0].form == RECIPE_TEXT && call->entries[0].line == 7);
    UNIT_ASSERT_TEXT(call->entries[0].condition, "GPUs > 0");
    CU_ASSERT_EQUAL(call->entries[1].form, RECIPE_FILE);
    UNIT_ASSERT_TEXT(call->entries[1].source, "lib/b.sub");
    UNIT_ASSERT_TEXT(call->entries[1].file, "lib/a.flow");
    UNIT_ASSERT_TEXT(call->entries[1].condition, "");
    graph_free(graph);
}

static void test_dags_share_a_category_that_limits_them(void)
{
    const struct flow_description dag = { FLOW_DAG_FILE, "a.dag", { "a.flow", 1, 1 }, NULL };
    struct graph *graph = graph_new();
    const struct node *node =
        node_for(graph, &dag, 1,
                 (struct flow_request){ .ordinal = 1, .arguments = unit_ad("[]"), .replicas = 1 });

    CU_ASSERT_EQUAL(node->kind, NODE_SUBDAG);
    CU_ASSERT(node->rules.category > 0 && node->rules.category_limit == 200);
    graph_free(graph);
}

UNIT_SUITE(activity_node)
{
    CU_ADD_TEST(suite, test_a_call_becomes_a_node_with_all_that_it_decided);
    CU_ADD_TEST(suite, test_dags_share_a_category_that_limits_them);
}
