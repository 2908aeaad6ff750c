#include <string.h>

#include "job/parallel.h"
#include "match/layout.h"
#include "unit/ads.h"
#include "unit/unit.h"

/* Job 0 has a node on a; job 1 has two on b, one more on a, and one on c in another site. */
static struct layout *five_nodes(int ranks)
{
    static const struct layout_node nodes[] = { { 0, 0 }, { 1, 1 }, { 1, 1 }, { 0, 1 }, { 2, 1 } };
    struct layout *layout = layout_new();

    layout_add_member(layout, "host-a", "a", "north");
    layout_add_member(layout, "host-b", "b", "north");
    layout_add_member(layout, "host-c", "c\nd", "south");
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
        layout_add_node(layout, nodes[i].member, nodes[i].job);
    layout->ranks = ranks;
    return layout;
}

static void test_ranks_fill_the_nodes_in_even_blocks(void)
{
    for (int ranks = 5; ranks <= PARALLEL_MOST_RANKS; ranks += ranks / 3) {
        struct layout *layout = five_nodes(ranks);

        CU_ASSERT_EQUAL(layout_first_rank(layout, 0), 0);
        CU_ASSERT_EQUAL(layout_first_rank(layout, 5), ranks);
        for (int node = 0; node < 5; node++) {
            int first = layout_first_rank(layout, node);
            int end = layout_first_rank(layout, node + 1);

            CU_ASSERT(end - first == ranks / 5 || end - first == ranks / 5 + 1);
            CU_ASSERT_EQUAL(layout_node_of(layout, first), node);
            CU_ASSERT_EQUAL(layout_node_of(layout, end - 1), node);
        }
        layout_free(layout);
    }
}

static void assert_ranks(int ranks, int first, int end, const char *expected)
{
    struct layout *layout = five_nodes(ranks);
    g_autofree char *text = layout_ranks_text(layout, first, end);

    UNIT_ASSERT_TEXT(text, expected);
    layout_free(layout);
}

static void test_the_ranks_of_members_are_named_in_runs(void)
{
    assert_ranks(5, 0, 1, "ranks 0,3");
    assert_ranks(5, 2, 3, "rank 4");
    assert_ranks(5, 0, 2, "ranks 0-3");
    assert_ranks(10, 1, 3, "ranks 2-5,8-9");
}

static void test_a_blueprint_survives_the_trip_and_any_shorter_one_is_refused(void)
{
    struct classad *cluster = unit_ad("[ Out = \"out." PARALLEL_NODE_MARK "\" ]");
    struct blueprint sent = { five_nodes(7),
                              g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref) };
    struct frame_buffer out = { 0 };
    struct blueprint got;
    struct classad *node;
    struct frame in;
    g_autofree char *path = NULL;

    for (int job = 0; job < 2; job++) {
        g_ptr_array_add(sent.jobs, unit_ad(job ? "[ ProcId = 1 ]" : "[ ProcId = 0 ]"));
        classad_chain(sent.jobs->pdata[job], cluster);
    }
    frame_begin(&out, 1);
    blueprint_put(&out, &sent);
    for (size_t size = FRAME_HEADER_SIZE; size < out.size; size++) {
        in = frame_open(out.data, size);
        CU_ASSERT(blueprint_get(&in, &got) < 0 && !got.layout);
    }
    in = frame_open(out.data, out.size);
    UNIT_REQUIRE(blueprint_get(&in, &got) == 0);
    CU_ASSERT(got.layout->ranks == 7 && layout_member(got.layout, 1)->nodes == 2);
    CU_ASSERT(layout_site_end(got.layout, 0) == 2 && layout_site_end(got.layout, 2) == 3);
    CU_ASSERT_PTR_NULL(strchr(layout_member(got.layout, 2)->machine, '\n'));
    node = blueprint_node_ad(&got, 3);
    UNIT_ASSERT_TEXT(path = classad_eval_string(node, "Out", NULL), "out.3");
    CU_ASSERT_EQUAL(classad_int_or(node, "ProcId", -1), 1);
    classad_unref(node);
    blueprint_clear(&got);
    blueprint_clear(&sent);
    classad_unref(cluster);
    frame_buffer_clear(&out);
}

UNIT_SUITE(layout)
{
    CU_ADD_TEST(suite, test_ranks_fill_the_nodes_in_even_blocks);
    CU_ADD_TEST(suite, test_the_ranks_of_members_are_named_in_runs);
    CU_ADD_TEST(suite, test_a_blueprint_survives_the_trip_and_any_shorter_one_is_refused);
}
