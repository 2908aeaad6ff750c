#include "agent/lanes.h"
#include "unit/scratch.h"
#include "unit/transfer/rig.h"
#include "unit/unit.h"

enum { MOST_RUNS = TALK_LARGEST_CONVOY + 8 };

/* As in the agent, the loop and the lanes last as long as the program. */
static struct loop *loop;
static struct lanes *lanes;
static char marks[MOST_RUNS + 1];
static int done_count;

static void on_done(void *mark, int rc)
{
    *(char *)mark = rc == 0 ? '+' : '-';
    done_count++;
}

/* Fetches the inputs of that many runs in one lane. Returns a + or a - for each. */
static const char *fetch(struct rig *rig, int count, int called_off)
{
    struct staging *runs[MOST_RUNS];

    if (!loop) {
        loop = loop_new();
        lanes = lanes_new(loop, on_done);
    }
    scratch_write(rig->root, "home/in", "text");
    for (int proc = 0; proc < count; proc++) {
        runs[proc] = rig_staging(rig, proc, rig->scratch);
        lanes_add(lanes, 7, runs[proc], &marks[proc]);
        if (proc == called_off)
            staging_call_off(runs[proc]);
    }
    for (done_count = 0; done_count < count;)
        event_base_loop(loop_base(loop), EVLOOP_ONCE);
    for (int proc = 0; proc < count; proc++)
        staging_free(runs[proc]);
    marks[count] = '\0';
    return marks;
}

static void test_a_lane_sends_full_convoys_down_one_tunnel(void)
{
    struct rig *rig = rig_new("TransferInput = \"in\"");
    g_autofree char *all = g_strnfill(MOST_RUNS, '+');

    rig->vouches_left = 2;
    UNIT_ASSERT_TEXT(fetch(rig, MOST_RUNS, -1), all);
    CU_ASSERT_EQUAL(rig->vouches_left, 0);
    CU_ASSERT_EQUAL(rig->dials, 1);
    rig_free(rig);
}

static void test_those_that_a_convoy_leaves_behind_go_alone(void)
{
    struct rig *rig = rig_new("TransferInput = ProcId == 1 ? \"absent\" : \"in\"");

    UNIT_ASSERT_TEXT(fetch(rig, 4, -1), "+-++");
    rig_free(rig);
}

static void test_one_that_is_called_off_while_it_waits_costs_the_others_nothing(void)
{
    struct rig *rig = rig_new("TransferInput = \"in\"");

    rig->vouches_left = 1;
    UNIT_ASSERT_TEXT(fetch(rig, 3, 1), "+-+");
    CU_ASSERT_EQUAL(rig->dials, 1);
    rig_free(rig);
}

UNIT_SUITE(lanes)
{
    CU_ADD_TEST(suite, test_a_lane_sends_full_convoys_down_one_tunnel);
    CU_ADD_TEST(suite, test_those_that_a_convoy_leaves_behind_go_alone);
    CU_ADD_TEST(suite, test_one_that_is_called_off_while_it_waits_costs_the_others_nothing);
}
