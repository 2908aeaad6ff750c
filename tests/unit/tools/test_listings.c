#include "tools/batch_table.h"
#include "tools/job_table.h"
#include "tools/slot_table.h"
#include "unit/tools/capture.h"
#include "unit/unit.h"

enum { CHRISTMAS_16_39 = 1798216740 };

static void test_a_job_has_the_columns_that_clients_parse(void)
{
    struct classad *job = classad_parse(
        "[ ClusterId = 12; ProcId = 0; Owner = \"lab user\"; JobStatus = 2; ImageSize = 10;"
        "  Cmd = \"/work/.command.run\"; RemoteWallClockTime = 4.5; JobCurrentStartDate = 100 ]",
        CLASSAD_NEW, NULL);
    struct table *table = job_table_new(capture_begin(), JOB_VIEW_QUEUE);

    classad_set_int(job, "QDate", CHRISTMAS_16_39);
    job_table_add(table, JOB_VIEW_QUEUE, job, 103);
    table_flush(table);
    UNIT_ASSERT_TEXT(capture_text(),
                     " ID      OWNER            SUBMITTED     RUN_TIME ST PRI SIZE CMD\n"
                     "  12.0   lab_user       12/25 16:39   0+00:00:07 R  0    0.0 .command.run\n");
    table_free(table);
    classad_unref(job);
}

static void add_cluster(struct batch_table *batches, int id, const char *owner, const char *name)
{
    struct job_batch cluster = {
        .cluster = id,
        .owner = owner,
        .name = name,
        .command = "/bin/sim",
        .submitted = CHRISTMAS_16_39 + 60 * (id - 1),
        .first_proc = 1,
        .last_proc = 2,
        .counts = { .succeeded = 1, .idle = 2 },
    };

    batch_table_add_cluster(batches, &cluster);
}

static void test_only_one_owners_clusters_of_one_name_are_merged(void)
{
    struct batch_table *batches = batch_table_new(JOB_SOURCE_QUEUE);

    add_cluster(batches, 1, "ann", "fit");
    add_cluster(batches, 2, "bo", "fit");
    add_cluster(batches, 3, "ann", "");
    add_cluster(batches, 4, "ann", "");
    add_cluster(batches, 5, "ann", "fit");
    batch_table_print(batches, capture_begin());
    UNIT_ASSERT_TEXT(capture_text(),
                     "OWNER  BATCH_NAME  SUBMITTED    DONE  RUN  IDLE  TOTAL  JOB_IDS\n"
                     "ann    fit         12/25 16:39     2    _     4      6  1.1 ... 5.2\n"
                     "bo     fit         12/25 16:40     1    _     2      3  2.1-2\n"
                     "ann    sim         12/25 16:41     1    _     2      3  3.1-2\n"
                     "ann    sim         12/25 16:42     1    _     2      3  4.1-2\n");
    batch_table_free(batches);
}

static void test_slots_are_summed_by_platform(void)
{
    GPtrArray *slots = classad_parse_all(
        "[Machine=\"a\"; Arch=\"X\"; OpSys=\"L\"; State=\"Unclaimed\"; Cpus=3; Memory=30]\n"
        "[Machine=\"a\"; Arch=\"X\"; OpSys=\"L\"; State=\"Claimed\"; Cpus=1; Memory=10]\n"
        "[Machine=\"b\"; Arch=\"A\"; OpSys=\"L\"; State=\"Owner\"; Cpus=8; Memory=80]\n",
        "slots", NULL);

    UNIT_REQUIRE(slots);
    slot_table_print_totals(capture_begin(), slots);
    UNIT_ASSERT_TEXT(capture_text(),
                     "       Machines  Cpus  Claimed  Unclaimed  Mem  UnclaimedMem\n"
                     "A/L           1     8        0          0   80             0\n"
                     "X/L           1     4        1          3   40            30\n"
                     "Total         2    12        1          3  120            30\n");
    g_ptr_array_unref(slots);
}

UNIT_SUITE(listings)
{
    CU_ADD_TEST(suite, test_a_job_has_the_columns_that_clients_parse);
    CU_ADD_TEST(suite, test_only_one_owners_clusters_of_one_name_are_merged);
    CU_ADD_TEST(suite, test_slots_are_summed_by_platform);
}
