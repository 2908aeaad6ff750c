#include "schedd/policy.h"
#include "unit/schedd/rig.h"
#include "unit/unit.h"

/* How many judgements one interval costs, for a thousand idle jobs. */
static int64_t cost_of_an_interval(const char *attributes)
{
    struct rig rig;
    int64_t cost;

    rig_open(&rig);
    rig_submit(&rig, attributes, 1000);
    cost = -policy_judgements(rig.schedd.policy);
    rig_turn(&rig, RIG_INTERVAL_MS);
    cost += policy_judgements(rig.schedd.policy);
    rig_close(&rig);
    return cost;
}

static void test_jobs_that_agree_on_what_is_read_are_judged_once(void)
{
    CU_ASSERT_EQUAL(cost_of_an_interval("PeriodicRemove = time() < QDate"), 1);
    CU_ASSERT_EQUAL(cost_of_an_interval("PeriodicRemove = time() < ProcId"), 1000);
}

static void test_what_time_cannot_change_is_not_judged_again(void)
{
    CU_ASSERT_EQUAL(cost_of_an_interval("PeriodicHold = NumJobStarts > 3"), 0);
    CU_ASSERT_EQUAL(cost_of_an_interval("PeriodicRelease = time() > 0"), 0);
}

static void test_rules_that_undo_each_other_take_turns_at_the_interval(void)
{
    struct rig rig;
    struct classad *ad;

    rig_open(&rig);
    rig_submit(&rig, "PeriodicHold = true; PeriodicRelease = true", 1);
    rig_turn(&rig, 0);
    for (int turn = 0; turn < 30; turn++)
        rig_turn(&rig, RIG_INTERVAL_MS / 10);
    ad = queue_job_ad(rig.schedd.queue, queue_job(rig.schedd.queue, job_id_make(1, 0)));
    CU_ASSERT_EQUAL(classad_int_or(ad, "NumHolds", 0), 5);
    classad_unref(ad);
    rig_close(&rig);
}

static void test_a_large_group_is_acted_on_a_slice_at_a_time(void)
{
    struct rig rig;

    rig_open(&rig);
    rig_submit(&rig, "PeriodicRemove = true", 1500);
    CU_ASSERT_PTR_NOT_NULL(queue_cluster(rig.schedd.queue, 1));
    rig_turn(&rig, 0);
    CU_ASSERT_PTR_NULL(queue_cluster(rig.schedd.queue, 1));
    rig_close(&rig);
}

UNIT_SUITE(policy)
{
    CU_ADD_TEST(suite, test_jobs_that_agree_on_what_is_read_are_judged_once);
    CU_ADD_TEST(suite, test_what_time_cannot_change_is_not_judged_again);
    CU_ADD_TEST(suite, test_rules_that_undo_each_other_take_turns_at_the_interval);
    CU_ADD_TEST(suite, test_a_large_group_is_acted_on_a_slice_at_a_time);
}
