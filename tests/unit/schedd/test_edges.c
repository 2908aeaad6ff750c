/* What the schedd does between the end of a parent's job and the start of its child's. */
#include "schedd/dispatch.h"
#include "unit/frames.h"
#include "unit/schedd/workflow_scene.h"
#include "unit/unit.h"

/* Returns the steward, just after the first node's job has ended. */
static struct conn *end_parent(struct rig *rig, const char *more)
{
    g_autofree char *text = g_strconcat("JOB a n.sub\nJOB b n.sub\nPARENT a CHILD b\n", more, NULL);
    struct conn *steward = open_workflow(rig, text, PLANNING_NONE);
    struct frame demand;

    CU_ASSERT_FALSE(dispatch_puts_off_commit(rig->schedd.dispatch));
    answer_errand(rig, last_errand(steward).cluster);
    demand = unit_frame(&rig->matchmaker.heard, MSG_DEMAND, 0);
    frame_get_int(&demand);
    rig_connect_startd(rig);
    rig_offer(rig, 7, frame_get_int(&demand));
    steward->early_frames = 0;
    rig_finish(rig, rig_run(rig, 0), 1000);
    return steward;
}

static void test_one_commit_ends_the_parent_and_sends_the_child(void)
{
    struct rig rig;
    struct conn *steward = end_parent(&rig, "");
    int cluster = last_errand(steward).cluster;

    CU_ASSERT_EQUAL(steward->early_frames, 1);
    CU_ASSERT_TRUE(dispatch_puts_off_commit(rig.schedd.dispatch));
    answer_errand(&rig, cluster);
    CU_ASSERT_EQUAL(rig_run(&rig, 0).job, job_id_make(cluster, 0));
    CU_ASSERT_FALSE(dispatch_puts_off_commit(rig.schedd.dispatch));
    rig_close(&rig);
}

static void test_a_slow_steward_delays_one_commit_and_only_briefly(void)
{
    struct rig rig;

    end_parent(&rig, "");
    CU_ASSERT_TRUE(dispatch_puts_off_commit(rig.schedd.dispatch));
    for (int turn = 0; turn < 3; turn++) {
        rig_turn(&rig, 3);
        CU_ASSERT_FALSE(dispatch_puts_off_commit(rig.schedd.dispatch));
    }
    rig_close(&rig);
}

static void test_a_script_waits_for_the_commit(void)
{
    struct rig rig;
    struct conn *steward = end_parent(&rig, "SCRIPT PRE b /bin/true\n");

    CU_ASSERT_EQUAL(last_errand(steward).kind, SCRIPT_PRE);
    CU_ASSERT_EQUAL(steward->early_frames, 0);
    CU_ASSERT_FALSE(dispatch_puts_off_commit(rig.schedd.dispatch));
    rig_close(&rig);
}

static void test_a_large_node_waits_if_the_disk_fills_while_its_file_is_read(void)
{
    struct rig rig;
    struct conn *steward = end_parent(&rig, "");
    int cluster = last_errand(steward).cluster;

    rig.schedd.room = (struct disk_room){ .wanted = 1 };
    rig.schedd.refusal = g_strdup("the disk is full");
    answer_errand(&rig, cluster);
    CU_ASSERT_PTR_NULL(queue_job(rig.schedd.queue, job_id_make(cluster, 0)));
    rig_turn(&rig, 2000);
    CU_ASSERT_EQUAL(last_errand(steward).kind, ERRAND_SUBMIT);
    rig_close(&rig);
}

UNIT_SUITE(edges)
{
    CU_ADD_TEST(suite, test_a_large_node_waits_if_the_disk_fills_while_its_file_is_read);
    CU_ADD_TEST(suite, test_one_commit_ends_the_parent_and_sends_the_child);
    CU_ADD_TEST(suite, test_a_slow_steward_delays_one_commit_and_only_briefly);
    CU_ADD_TEST(suite, test_a_script_waits_for_the_commit);
}
