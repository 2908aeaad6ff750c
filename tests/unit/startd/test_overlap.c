/* Sandboxes of jobs that were sent ahead. Job N has the token N + 1. */
#include "base/launch.h"
#include "startd/slots_internal.h"
#include "unit/ads.h"
#include "unit/frames.h"
#include "unit/startd/rig.h"
#include "unit/unit.h"

#define SANDBOXED "[ ShouldTransferFiles = \"YES\" ]"

static void begin_sweep(struct startd *startd, int slots, int count, const char *ad)
{
    startd_begin_with_jobs(startd, 0);
    if (slots > 1)
        grant(startd, 2, 1);
    for (int proc = 0; proc < count; proc++)
        send_job(startd, proc, ad, NOW_MS);
}

static void answer(struct startd *startd, int token, enum stage_step step, int64_t now_ms)
{
    slots_staged(startd->slots, &(struct stage_result){ token, step, .verdict = STAGE_DONE },
                 now_ms);
}

static void fill(struct startd *startd, int token)
{
    slots_prepared(startd->slots, token, NOW_MS);
    answer(startd, token, STAGE_IN, NOW_MS);
}

static void run_to_its_end(struct startd *startd, int token)
{
    slots_started(startd->slots, token, 1);
    end_run(startd, token);
}

static int told(const struct startd *startd, int type)
{
    return unit_count_frames(&startd->launcher, type);
}

static void test_the_next_job_starts_while_outputs_travel_but_never_beside_a_job(void)
{
    struct startd startd;

    begin_sweep(&startd, 2, 2, SANDBOXED);
    fill(&startd, 2);
    CU_ASSERT_EQUAL(told(&startd, LAUNCH_SPAWN), 0);
    fill(&startd, 1);
    CU_ASSERT_EQUAL(told(&startd, LAUNCH_SPAWN), 1);
    run_to_its_end(&startd, 1);
    CU_ASSERT_EQUAL(told(&startd, LAUNCH_SPAWN), 2);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_ENDED), 0);
    answer(&startd, 1, STAGE_OUT, NOW_MS);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_ENDED), 1);
    startd_end(&startd);
}

static void test_jobs_with_one_slot_or_a_limit_wait_for_each_others_outputs(void)
{
    for (int slots = 1; slots <= 2; slots++) {
        struct startd startd;

        begin_sweep(&startd, slots, 2,
                    slots == 1 ? SANDBOXED
                               : "[ ShouldTransferFiles = \"YES\"; ConcurrencyLimits = \"a\" ]");
        fill(&startd, 1);
        run_to_its_end(&startd, 1);
        CU_ASSERT_EQUAL(told(&startd, LAUNCH_PREPARE), 1);
        answer(&startd, 1, STAGE_OUT, NOW_MS);
        CU_ASSERT_EQUAL(told(&startd, LAUNCH_PREPARE), 2);
        startd_end(&startd);
    }
}

static void test_a_job_that_was_not_short_keeps_its_slot_for_its_outputs(void)
{
    struct startd startd;

    begin_sweep(&startd, 2, 2, SANDBOXED);
    fill(&startd, 1);
    fill(&startd, 2);
    slots_started(startd.slots, 1, 1);
    slots_ended(startd.slots, 1, &(struct outcome){ OUTCOME_EXITED, .run_us = 100000 }, NOW_MS);
    CU_ASSERT_EQUAL(told(&startd, LAUNCH_SPAWN), 1);
    answer(&startd, 1, STAGE_OUT, NOW_MS);
    CU_ASSERT_EQUAL(told(&startd, LAUNCH_SPAWN), 2);
    startd_end(&startd);
}

static void test_sandboxes_are_made_in_groups_and_not_for_all_that_wait(void)
{
    struct startd startd;
    int at_first;

    begin_sweep(&startd, 2, 60, SANDBOXED);
    at_first = told(&startd, LAUNCH_PREPARE);
    fill(&startd, 1);
    run_to_its_end(&startd, 1);
    CU_ASSERT(told(&startd, LAUNCH_PREPARE) > at_first + 8);
    CU_ASSERT(told(&startd, LAUNCH_PREPARE) < 30);
    startd_end(&startd);
}

static void test_a_job_that_the_machine_refuses_gets_no_sandbox(void)
{
    struct startd startd;

    begin_sweep(&startd, 2, 1, SANDBOXED);
    send_job(&startd, 1, "[ ShouldTransferFiles = \"YES\"; Banned = true ]", NOW_MS);
    CU_ASSERT_EQUAL(told(&startd, LAUNCH_PREPARE), 1);
    startd_end(&startd);
}

static void test_a_job_that_streams_gets_no_sandbox_before_its_turn(void)
{
    static const char *const ads[] = { "[ ShouldTransferFiles = \"YES\"; StreamOut = true ]",
                                       "[ ShouldTransferFiles = \"YES\"; StreamErr = true ]" };

    for (size_t i = 0; i < G_N_ELEMENTS(ads); i++) {
        struct startd startd;

        begin_sweep(&startd, 2, 2, ads[i]);
        fill(&startd, 1);
        CU_ASSERT_EQUAL(told(&startd, LAUNCH_PREPARE), 1);
        run_to_its_end(&startd, 1);
        CU_ASSERT_EQUAL(told(&startd, LAUNCH_PREPARE), 2);
        startd_end(&startd);
    }
}

static void test_a_sandbox_behind_a_long_job_is_thrown_away(void)
{
    struct startd startd;

    begin_sweep(&startd, 2, 2, SANDBOXED);
    fill(&startd, 1);
    fill(&startd, 2);
    slots_tick(startd.slots, NOW_MS + 250);
    CU_ASSERT_EQUAL(startd.step, NO_STEP);
    CU_ASSERT_EQUAL(told(&startd, LAUNCH_FORGET), 1);
    run_to_its_end(&startd, 1);
    CU_ASSERT_EQUAL(told(&startd, LAUNCH_SPAWN), 1);
    startd_end(&startd);
}

static void test_a_sandbox_that_is_too_old_is_not_used_though_its_timer_is_late(void)
{
    struct startd startd;

    begin_sweep(&startd, 2, 2, SANDBOXED);
    fill(&startd, 1);
    fill(&startd, 2);
    slots_started(startd.slots, 1, 1);
    slots_ended(startd.slots, 1, &(struct outcome){ .kind = OUTCOME_EXITED }, NOW_MS + 250);
    CU_ASSERT_EQUAL(told(&startd, LAUNCH_SPAWN), 1);
    CU_ASSERT_EQUAL(told(&startd, LAUNCH_FORGET), 1);
    startd_end(&startd);
}

static void test_outputs_that_have_left_the_slot_keep_their_lease(void)
{
    struct startd startd;

    begin_sweep(&startd, 2, 2, SANDBOXED);
    fill(&startd, 1);
    run_to_its_end(&startd, 1);
    slots_recall(startd.slots, SCHEDD, run_of(1));
    slots_renewed(startd.slots, SCHEDD, NOW_MS, NOW_MS);
    frame_buffer_clear(&startd.schedd);
    slots_tick(startd.slots, NOW_MS + LEASE_MS / 2);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_RENEW), 1);
    startd_end(&startd);
}

static void adopt_spawned(struct startd *next, const struct startd *first, int index)
{
    struct frame frame = unit_frame(&first->launcher, LAUNCH_SPAWN, index);
    struct launch_request request;

    launch_request_get(&frame, &request);
    slots_adopt(next->slots, request.token, request.note, request.note_size, request.job_ad);
    free(request.arguments);
    free(request.environment);
}

static void test_the_next_startd_gives_outputs_no_share_that_has_been_granted_again(void)
{
    for (int cpus = 1; cpus <= 2; cpus++) {
        struct run_order order = { 2, run_of(1), LEASE_MS, 0, unit_ad(JOB), unit_ad("[]") };
        struct startd first;
        struct startd next;

        begin_sweep(&first, 1, 1, SANDBOXED);
        fill(&first, 1);
        run_to_its_end(&first, 1);
        slots_kill(first.slots, SCHEDD, run_of(0), 0, -1);
        grant(&first, 2, cpus);
        slots_run(first.slots, SCHEDD, &order, NOW_MS);
        startd_begin(&next);
        adopt_spawned(&next, &first, 0);
        run_to_its_end(&next, 1);
        adopt_spawned(&next, &first, 1);
        slots_listed(next.slots);
        CU_ASSERT_EQUAL(slots_granted_claims(next.slots), cpus == 1 ? 2 : 1);
        CU_ASSERT_EQUAL(next.step, STAGE_OUT);
        startd_end(&next);
        startd_end(&first);
    }
}

static void test_the_next_startd_keeps_what_it_can_read_of_a_jobs_ad(void)
{
    struct launch_request request;
    struct startd first;
    struct startd next;
    struct frame frame;
    const struct run *run;

    startd_begin_with_jobs(&first, 1);
    frame = unit_frame(&first.launcher, LAUNCH_SPAWN, 0);
    launch_request_get(&frame, &request);
    startd_begin(&next);
    slots_adopt(next.slots, request.token, request.note, request.note_size,
                "RequestMemory = 70\nBroken = (\nRequestDisk = 9\n");
    run = g_hash_table_lookup(next.slots->launched, &request.token);
    CU_ASSERT(run && classad_int_or(run->job, "RequestMemory", 0) == 70 &&
              classad_int_or(run->job, "RequestDisk", 0) == 9);
    free(request.arguments);
    free(request.environment);
    startd_end(&next);
    startd_end(&first);
}

static void test_a_claim_with_no_run_outlasts_the_launchers_list(void)
{
    struct startd startd;

    startd_begin_with_jobs(&startd, 0);
    slots_listed(startd.slots);
    CU_ASSERT_EQUAL(slots_granted_claims(startd.slots), 1);
    startd_end(&startd);
}

UNIT_SUITE(overlap)
{
    CU_ADD_TEST(suite, test_the_next_startd_gives_outputs_no_share_that_has_been_granted_again);
    CU_ADD_TEST(suite, test_the_next_job_starts_while_outputs_travel_but_never_beside_a_job);
    CU_ADD_TEST(suite, test_jobs_with_one_slot_or_a_limit_wait_for_each_others_outputs);
    CU_ADD_TEST(suite, test_a_job_that_was_not_short_keeps_its_slot_for_its_outputs);
    CU_ADD_TEST(suite, test_sandboxes_are_made_in_groups_and_not_for_all_that_wait);
    CU_ADD_TEST(suite, test_a_job_that_the_machine_refuses_gets_no_sandbox);
    CU_ADD_TEST(suite, test_a_job_that_streams_gets_no_sandbox_before_its_turn);
    CU_ADD_TEST(suite, test_a_sandbox_behind_a_long_job_is_thrown_away);
    CU_ADD_TEST(suite, test_a_sandbox_that_is_too_old_is_not_used_though_its_timer_is_late);
    CU_ADD_TEST(suite, test_outputs_that_have_left_the_slot_keep_their_lease);
    CU_ADD_TEST(suite, test_the_next_startd_keeps_what_it_can_read_of_a_jobs_ad);
    CU_ADD_TEST(suite, test_a_claim_with_no_run_outlasts_the_launchers_list);
}
