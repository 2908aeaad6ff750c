#include "base/launch.h"
#include "unit/ads.h"
#include "unit/frames.h"
#include "unit/startd/rig.h"
#include "unit/unit.h"

static void test_a_grant_beyond_what_is_left_is_refused(void)
{
    struct startd startd;

    startd_begin_with_jobs(&startd, 0);
    grant(&startd, 2, 2);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_OFFER), 1);
    slots_release(startd.slots, SCHEDD, 1);
    grant(&startd, 3, 2);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_OFFER), 2);
    startd_end(&startd);
}

static void test_a_claim_runs_one_job_at_a_time_and_each_once(void)
{
    struct startd startd;

    startd_begin_with_jobs(&startd, 2);
    send_job(&startd, 0, "[]", NOW_MS);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_SPAWN), 1);
    end_run(&startd, 1);
    end_run(&startd, 2);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_SPAWN), 2);
    startd_end(&startd);
}

static void test_start_is_checked_for_each_job(void)
{
    struct startd startd;

    startd_begin_with_jobs(&startd, 0);
    send_job(&startd, 0, "[ Banned = true ]", NOW_MS);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_SPAWN), 0);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_CLAIM_CLOSED), 1);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_ENDED), 1);
    startd_end(&startd);
}

static void test_jobs_behind_a_long_one_go_back(void)
{
    struct startd startd;

    startd_begin_with_jobs(&startd, 3);
    slots_tick(startd.slots, NOW_MS + 10);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_ENDED), 0);
    slots_tick(startd.slots, NOW_MS + 1000);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_ENDED), 2);
    startd_end(&startd);
}

static void test_no_job_starts_on_a_stale_renewal(void)
{
    struct startd startd;

    startd_begin_with_jobs(&startd, 0);
    send_job(&startd, 0, "[]", NOW_MS + LEASE_MS);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_SPAWN), 0);
    slots_renewed(startd.slots, SCHEDD, NOW_MS + LEASE_MS, NOW_MS + LEASE_MS + 1);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_SPAWN), 1);
    startd_end(&startd);
}

static void test_an_outcome_is_repeated_until_it_is_recorded(void)
{
    struct startd startd;
    struct frame list;

    startd_begin_with_jobs(&startd, 3);
    slots_schedd_lost(startd.slots, SCHEDD);
    end_run(&startd, 1);
    frame_buffer_clear(&startd.schedd);
    slots_schedd_connected(startd.slots, SCHEDD, NOW_MS);
    list = unit_frame(&startd.schedd, MSG_RUNS, 0);
    CU_ASSERT_EQUAL(frame_get_int(&list), 1);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_ENDED), 1);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_FORGET), 0);
    slots_recorded(startd.slots, SCHEDD, run_of(0));
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_FORGET), 1);
    CU_ASSERT_FALSE(slots_busy(startd.slots));
    startd_end(&startd);
}

static void test_the_next_startd_learns_a_run_and_its_share_from_the_launcher(void)
{
    struct startd first;
    struct startd next;
    struct launch_request request;
    struct frame frame;

    startd_begin_with_jobs(&first, 1);
    frame = unit_frame(&first.launcher, LAUNCH_SPAWN, 0);
    launch_request_get(&frame, &request);
    startd_begin(&next);
    CU_ASSERT_EQUAL(
        slots_adopt(next.slots, request.token, request.note, request.note_size, request.job_ad), 0);
    slots_schedd_connected(next.slots, SCHEDD, NOW_MS);
    frame = unit_frame(&next.schedd, MSG_RUNS, 0);
    CU_ASSERT_EQUAL(frame_get_int(&frame), 1);
    CU_ASSERT_EQUAL(run_id_get(&frame).job, run_of(0).job);
    grant(&next, 2, 2);
    CU_ASSERT_EQUAL(unit_count_frames(&next.schedd, MSG_OFFER), 0);
    free(request.arguments);
    free(request.environment);
    startd_end(&next);
    startd_end(&first);
}

static void test_only_this_hosts_schedd_runs_jobs_without_a_grant(void)
{
    struct run_order order = { -1, run_of(0), LEASE_MS, 0, unit_ad(JOB), unit_ad("[]") };
    struct startd startd;

    startd_begin_with_jobs(&startd, 0);
    slots_run(startd.slots, SCHEDD, &order, NOW_MS);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_SPAWN), 0);
    slots_renewed(startd.slots, "here", NOW_MS, NOW_MS);
    slots_run(startd.slots, "here", &order, NOW_MS);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_SPAWN), 1);
    startd_end(&startd);
}

static void test_a_retiring_claim_evicts_its_job_when_its_time_is_up(void)
{
    struct startd startd;

    startd_begin_with_jobs(&startd, 2);
    slots_retire(startd.slots, 1, 5000, NOW_MS + 1);
    slots_retire(startd.slots, 1, 5000, NOW_MS + 4999);
    slots_tick(startd.slots, NOW_MS + 6000); /* whoever waited may have gone */
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_ENDED), 1);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_END), 0);
    slots_retire(startd.slots, 1, 5000, NOW_MS + 6000);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_END), 1);
    startd_end(&startd);
}

static void test_a_member_is_asked_back_also_of_a_schedd_that_was_away(void)
{
    for (int drains = 0; drains <= 1; drains++) {
        struct run_order order = {
            1, { job_id_make(1, 0), 1, 1 }, LEASE_MS, 0, unit_ad(JOB), unit_ad("[]")
        };
        struct startd startd;

        startd_begin_with_jobs(&startd, 0);
        slots_run(startd.slots, SCHEDD, &order, NOW_MS);
        slots_schedd_lost(startd.slots, SCHEDD);
        slots_schedd_connected(startd.slots, SCHEDD, NOW_MS);
        CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_ASKED_BACK), 0);
        if (drains)
            slots_drain(startd.slots, DRAIN_GRACEFUL);
        else
            slots_retire(startd.slots, 1, -1, NOW_MS);
        slots_schedd_lost(startd.slots, SCHEDD);
        slots_schedd_connected(startd.slots, SCHEDD, NOW_MS);
        CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_ASKED_BACK), 2);
        startd_end(&startd);
    }
}

static void answer_stage(struct startd *startd, enum stage_verdict verdict, int64_t now_ms)
{
    slots_staged(startd->slots, &(struct stage_result){ 1, startd->step, verdict, .reason = "why" },
                 now_ms);
}

static void startd_begin_fetching(struct startd *startd)
{
    startd_begin_with_jobs(startd, 0);
    send_job(startd, 0, "[ ShouldTransferFiles = \"YES\" ]", NOW_MS);
    slots_prepared(startd->slots, 1, NOW_MS);
    CU_ASSERT_EQUAL(startd->step, STAGE_IN);
    CU_ASSERT_EQUAL(unit_count_frames(&startd->launcher, LAUNCH_SPAWN), 0);
}

static void startd_begin_delivering(struct startd *startd)
{
    startd_begin_fetching(startd);
    answer_stage(startd, STAGE_DONE, NOW_MS);
    slots_started(startd->slots, 1, 1);
    end_run(startd, 1);
    CU_ASSERT_EQUAL(startd->step, STAGE_OUT);
    CU_ASSERT_EQUAL(unit_count_frames(&startd->schedd, MSG_ENDED), 0);
}

static struct outcome told_outcome(const struct startd *startd)
{
    struct frame frame = unit_frame(&startd->schedd, MSG_ENDED, 0);
    struct outcome outcome;

    run_id_get(&frame);
    outcome_get(&frame, &outcome);
    CU_ASSERT_FALSE(frame.bad);
    CU_ASSERT_EQUAL(startd->step, NO_STEP);
    return outcome;
}

static void test_the_schedd_hears_what_the_transfers_moved_and_took(void)
{
    struct classad *job = classad_new();
    struct startd startd;
    struct outcome outcome;
    struct traffic traffic;
    struct frame frame;

    startd_begin_fetching(&startd);
    slots_staged(startd.slots, &(struct stage_result){ 1, STAGE_IN, .haul = { 50, 20 } },
                 NOW_MS + 1000);
    slots_started(startd.slots, 1, 1);
    slots_ended(startd.slots, 1, &(struct outcome){ .run_us = 7000000 }, NOW_MS + 8000);
    slots_staged(startd.slots, &(struct stage_result){ 1, STAGE_OUT, .haul = { 3, 6 } },
                 NOW_MS + 10000);
    frame = unit_frame(&startd.schedd, MSG_ENDED, 0);
    run_id_get(&frame);
    outcome_get(&frame, &outcome);
    frame_get_int(&frame);
    traffic = traffic_get(&frame);
    traffic_publish(&traffic, outcome.run_us, job);
    CU_ASSERT_EQUAL(outcome.run_us, 10000000);
    CU_ASSERT_EQUAL(classad_int_or(job, "RunSeconds", 0), 7);
    CU_ASSERT_EQUAL(classad_int_or(job, "RunInputBytes", 0), 50);
    CU_ASSERT_EQUAL(classad_int_or(job, "BytesRecvd", 0), 20);
    CU_ASSERT_EQUAL(classad_int_or(job, "RunOutputBytes", 0), 3);
    CU_ASSERT_EQUAL(classad_int_or(job, "BytesSent", 0), 6);
    classad_unref(job);
    startd_end(&startd);
}

static void test_a_failed_transfer_says_which_way_it_went(void)
{
    struct startd startd;

    startd_begin_fetching(&startd);
    answer_stage(&startd, STAGE_FAILED, NOW_MS);
    CU_ASSERT_EQUAL(told_outcome(&startd).obstacle, OBSTACLE_FETCHING_INPUT);
    startd_end(&startd);
    startd_begin_delivering(&startd);
    answer_stage(&startd, STAGE_FAILED, NOW_MS);
    CU_ASSERT_EQUAL(told_outcome(&startd).obstacle, OBSTACLE_SENDING_OUTPUT);
    startd_end(&startd);
}

static void test_fetching_ends_with_the_lease(void)
{
    struct startd startd;

    startd_begin_fetching(&startd);
    slots_tick(startd.slots, NOW_MS + LEASE_MS);
    CU_ASSERT_EQUAL(told_outcome(&startd).kind, OUTCOME_INTERRUPTED);
    startd_end(&startd);
}

static void test_outputs_outlast_the_lease_but_leave_the_slot(void)
{
    struct startd startd;

    startd_begin_delivering(&startd);
    slots_schedd_lost(startd.slots, SCHEDD);
    slots_tick(startd.slots, NOW_MS + LEASE_MS);
    slots_schedd_connected(startd.slots, SCHEDD, NOW_MS + LEASE_MS);
    grant(&startd, 2, 2);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_OFFER), 2);
    answer_stage(&startd, STAGE_DONE, NOW_MS + LEASE_MS);
    CU_ASSERT_EQUAL(told_outcome(&startd).kind, OUTCOME_EXITED);
    startd_end(&startd);
}

static void test_a_kill_ends_a_delivery_only_if_the_outputs_are_unwanted(void)
{
    struct startd startd;

    startd_begin_delivering(&startd);
    slots_kill(startd.slots, SCHEDD, run_of(0), 0, -1);
    CU_ASSERT_EQUAL(startd.step, STAGE_OUT);
    slots_discard(startd.slots, SCHEDD, run_of(0), NOW_MS);
    CU_ASSERT_EQUAL(told_outcome(&startd).kind, OUTCOME_INTERRUPTED);
    startd_end(&startd);
}

UNIT_SUITE(slots)
{
    CU_ADD_TEST(suite, test_only_this_hosts_schedd_runs_jobs_without_a_grant);
    CU_ADD_TEST(suite, test_a_retiring_claim_evicts_its_job_when_its_time_is_up);
    CU_ADD_TEST(suite, test_a_member_is_asked_back_also_of_a_schedd_that_was_away);
    CU_ADD_TEST(suite, test_the_schedd_hears_what_the_transfers_moved_and_took);
    CU_ADD_TEST(suite, test_a_failed_transfer_says_which_way_it_went);
    CU_ADD_TEST(suite, test_fetching_ends_with_the_lease);
    CU_ADD_TEST(suite, test_outputs_outlast_the_lease_but_leave_the_slot);
    CU_ADD_TEST(suite, test_a_kill_ends_a_delivery_only_if_the_outputs_are_unwanted);
    CU_ADD_TEST(suite, test_a_grant_beyond_what_is_left_is_refused);
    CU_ADD_TEST(suite, test_a_claim_runs_one_job_at_a_time_and_each_once);
    CU_ADD_TEST(suite, test_start_is_checked_for_each_job);
    CU_ADD_TEST(suite, test_jobs_behind_a_long_one_go_back);
    CU_ADD_TEST(suite, test_no_job_starts_on_a_stale_renewal);
    CU_ADD_TEST(suite, test_an_outcome_is_repeated_until_it_is_recorded);
    CU_ADD_TEST(suite, test_the_next_startd_learns_a_run_and_its_share_from_the_launcher);
}
