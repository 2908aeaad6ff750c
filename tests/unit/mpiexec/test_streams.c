#include "job/parallel.h"
#include "mpiexec/streams.h"
#include "unit/ads.h"
#include "unit/mpiexec/layouts.h"
#include "unit/unit.h"

static void assert_path(const char *job, int node, int fd, const char *expected)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    g_autofree char *path = NULL;

    g_ptr_array_add(jobs, unit_ad(job));
    path = streams_path(&(struct blueprint){ three_machines(), jobs }, node, fd);
    UNIT_ASSERT_TEXT(path ? path : "none", expected);
}

static void assert_fed(const char *job, const char *expected)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    g_autoptr(GString) fed = g_string_new(NULL);

    g_ptr_array_add(jobs, unit_ad(job));
    for (int rank = 0; rank < three_machines()->ranks; rank++) {
        if (streams_feed(&(struct blueprint){ three_machines(), jobs }, rank))
            g_string_append_printf(fed, "%d", rank);
    }
    UNIT_ASSERT_TEXT(fed->str, expected);
}

static void test_a_path_starts_at_the_jobs_folder_and_has_its_nodes_number(void)
{
    const char *job =
        "[ Iwd = \"/w\"; In = \"/dev/null\"; Out = \"o." PARALLEL_NODE_MARK "\"; Err = \"/e\" ]";

    assert_path(job, 2, 0, "none");
    assert_path(job, 2, 1, "/w/o.2");
    assert_path(job, 2, 2, "/e");
    assert_path("[ Iwd = \"/w\"; Out = \"\" ]", 0, 1, "none");
}

static void test_every_node_reads_the_input_but_of_ranks_only_the_first(void)
{
    assert_fed("[ In = \"/i\" ]", "012345");
    assert_fed("[ In = \"/i\"; MpiRanks = 6 ]", "0");
    assert_fed("[ MpiConsole = \"name\"; MpiRanks = 6 ]", "0");
    assert_fed("[ MpiRanks = 6 ]", "");
}

UNIT_SUITE(streams)
{
    CU_ADD_TEST(suite, test_a_path_starts_at_the_jobs_folder_and_has_its_nodes_number);
    CU_ADD_TEST(suite, test_every_node_reads_the_input_but_of_ranks_only_the_first);
}
