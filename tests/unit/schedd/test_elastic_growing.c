/* How a managed job gains members. */
#include "match/set.h"
#include "unit/schedd/elastic_scene.h"
#include "unit/unit.h"

static void test_it_starts_on_its_first_grant_and_asks_for_the_rest(void)
{
    struct scene scene;
    struct set set;

    scene_open_idle(&scene, "");
    CU_ASSERT(scene.demand.count == 1 && class_ad_most_slots(scene.demand.ad) == 8);
    scene_start(&scene);
    UNIT_REQUIRE(set_read(scene.demand.ad, &set));
    CU_ASSERT(scene_is(&scene, JOB_RUNNING) && scene.demand.count == 6 && set.grows == SET);
    scene_offer(&scene, SOUTH, 5);
    CU_ASSERT(scene.demand.count == 1 && scene.hosts[2] == SOUTH + 1);
    scene_offer(&scene, NORTH, 2);
    CU_ASSERT_EQUAL(scene_heard(&scene, NORTH, MSG_RELEASE), 1);
    scene_offer(&scene, NORTH, 1);
    UNIT_ASSERT_TEXT(scene.members, "LLL");
    CU_ASSERT(scene.demand.count == 0);
    CU_ASSERT(scene_holds(&scene, "CurrentHosts == 8 && AllRemoteHosts == \"north,south\""));
    set_clear(&set);
    scene_close(&scene);
}

static void test_a_claim_that_is_late_for_the_start_joins_afterwards(void)
{
    struct scene scene;

    scene_open_idle(&scene, "");
    scene_offer_part(&scene, SOUTH, 2, 1, 2);
    CU_ASSERT(scene_is(&scene, JOB_IDLE));
    scene_turn(&scene, 300);
    CU_ASSERT(scene_is(&scene, JOB_SENT));
    scene_offer_part(&scene, NORTH, 2, 0, 2);
    scene_connect_manager(&scene);
    UNIT_ASSERT_TEXT(scene.members, "LL");
    scene_close(&scene);
}

static void test_it_asks_for_no_more_than_its_manager_wants(void)
{
    struct scene scene;

    scene_open_running(&scene, "");
    scene_tell(&scene, MSG_WANTED, 3);
    CU_ASSERT_EQUAL(scene.demand.count, 1);
    scene_tell(&scene, MSG_WANTED, 1);
    CU_ASSERT_EQUAL(scene.demand.count, 0);
    scene_offer(&scene, SOUTH, 1);
    CU_ASSERT_EQUAL(scene_heard(&scene, SOUTH, MSG_RELEASE), 1);
    UNIT_ASSERT_TEXT(scene.members, "L");
    scene_close(&scene);
}

static void test_a_job_of_one_site_grows_only_there(void)
{
    struct scene scene;

    scene_open_running(&scene, "MpiSites = \"one\"");
    scene_end_run(&scene, 1, &killed);
    CU_ASSERT(scene_would_take(&scene, NORTH) && !scene_would_take(&scene, SOUTH));
    scene_close(&scene);
}

UNIT_SUITE(elastic_growing)
{
    CU_ADD_TEST(suite, test_it_starts_on_its_first_grant_and_asks_for_the_rest);
    CU_ADD_TEST(suite, test_a_claim_that_is_late_for_the_start_joins_afterwards);
    CU_ADD_TEST(suite, test_it_asks_for_no_more_than_its_manager_wants);
    CU_ADD_TEST(suite, test_a_job_of_one_site_grows_only_there);
}
