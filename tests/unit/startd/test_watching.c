#include <errno.h>

#include "base/launch.h"
#include "unit/ads.h"
#include "unit/frames.h"
#include "unit/startd/rig.h"
#include "unit/unit.h"

#define ASKED "[ RequestMemory = 100; RequestDisk = 10 ]"
#define GUESSED "[ RequestMemory = 100; GuessedRequestMemory = 100; RequestDisk = DiskUsage ]"

enum { MIB = 1024, STARTED_WALL_MS = 5000000 };

static void begin_running(struct startd *startd, const char *job)
{
    startd_begin_with_jobs(startd, 0);
    send_job(startd, 0, job, NOW_MS);
    slots_started(startd->slots, 1, STARTED_WALL_MS);
}

static void poll_after(struct startd *startd, int64_t ms, bool memory_is_short)
{
    slots_poll(startd->slots, &(struct poll){ NOW_MS + ms, STARTED_WALL_MS + ms, memory_is_short });
}

static void use(struct startd *startd, int memory_mib, int disk_mib, int64_t after_ms)
{
    struct usage usage = { (int64_t)memory_mib * MIB, (int64_t)memory_mib * MIB,
                           .disk_kib = (int64_t)disk_mib * MIB };

    slots_measured(startd->slots, 1, &usage, NOW_MS + after_ms);
}

/* -1 if the launcher was told to end nothing. */
static int64_t cause_of_end(const struct startd *startd)
{
    struct frame order = unit_frame(&startd->launcher, LAUNCH_END, 0);

    for (int skipped = 0; skipped < 3; skipped++)
        frame_get_int(&order);
    return order.bad ? -1 : frame_get_int(&order);
}

static struct launch_request spawned(const struct startd *startd, int index)
{
    struct frame order = unit_frame(&startd->launcher, LAUNCH_SPAWN, index);
    struct launch_request request;

    launch_request_get(&order, &request);
    free(g_steal_pointer(&request.arguments));
    free(g_steal_pointer(&request.environment));
    return request;
}

static void test_a_job_is_held_to_what_it_asked_for(void)
{
    static const int cases[][3] = { { 100, 1, -1 },
                                    { 101, 0, OBSTACLE_MEMORY },
                                    { 1, 2, OBSTACLE_DISK } };
    struct startd startd;

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        begin_running(&startd, ASKED);
        CU_ASSERT_EQUAL(spawned(&startd, 0).memory_kib, 100 * MIB);
        use(&startd, cases[i][0], cases[i][1], 0);
        CU_ASSERT_EQUAL(cause_of_end(&startd), cases[i][2]);
        startd_end(&startd);
    }
}

static void test_a_job_that_asked_for_nothing_goes_only_when_memory_is_short(void)
{
    static const int cases[][3] = {
        { 1000, false, -1 },
        { 1001, false, OBSTACLE_MEMORY },
        { 100, true, -1 },
        { 101, true, OBSTACLE_MEMORY },
    };
    struct startd startd;

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        begin_running(&startd, GUESSED);
        CU_ASSERT_EQUAL(spawned(&startd, 0).memory_kib, 1000 * MIB);
        use(&startd, cases[i][0], 500, 0);
        poll_after(&startd, 1000, cases[i][1]);
        CU_ASSERT_EQUAL(cause_of_end(&startd), -1);
        poll_after(&startd, 2000, cases[i][1]);
        CU_ASSERT_EQUAL(cause_of_end(&startd), cases[i][2]);
        startd_end(&startd);
    }
}

static void test_short_jobs_get_no_cgroup_and_are_not_measured(void)
{
    struct startd startd;

    startd_begin_with_jobs(&startd, 3);
    slots_started(startd.slots, 1, STARTED_WALL_MS);
    poll_after(&startd, 10, false);
    end_run(&startd, 1);
    slots_ended(startd.slots, 2, &(struct outcome){ .run_us = 1000000 }, NOW_MS);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_MEASURE), 0);
    CU_ASSERT_EQUAL(spawned(&startd, 0).cpus, 1);
    CU_ASSERT_EQUAL(spawned(&startd, 1).cpus, 0);
    CU_ASSERT_EQUAL(spawned(&startd, 2).cpus, 1);
    startd_end(&startd);
}

static void test_steady_usage_is_told_only_now_and_then(void)
{
    struct startd startd;

    begin_running(&startd, ASKED);
    use(&startd, 50, 0, 0);
    use(&startd, 51, 0, 1000);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_USAGE), 1);
    use(&startd, 60, 0, 2000);
    use(&startd, 60, 0, 2000 + UPDATE_MS);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_USAGE), 3);
    startd_end(&startd);
}

static void test_a_suspension_is_told_again_to_a_schedd_that_returns(void)
{
    struct startd startd;

    begin_running(&startd, ASKED);
    startd.offer.policy = unit_ad("[ WANT_SUSPEND = true; SUSPEND = MemoryUsage > 9 ]");
    slots_set_machine(startd.slots, &startd.offer);
    poll_after(&startd, 1000, false);
    use(&startd, 10, 0, 1000);
    poll_after(&startd, 2000, false);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_SUSPEND), 1);
    slots_suspended(startd.slots, 1, 2, STARTED_WALL_MS + 2000);
    slots_schedd_lost(startd.slots, SCHEDD);
    slots_schedd_connected(startd.slots, SCHEDD, NOW_MS);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_SUSPENDED), 2);
    startd_end(&startd);
}

static void test_a_drain_returns_waiting_jobs_and_evicts_only_if_told_to(void)
{
    struct startd startd;

    startd_begin_with_jobs(&startd, 3);
    slots_drain(startd.slots, DRAIN_GRACEFUL);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_ENDED), 2);
    CU_ASSERT_EQUAL(cause_of_end(&startd), -1);
    slots_drain(startd.slots, DRAIN_NOW);
    CU_ASSERT_EQUAL(cause_of_end(&startd), OBSTACLE_DRAIN);
    end_run(&startd, 1);
    CU_ASSERT_EQUAL(slots_granted_claims(startd.slots), 0);
    startd_end(&startd);
}

static int offers_after_a_grant_to(struct startd *startd, int claim, const char *job)
{
    struct grant grant = { claim, SCHEDD, 1, "ann", .share.of = { 1 }, unit_ad(job) };

    frame_buffer_clear(&startd->schedd);
    slots_grant(startd->slots, &grant, NOW_MS, 0);
    return unit_count_frames(&startd->schedd, MSG_OFFER);
}

static void test_a_full_disk_gives_jobs_back_and_takes_none_until_the_next_sample(void)
{
    static const char job[] = "[ Requirements = true ]";
    const struct outcome no_room = { OUTCOME_UNRUNNABLE, ENOSPC, .obstacle = OBSTACLE_DIRECTORY };
    struct startd startd;

    startd_begin_with_jobs(&startd, 2);
    slots_ended(startd.slots, 1, &no_room, NOW_MS);
    for (int index = 0; index < 2; index++) {
        struct frame end = unit_frame(&startd.schedd, MSG_ENDED, index);

        run_id_get(&end);
        CU_ASSERT(frame_get_int(&end) == OUTCOME_INTERRUPTED && !end.bad);
    }
    CU_ASSERT_EQUAL(slots_granted_claims(startd.slots), 0);
    CU_ASSERT_EQUAL(offers_after_a_grant_to(&startd, 2, job), 0);
    slots_set_machine(startd.slots, &startd.offer);
    CU_ASSERT_EQUAL(offers_after_a_grant_to(&startd, 3, job), 1);
    startd_end(&startd);
}

static void test_a_suspect_machine_shuts_out_one_user_for_a_time(void)
{
    static const char anns[] = "[ Requirements = true; User = \"ann\" ]";
    struct startd startd;

    startd_begin_with_jobs(&startd, 0);
    classad_set_bool(startd.offer.ad, "Start", true);
    slots_suspect(startd.slots, "ann", 3, NOW_MS);
    CU_ASSERT_EQUAL(slots_granted_claims(startd.slots), 0);
    CU_ASSERT_EQUAL(offers_after_a_grant_to(&startd, 2, anns), 0);
    CU_ASSERT_EQUAL(offers_after_a_grant_to(&startd, 3, "[ Requirements = true; User = \"bob\" ]"),
                    1);
    slots_tick(startd.slots, NOW_MS + SUSPECT_MS);
    CU_ASSERT_EQUAL(offers_after_a_grant_to(&startd, 4, anns), 1);
    startd_end(&startd);
}

static bool next_report_has_ad(struct startd *startd)
{
    struct machine_report report = { 0 };

    if (slots_take_report(startd->slots, &report))
        g_array_unref(report.claims);
    return report.ad;
}

static void test_a_refusal_on_an_untold_sample_tells_the_matchmaker(void)
{
    struct startd startd;

    startd_begin(&startd);
    CU_ASSERT(next_report_has_ad(&startd));
    startd.offer.ad = unit_ad("[ Requirements = false ]");
    startd.offer.is_quiet = true;
    slots_set_machine(startd.slots, &startd.offer);
    CU_ASSERT_FALSE(next_report_has_ad(&startd));
    grant(&startd, 1, 1);
    CU_ASSERT(next_report_has_ad(&startd));
    startd_end(&startd);
}

UNIT_SUITE(watching)
{
    CU_ADD_TEST(suite, test_a_job_is_held_to_what_it_asked_for);
    CU_ADD_TEST(suite, test_a_job_that_asked_for_nothing_goes_only_when_memory_is_short);
    CU_ADD_TEST(suite, test_short_jobs_get_no_cgroup_and_are_not_measured);
    CU_ADD_TEST(suite, test_steady_usage_is_told_only_now_and_then);
    CU_ADD_TEST(suite, test_a_suspension_is_told_again_to_a_schedd_that_returns);
    CU_ADD_TEST(suite, test_a_drain_returns_waiting_jobs_and_evicts_only_if_told_to);
    CU_ADD_TEST(suite, test_a_full_disk_gives_jobs_back_and_takes_none_until_the_next_sample);
    CU_ADD_TEST(suite, test_a_suspect_machine_shuts_out_one_user_for_a_time);
    CU_ADD_TEST(suite, test_a_refusal_on_an_untold_sample_tells_the_matchmaker);
}
