#include "transfer/names.h"
#include "transfer/staging_steps.h"
#include "unit/scratch.h"
#include "unit/transfer/rig.h"
#include "unit/unit.h"

enum { CACHED_SIZE = 100 << 10 };

/* Each of these goes on until a tunnel lasts for the whole step. */

static void test_inputs_arrive_wherever_a_tunnel_breaks(void)
{
    g_autofree char *large = g_strnfill(CACHED_SIZE, 'x');

    for (int cut = 0, dials = 2; dials > 1; cut += cut < 400 ? 7 : CACHED_SIZE / 10) {
        struct rig *rig = rig_new("TransferInput = \"small,d\"; TransferOutput = \"\"");

        scratch_write(rig->root, "home/small", "tiny");
        scratch_write(rig->root, "home/d/large", large);
        rig->cut_after = cut;
        CU_ASSERT_EQUAL(rig_step(rig, staging_fetch_inputs), STAGE_DONE);
        rig_assert_names(rig, "scratch", "d small");
        rig_assert_file(rig, "scratch/small", "tiny");
        rig_assert_file(rig, "scratch/d/large", large);
        dials = rig->dials;
        rig_free(rig);
    }
}

static void test_outputs_arrive_wherever_a_tunnel_breaks(void)
{
    for (int cut = 0, dials = 2; dials > 1; cut += 3) {
        struct rig *rig = rig_new("TransferOutput = \"one,d\"; Out = \"out\"");

        scratch_write(rig->root, "home/one", "older");
        scratch_write(rig->root, "scratch/one", "the first");
        scratch_write(rig->root, "scratch/d/two", "the second");
        scratch_write(rig->root, "scratch/_condor_stdout", "said");
        rig->cut_after = cut;
        CU_ASSERT_EQUAL(rig_step(rig, staging_send_outputs), STAGE_DONE);
        rig_settle(rig);
        rig_assert_names(rig, "home", "d one out");
        rig_assert_file(rig, "home/one", "the first");
        rig_assert_file(rig, "home/d/two", "the second");
        rig_assert_file(rig, "home/out", "said");
        dials = rig->dials;
        rig_free(rig);
    }
}

static void test_no_output_takes_the_place_of_a_log_that_is_yet_to_be_written(void)
{
    static const char *const choices[] = { "", "TransferOutput = \"log,other\"" };

    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        g_autofree char *attributes =
            g_strconcat("UserLog = strcat(Iwd, \"/../home/log\"); ", choices[i], NULL);
        struct rig *rig = rig_new(attributes);

        scratch_write(rig->root, "scratch/log", "junk");
        scratch_write(rig->root, "scratch/other", "kept");
        CU_ASSERT_EQUAL(rig_step(rig, staging_send_outputs), STAGE_DONE);
        rig_settle(rig);
        rig_assert_names(rig, "home", "other");
        rig_free(rig);
    }
}

static void test_what_a_killed_try_left_goes_though_the_folder_has_been_made_since(void)
{
    struct rig *rig = rig_new("ClusterId = 1; ProcId = 0; QDate = 7; TransferOutput = \"one\";"
                              "TransferOutputRemaps = \"one = d/one\"");
    g_autofree char *path = g_build_filename(rig->root, "home/d/one", NULL);
    g_autofree char *digest = name_digest("1.0#7/0", path);
    g_autofree char *left = g_strconcat("home/" NAME_OWN_PREFIX "1.0.7-", digest, NULL);

    scratch_write(rig->root, left, "the fi");
    scratch_write(rig->root, "home/d/", "");
    scratch_write(rig->root, "scratch/one", "the first");
    CU_ASSERT_EQUAL(rig_step(rig, staging_send_outputs), STAGE_DONE);
    rig_settle(rig);
    rig_assert_names(rig, "home", "d");
    rig_assert_file(rig, "home/d/one", "the first");
    rig_free(rig);
}

static void test_a_run_that_is_disowned_at_the_last_moment_changes_nothing(void)
{
    for (int vouches = 0; vouches < 3; vouches++) {
        struct rig *rig = rig_new("TransferOutput = \"one,d\"");

        scratch_write(rig->root, "home/one", "older");
        scratch_write(rig->root, "scratch/one", "new");
        scratch_write(rig->root, "scratch/d/two", "new");
        rig->vouches_left = vouches;
        CU_ASSERT_EQUAL(rig_step(rig, staging_send_outputs), STAGE_DISOWNED);
        rig_settle(rig);
        rig_assert_names(rig, "home", "one");
        rig_assert_file(rig, "home/one", "older");
        rig_free(rig);
    }
}

static void test_steps_share_a_tunnel_and_know_the_inputs_from_the_sandbox_alone(void)
{
    struct rig *rig = rig_new("TransferInput = \"in/same,in/edited\"");

    scratch_write(rig->root, "home/in/same", "old");
    scratch_write(rig->root, "home/in/edited", "old");
    CU_ASSERT_EQUAL(rig_step(rig, staging_fetch_inputs), STAGE_DONE);
    scratch_write(rig->root, "scratch/edited", "new");
    CU_ASSERT_EQUAL(rig_step(rig, staging_send_outputs), STAGE_DONE);
    rig_assert_names(rig, "home", "edited in");
    CU_ASSERT_EQUAL(rig->dials, 1);
    rig_free(rig);
}

static void test_a_replica_sends_what_its_end_and_its_bid_allow(void)
{
    static const struct {
        const char *attributes;
        enum bid bid;
        enum bid_answer answer;
        enum stage_verdict verdict;
        const char *sent;
    } cases[] = {
        { "TransferOutput = \"one\"", BID_SUCCEEDED, BID_GRANTED, STAGE_DONE, "err one" },
        { "JobSuccessExitCode = 1", BID_FAILED, BID_GRANTED, STAGE_DONE, "err" },
        { "JobSuccessExitCode = 1", BID_FAILED, BID_DECLINED, STAGE_DONE, "" },
        { "TransferOutput = \"one,two\"", BID_FAILED, BID_GRANTED, STAGE_FAILED, "err" },
        { "TransferOutput = \"one,two\"", BID_FAILED, BID_DECLINED, STAGE_FAILED, "" },
        { "TransferOutput = \"one\"; TransferOutputRemaps = \"two = file:///none\"", BID_FINAL,
          BID_GRANTED, STAGE_DONE, "err one" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *attributes =
            g_strconcat(RIVAL_REPLICAS " = 2; Err = \"err\"; ", cases[i].attributes, NULL);
        struct rig *rig = rig_new(attributes);

        scratch_write(rig->root, "scratch/one", "made");
        scratch_write(rig->root, "scratch/_condor_stderr", "said");
        rig->bids_to_put_off = 2;
        rig->bid_answer = cases[i].answer;
        CU_ASSERT_EQUAL(rig_step(rig, staging_send_outputs), cases[i].verdict);
        rig_settle(rig);
        CU_ASSERT(rig->bid == cases[i].bid && rig->bids_to_put_off == -1);
        rig_assert_names(rig, "home", cases[i].sent);
        rig_free(rig);
    }
}

UNIT_SUITE(staging)
{
    CU_ADD_TEST(suite, test_a_replica_sends_what_its_end_and_its_bid_allow);
    CU_ADD_TEST(suite, test_inputs_arrive_wherever_a_tunnel_breaks);
    CU_ADD_TEST(suite, test_outputs_arrive_wherever_a_tunnel_breaks);
    CU_ADD_TEST(suite, test_no_output_takes_the_place_of_a_log_that_is_yet_to_be_written);
    CU_ADD_TEST(suite, test_what_a_killed_try_left_goes_though_the_folder_has_been_made_since);
    CU_ADD_TEST(suite, test_a_run_that_is_disowned_at_the_last_moment_changes_nothing);
    CU_ADD_TEST(suite, test_steps_share_a_tunnel_and_know_the_inputs_from_the_sandbox_alone);
}
