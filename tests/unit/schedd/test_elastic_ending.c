/* How a managed job's attempt ends, or starts again. */
#include "unit/schedd/elastic_scene.h"
#include "unit/unit.h"

static void test_the_verdict_does_not_prolong_the_wait_for_a_lost_member(void)
{
    struct scene scene;
    struct frame_buffer *out;

    scene_open_running(&scene, "");
    scene_tell(&scene, MSG_MEMBER_LOST, 0);
    scene_turn(&scene, scene.rig.schedd.settings.heartbeat_limit_ms + MANAGER_WAKING_MS);
    out = scene_say(&scene, MANAGER, MSG_VERDICT);
    outcome_put(out, &exited);
    frame_put_int(out, -1);
    frame_put_int(out, 1); /* the first member may linger */
    frame_put_int(out, 0);
    frame_put_int(out, SEQUEL_BY_POLICY);
    scene_turn(&scene, 0);
    scene_end_run(&scene, 0, &exited);
    CU_ASSERT(scene_is(&scene, JOB_RUNNING));
    scene_turn(&scene, 600);
    CU_ASSERT(scene_is(&scene, JOB_COMPLETED));
    scene_close(&scene);
}

static void test_only_a_sandbox_that_is_lost_after_the_verdict_spoils_a_success(void)
{
    for (int lost = 1; lost <= 3; lost++) {
        struct scene scene;

        scene_open_running(&scene, "");
        scene_offer(&scene, SOUTH, 1);
        scene_launch(&scene, 2, false);
        scene_offer(&scene, SOUTH, 1);
        scene_tell_verdict(&scene, 0, SEQUEL_BY_POLICY);
        CU_ASSERT(scene_heard(&scene, SOUTH, MSG_RECALL) > 0 &&
                  !scene_heard(&scene, NORTH, MSG_RECALL));
        CU_ASSERT_EQUAL(scene.demand.count, 0);
        scene_restart(&scene);
        scene_end_run(&scene, lost, &interrupted);
        scene_end_all(&scene, &exited);
        CU_ASSERT(scene_is(&scene, lost == 1 ? JOB_IDLE : JOB_COMPLETED));
        scene_close(&scene);
    }
}

static void test_an_output_that_no_member_made_holds_only_a_job_that_succeeded(void)
{
    for (int code = 0; code <= 1; code++) {
        struct scene scene;

        scene_open_running(&scene, "");
        scene_end_run(&scene, 1, &(struct outcome){ OUTCOME_EXITED, .reason = ",-out," });
        scene_tell_verdict(&scene, code, SEQUEL_BY_POLICY);
        scene_end_all(&scene, &exited);
        CU_ASSERT(scene_is(&scene, code ? JOB_COMPLETED : JOB_HELD));
        scene_close(&scene);
    }
}

static void test_a_failure_that_would_repeat_skips_the_retries(void)
{
    struct scene scene;

    scene_open_running(&scene, "OnExitRemove = false");
    scene_tell_verdict(&scene, 3, SEQUEL_BY_POLICY);
    scene_end_all(&scene, &exited);
    CU_ASSERT(scene_is(&scene, JOB_IDLE));
    scene_start(&scene);
    scene_tell_verdict(&scene, 4, SEQUEL_NONE);
    scene_restart(&scene);
    scene_end_all(&scene, &exited);
    CU_ASSERT(scene_is(&scene, JOB_COMPLETED) &&
              scene_holds(&scene, "ExitCode == 4 && ExitReason == \"why\""));
    scene_close(&scene);
}

static void test_five_restarts_use_no_try(void)
{
    struct scene scene;

    scene_open_idle(&scene, "");
    for (int restarts = 0; restarts <= 5; restarts++) {
        CU_ASSERT(scene_is(&scene, JOB_IDLE) && scene_holds(&scene, "NumJobCompletions == 0"));
        scene_start(&scene);
        if (restarts % 2 == 0)
            scene_tell_verdict(&scene, 3, SEQUEL_RESTART);
        scene_end_all(&scene, &killed);
    }
    CU_ASSERT(scene_is(&scene, JOB_COMPLETED) &&
              scene_holds(&scene, "ExitSignal == 9 && NumMpiRestarts == 5"));
    scene_close(&scene);
}

static void test_a_silent_global_manager_is_replaced_though_members_wait_for_it(void)
{
    struct scene scene;

    scene_open_running(&scene, "");
    scene_end_run(&scene, 1, &(struct outcome){ OUTCOME_EXITED, .code = MANAGER_JOB_FAILED });
    scene_offer(&scene, NORTH, 2);
    for (int seconds = 0; seconds < 20 && !scene_heard(&scene, NORTH, MSG_RECALL); seconds++)
        scene_turn(&scene, 1000);
    CU_ASSERT_EQUAL(scene_heard(&scene, HOME, MSG_KILL), 1);
    scene_end_all(&scene, &interrupted);
    CU_ASSERT(scene_is(&scene, JOB_IDLE) &&
              scene_holds(&scene, "regexp(\"stopped answering\", VacateReason)"));
    scene_close(&scene);
}

static void test_it_outlasts_a_restart_at_every_step_and_sums_its_usage(void)
{
    const struct outcome worked = { OUTCOME_EXITED, .user_cpu_us = 1000000, .run_us = 2000000 };
    struct scene scene;

    scene_open_running(&scene, "");
    scene_restart(&scene);
    CU_ASSERT_EQUAL(scene.demand.count, 0);
    scene_connect_manager(&scene);
    scene_offer(&scene, SOUTH, 3);
    scene_restart(&scene);
    scene_say_of(&scene, 1, MSG_ASKED_BACK);
    scene_turn(&scene, 0);
    scene_restart(&scene);
    scene_connect_manager(&scene);
    UNIT_ASSERT_TEXT(scene.members, "AL");
    scene_end_run(&scene, 1, &worked);
    scene_restart(&scene);
    scene_connect_manager(&scene);
    CU_ASSERT(scene.demand.count == 5 && scene_holds(&scene, "AllRemoteHosts == \"south\""));
    CU_ASSERT(scene_holds(&scene, "RemoteHost == \"south\""));
    scene_tell_verdict(&scene, 0, SEQUEL_BY_POLICY);
    scene_end_run(&scene, 2, &worked);
    scene_end_run(&scene, 0, &(struct outcome){ OUTCOME_EXITED, .run_us = 5000000 });
    CU_ASSERT(
        scene_holds(&scene, "RemoteUserCpu == 2 && RemoteWallClockTime == 5 && NumJobStarts == 1"));
    scene_close(&scene);
}

UNIT_SUITE(elastic_ending)
{
    CU_ADD_TEST(suite, test_the_verdict_does_not_prolong_the_wait_for_a_lost_member);
    CU_ADD_TEST(suite, test_only_a_sandbox_that_is_lost_after_the_verdict_spoils_a_success);
    CU_ADD_TEST(suite, test_an_output_that_no_member_made_holds_only_a_job_that_succeeded);
    CU_ADD_TEST(suite, test_a_failure_that_would_repeat_skips_the_retries);
    CU_ADD_TEST(suite, test_five_restarts_use_no_try);
    CU_ADD_TEST(suite, test_a_silent_global_manager_is_replaced_though_members_wait_for_it);
    CU_ADD_TEST(suite, test_it_outlasts_a_restart_at_every_step_and_sums_its_usage);
}
