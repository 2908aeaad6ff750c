#include <time.h>

#include "unit/forecast/rig.h"

#define PAIR "JOB a n.sub\nJOB b n.sub\nPARENT a CHILD b\n"
#define JOINED                                                                                     \
    "JOB a n.sub\nJOB b n.sub\nJOB c n.sub\nJOB x n.sub\nJOB y n.sub\nJOB z n.sub\n"               \
    "PARENT a b c CHILD x y z\n"

static void forecast_remotely(struct rig *rig, const char *dag)
{
    rig_read(rig, dag);
    rig_add_host(rig, "far", "");
    rig_forecast(rig);
}

static void test_an_estimate_beats_the_files(void)
{
    struct rig *rig = rig_new();

    rig_write_bytes(rig, "data", 100);
    forecast_remotely(rig, PAIR "VARS a gives=\"data\"\nVARS b takes=\"data\"\n"
                                "ESTIMATE a 1 OUTPUT 2M\nESTIMATE a 5\nJOB c n.sub\n"
                                "PARENT b CHILD c\nVARS b +EstimatedOutputBytes=\"7\"\n");
    ASSERT_NEAR(rig_bytes(rig, "a", "b"), 2 << 20);
    ASSERT_NEAR(rig_bytes(rig, "b", "c"), 7);
    rig_free(rig);
}

static void test_only_what_one_gives_and_the_other_takes_counts(void)
{
    static const struct {
        const char *parent;
        const char *child;
        double bytes;
    } cases[] = {
        { "gives=\"one.dat, two.dat\"", "takes=\"./one.dat, static\"", 1 },
        { "gives=\"one.dat\"", "takes=\"one.data, http://example.org/one.dat\"", 0 },
        { "gives=\"*.dat\"", "takes=\"one.dat, two.dat, static, out/three.dat\"", 21 },
        { "gives=\"deep/one.dat\"", "takes=\"one.dat\"", 1 },
        { "gives=\"out\"", "takes=\"out/three.dat\"", 300 },
        { "gives=\"out\"", "takes=\"out/\"", 4300 },
        { "gives=\"r\" transfer_output_remaps=\"r=out/three.dat\"", "takes=\"out\"", 4300 },
        { "transfer_output_remaps=\"r=two.dat\"", "takes=\"two.dat\"", 20 },
        { "gives=\"one.dat\" initialdir=\"out\"", "takes=\"one.dat\"", 0 },
        { "output=\"two.dat\"", "input=\"two.dat\"", 20 },
        { "gives=\"two.dat\"", "program=\"two.dat\"", 20 },
        { "gives=\"$(Process)\" jobs=\"3\"", "takes=\"2\"", 5 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *dag =
            g_strdup_printf(PAIR "VARS a %s\nVARS b %s\n", cases[i].parent, cases[i].child);
        struct rig *rig = rig_new();

        rig_write_bytes(rig, "one.dat", 1);
        rig_write_bytes(rig, "2", 5);
        rig_write_bytes(rig, "two.dat", 20);
        rig_write_bytes(rig, "out/three.dat", 300);
        rig_write_bytes(rig, "out/in/four", 4000);
        rig_write_bytes(rig, "static", 50000);
        forecast_remotely(rig, dag);
        UNIT_ASSERT_TEXT(rig_bytes(rig, "a", "b") == cases[i].bytes ? dag : "wrong", dag);
        rig_free(rig);
    }
}

static double outside_bytes(const struct rig *rig, const char *node)
{
    return task_graph_task(rig->forecast->graph, rig_task(rig, node))->outside_bytes;
}

static void test_inputs_that_no_parent_makes_count_once_for_each_machine(void)
{
    struct rig *rig = rig_new();

    rig_write_bytes(rig, "raw", 5000000);
    rig_write_bytes(rig, "made", 7000000);
    rig_write_bytes(rig, "common", 2000000);
    rig_write_bytes(rig, "note", 90000);
    forecast_remotely(rig, PAIR "VARS a takes=\"raw, common, note\" gives=\"made\"\n"
                                "VARS b takes=\"made, common\"\nESTIMATE b 1 OUTPUT 7000000\n"
                                "JOB c n.sub\nPARENT b CHILD c\nVARS c takes=\"made\"\n");
    ASSERT_NEAR(outside_bytes(rig, "a"), 6000000);
    ASSERT_NEAR(outside_bytes(rig, "b"), 1000000);
    CU_ASSERT_EQUAL(outside_bytes(rig, "c"), 0); /* the estimate may be of that very file */
    rig_add_host(rig, "further", "");
    rig_forecast(rig);
    ASSERT_NEAR(outside_bytes(rig, "b"), 2000000);
    rig_free(rig);
}

static void test_a_missing_file_is_as_large_as_the_history_says(void)
{
    struct rig *rig = rig_new();

    forecast_remotely(rig, PAIR "VARS a gives=\"p, q\"\nVARS b takes=\"p\"\n");
    ASSERT_NEAR(rig_bytes(rig, "a", "b"), 0);
    rig_add_run(rig, (struct rig_run){ "a", "far", 1, .attributes = "RunOutputBytes = 800" });
    rig_forecast(rig);
    ASSERT_NEAR(rig_bytes(rig, "a", "b"), 400);
    rig_add_run(rig, (struct rig_run){ "b", "far", 1, .attributes = "RunInputBytes = 90" });
    rig_forecast(rig);
    ASSERT_NEAR(rig_bytes(rig, "a", "b"), 90);
    rig_free(rig);
}

static void test_an_unlisted_file_is_its_parents_if_written_in_its_time(void)
{
    g_autofree char *lately = g_strdup_printf("EnteredCurrentStatus = %ld", (long)time(NULL) + 999);
    struct rig *rig = rig_new();

    rig_write_bytes(rig, "data", 100);
    forecast_remotely(rig, PAIR "VARS b takes=\"data\"\n");
    rig_add_run(rig, (struct rig_run){ "a", "far", .seconds = 1 });
    rig_forecast(rig);
    ASSERT_NEAR(rig_bytes(rig, "a", "b"), 0);
    rig_add_run(rig, (struct rig_run){ "a", "far", 1, .attributes = lately });
    rig_forecast(rig);
    ASSERT_NEAR(rig_bytes(rig, "a", "b"), 100);
    rig_free(rig);
}

static void test_nodes_that_cannot_be_read_pass_what_they_did_before(void)
{
    struct rig *rig = rig_new();

    forecast_remotely(rig, "JOB a n.sub\nJOB b later.sub\nPARENT a CHILD b\n");
    rig_add_run(rig, (struct rig_run){ "a", "far", 1, .attributes = "RunOutputBytes = 800" });
    rig_add_run(rig, (struct rig_run){ "b", "far", 1, .attributes = "RunInputBytes = 5000" });
    rig_forecast(rig);
    ASSERT_NEAR(rig_bytes(rig, "a", "b"), 800);
    rig_free(rig);
}

static void test_data_crosses_a_join(void)
{
    struct rig *rig = rig_new();

    rig_write_bytes(rig, "data", 100);
    forecast_remotely(rig, JOINED "VARS a gives=\"data\"\nVARS y takes=\"data\"\n"
                                  "ESTIMATE c OUTPUT 9\nPARENT c CHILD z\n");
    CU_ASSERT_EQUAL(task_graph_size(rig->forecast->graph), 7);
    CU_ASSERT(task_graph_task(rig->forecast->graph, 6)->is_milestone);
    ASSERT_NEAR(rig_bytes(rig, "a", "y"), 100);
    ASSERT_NEAR(rig_bytes(rig, "c", "x"), 9);
    ASSERT_NEAR(rig_bytes(rig, "c", "z"), 9);
    CU_ASSERT(rig_bytes(rig, "a", "x") < 0 && rig_bytes(rig, "b", "y") < 0);
    rig_free(rig);
}

static void test_a_shared_file_system_carries_nothing(void)
{
    struct rig *rig = rig_new();

    rig_read(rig, PAIR "VARS ALL_NODES should=\"IF_NEEDED\"\nESTIMATE a 1 OUTPUT 1G\n");
    rig_add_host(rig, "near", "FileSystemDomain = \"HOME\"; LinkBandwidth = 1e6");
    rig_forecast(rig);
    ASSERT_NEAR(rig_bytes(rig, "a", "b"), 0);
    rig_add_host(rig, "far", "LinkBandwidth = 1e6");
    rig_forecast(rig);
    ASSERT_NEAR(rig_bytes(rig, "a", "b"), 1 << 30);
    CU_ASSERT((1 << 30) / rig_machine(rig, "near")->inbound.bandwidth < 1e-6);
    ASSERT_NEAR(rig_machine(rig, "far")->inbound.bandwidth, 1e6);
    rig_free(rig);
}

static void test_the_final_node_follows_all_but_services(void)
{
    struct rig *rig = rig_new();

    forecast_remotely(rig, PAIR "JOB c n.sub\nFINAL f n.sub\nSERVICE s n.sub\n");
    CU_ASSERT(rig_bytes(rig, "b", "f") == 0 && rig_bytes(rig, "c", "f") == 0);
    CU_ASSERT(rig_bytes(rig, "s", "f") < 0);
    rig_free(rig);
}

UNIT_SUITE(flows)
{
    CU_ADD_TEST(suite, test_an_estimate_beats_the_files);
    CU_ADD_TEST(suite, test_only_what_one_gives_and_the_other_takes_counts);
    CU_ADD_TEST(suite, test_inputs_that_no_parent_makes_count_once_for_each_machine);
    CU_ADD_TEST(suite, test_a_missing_file_is_as_large_as_the_history_says);
    CU_ADD_TEST(suite, test_an_unlisted_file_is_its_parents_if_written_in_its_time);
    CU_ADD_TEST(suite, test_nodes_that_cannot_be_read_pass_what_they_did_before);
    CU_ADD_TEST(suite, test_data_crosses_a_join);
    CU_ADD_TEST(suite, test_a_shared_file_system_carries_nothing);
    CU_ADD_TEST(suite, test_the_final_node_follows_all_but_services);
}
