/* How a managed job loses members, and gives them back. */
#include "schedd/dispatch.h"
#include "unit/schedd/elastic_scene.h"
#include "unit/unit.h"

static void test_it_outlasts_its_last_member_however_that_ends(void)
{
    const struct outcome ends[] = {
        exited,
        killed,
        interrupted,
        { OUTCOME_INTERRUPTED, .obstacle = OBSTACLE_DRAIN },
        { OUTCOME_EXITED, .code = MANAGER_JOB_FAILED },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        struct scene scene;

        scene_open_running(&scene, "");
        scene_end_run(&scene, 1, &ends[i]);
        scene_wait_seconds(&scene, 30);
        CU_ASSERT(scene_is(&scene, JOB_RUNNING) && scene.demand.count == 8);
        CU_ASSERT(scene_holds(&scene, "CurrentHosts == 0"));
        scene_offer(&scene, SOUTH, 1);
        UNIT_ASSERT_TEXT(scene.members, "GL");
        scene_tell_verdict(&scene, 0, SEQUEL_BY_POLICY);
        scene_end_all(&scene, &exited);
        CU_ASSERT(scene_holds(&scene, "ExitCode == 0 && AllRemoteHosts == \"north,south\""));
        scene_close(&scene);
    }
}

static void test_a_lost_member_is_written_off_and_replaced_at_once(void)
{
    struct scene scene;

    scene_open_running(&scene, "MaxHosts = 2");
    scene_tell(&scene, MSG_MEMBER_LOST, 0);
    CU_ASSERT(scene_heard(&scene, NORTH, MSG_KILL) == 1 && scene.demand.count == 2);
    scene_restart(&scene);
    CU_ASSERT_EQUAL(scene_heard(&scene, NORTH, MSG_KILL), 1);
    scene_connect_manager(&scene);
    UNIT_ASSERT_TEXT(scene.members, "G");
    scene_tell_verdict(&scene, 0, SEQUEL_BY_POLICY);
    scene_end_all(&scene, &interrupted);
    CU_ASSERT(scene_is(&scene, JOB_COMPLETED));
    scene_close(&scene);
}

static void test_lowering_max_hosts_asks_for_the_latest_members_back(void)
{
    struct scene scene;

    scene_open_running(&scene, "");
    scene_offer(&scene, SOUTH, 4);
    scene_offer(&scene, SOUTH, 2);
    scene_edit(&scene, "[ MaxHosts = 3 ]");
    UNIT_ASSERT_TEXT(scene.members, "LAA");
    scene_end_run(&scene, 3, &exited);
    CU_ASSERT_EQUAL(scene.demand.count, 0);
    scene_end_run(&scene, 2, &exited);
    CU_ASSERT_EQUAL(scene.demand.count, 1);
    scene_edit(&scene, "[ MaxHosts = 20 ]");
    CU_ASSERT_EQUAL(scene.demand.count, 18);
    scene_close(&scene);
}

static void test_a_member_that_ignores_a_recall_is_evicted_after_a_minute(void)
{
    struct scene scene;
    int seconds = 0;

    scene_open_running(&scene, "");
    scene_say_of(&scene, 1, MSG_ASKED_BACK);
    for (scene_turn(&scene, 0); seconds < 90 && !scene_heard(&scene, NORTH, MSG_KILL); seconds++)
        scene_turn(&scene, 1000);
    UNIT_ASSERT_TEXT(scene.members, "A");
    CU_ASSERT(seconds >= 59 && seconds <= 61 && scene_is(&scene, JOB_RUNNING));
    scene_close(&scene);
}

static void test_a_member_whose_loss_would_restart_the_job_is_not_evicted(void)
{
    struct scene scene;
    struct frame_buffer *out;

    scene_open_running(&scene, "");
    out = scene_say(&scene, MANAGER, MSG_WANTED);
    frame_put_int(out, 1);
    frame_put_int(out, true);
    scene_turn(&scene, 0);
    scene_say_of(&scene, 1, MSG_ASKED_BACK);
    for (int seconds = 0; seconds < 90; seconds++) {
        scene_turn(&scene, 1000);
        CU_ASSERT_FALSE(scene_heard(&scene, NORTH, MSG_KILL));
    }
    scene_close(&scene);
}

static void test_a_pool_that_stops_does_not_wait_for_a_job_without_members(void)
{
    struct scene scene;

    scene_open_running(&scene, "");
    dispatch_drain(scene.rig.schedd.dispatch);
    scene_turn(&scene, 0);
    CU_ASSERT(scene.demand.count == 0 && !scene_heard(&scene, HOME, MSG_KILL));
    scene_end_run(&scene, 1, &killed);
    CU_ASSERT_EQUAL(scene_heard(&scene, HOME, MSG_KILL), 1);
    scene_close(&scene);
}

UNIT_SUITE(elastic_shrinking)
{
    CU_ADD_TEST(suite, test_it_outlasts_its_last_member_however_that_ends);
    CU_ADD_TEST(suite, test_a_lost_member_is_written_off_and_replaced_at_once);
    CU_ADD_TEST(suite, test_lowering_max_hosts_asks_for_the_latest_members_back);
    CU_ADD_TEST(suite, test_a_member_that_ignores_a_recall_is_evicted_after_a_minute);
    CU_ADD_TEST(suite, test_a_member_whose_loss_would_restart_the_job_is_not_evicted);
    CU_ADD_TEST(suite, test_a_pool_that_stops_does_not_wait_for_a_job_without_members);
}
