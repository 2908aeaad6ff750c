/* Members of a managed job that cannot do their work. */
#include "unit/schedd/elastic_scene.h"
#include "unit/unit.h"

static void fail_thrice(struct scene *scene, int host, int first_node)
{
    for (int node = first_node; node < first_node + 3; node++) {
        CU_ASSERT(scene_would_take(scene, host));
        scene_offer(scene, host, 1);
        scene_end_run(scene, node, &cut_off);
    }
    CU_ASSERT_FALSE(scene_would_take(scene, host));
}

static void test_a_host_whose_members_never_join_is_avoided(void)
{
    struct scene scene;

    scene_open_running(&scene, "");
    fail_thrice(&scene, SOUTH, 2);
    scene_end_run(&scene, 1, &exited);
    scene_restart(&scene);
    scene_wait_seconds(&scene, 10);
    CU_ASSERT(scene_is(&scene, JOB_RUNNING) && scene_would_take(&scene, NORTH) &&
              !scene_would_take(&scene, SOUTH));
    scene_close(&scene);
}

static void test_a_job_that_can_join_nowhere_is_held_with_the_cause(void)
{
    struct scene scene;

    scene_open_idle(&scene, "");
    fail_thrice(&scene, SOUTH, 1);
    scene_wait_seconds(&scene, 4);
    scene_end_all(&scene, &interrupted);
    CU_ASSERT(scene_is(&scene, JOB_HELD));
    CU_ASSERT(scene_holds(
        &scene, "regexp(\"^on south: the machine manager could not reach\", HoldReason)"));
    scene_close(&scene);
}

static void test_a_member_that_cannot_get_its_inputs_holds_the_job(void)
{
    struct scene scene;

    scene_open_running(&scene, "");
    scene_offer(&scene, SOUTH, 1);
    scene_end_run(
        &scene, 2,
        &(struct outcome){ OUTCOME_UNRUNNABLE, 2, OBSTACLE_FETCHING_INPUT, .reason = "no file" });
    CU_ASSERT(scene_heard(&scene, HOME, MSG_KILL) && scene_heard(&scene, NORTH, MSG_KILL));
    CU_ASSERT_EQUAL(scene.demand.count, 0);
    scene_end_all(&scene, &interrupted);
    CU_ASSERT(scene_holds(&scene, "HoldReason == \"on south: no file\""));
    scene_close(&scene);
}

static void test_a_member_that_outgrew_its_memory_counts_even_if_it_was_missed_first(void)
{
    struct scene scene;

    scene_open_running(&scene, "");
    scene_tell(&scene, MSG_MEMBER_LOST, 0);
    scene_end_run(
        &scene, 1,
        &(struct outcome){ OUTCOME_INTERRUPTED, 9000, OBSTACLE_MEMORY, .slot_memory_mib = 200 });
    scene_end_all(&scene, &interrupted);
    CU_ASSERT(scene_is(&scene, JOB_IDLE) && scene_holds(&scene, "RequestMemory == 200"));
    scene_close(&scene);
}

UNIT_SUITE(elastic_failures)
{
    CU_ADD_TEST(suite, test_a_host_whose_members_never_join_is_avoided);
    CU_ADD_TEST(suite, test_a_job_that_can_join_nowhere_is_held_with_the_cause);
    CU_ADD_TEST(suite, test_a_member_that_cannot_get_its_inputs_holds_the_job);
    CU_ADD_TEST(suite, test_a_member_that_outgrew_its_memory_counts_even_if_it_was_missed_first);
}
