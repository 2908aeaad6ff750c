#include "agent/lanes.h"
#include "base/clock.h"
#include "transfer/convoy.h"
#include "unit/scratch.h"
#include "unit/transfer/rig.h"
#include "unit/unit.h"

enum { MOST_RUNS = TALK_LARGEST_CONVOY + 8, PATIENCE_MS = 30 * 1000 };

/* As in the agent, the loop and the lanes last as long as the program. */
static struct loop *loop;
static struct lanes *lanes;
static char marks[MOST_RUNS + 1];

static void on_done(void *mark, int rc)
{
    *(char *)mark = rc == 0 ? '+' : '-';
}

static struct staging *add(struct rig *rig, int proc)
{
    struct staging *run = rig_staging(rig, proc, rig->scratch);

    if (!loop) {
        loop = loop_new();
        lanes = lanes_new(loop, on_done);
    }
    marks[proc] = '?';
    marks[proc + 1] = '\0';
    lanes_add(lanes, 7, run, &marks[proc]);
    return run;
}

static void await(int proc)
{
    int64_t give_up_ms = xp_boot_ms() + PATIENCE_MS;

    while (marks[proc] == '?' && xp_boot_ms() < give_up_ms) {
        event_base_loop(loop_base(loop), EVLOOP_NONBLOCK);
        g_usleep(1000);
    }
}

/* Fetches the inputs of that many runs in one lane. Returns a + or a - for each. */
static const char *fetch(struct rig *rig, int count, int called_off)
{
    struct staging *runs[MOST_RUNS];

    scratch_write(rig->root, "home/in", "text");
    for (int proc = 0; proc < count; proc++) {
        runs[proc] = add(rig, proc);
        if (proc == called_off)
            staging_call_off(runs[proc]);
    }
    for (int proc = 0; proc < count; proc++) {
        await(proc);
        staging_free(runs[proc]);
    }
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

static void test_a_convoy_does_not_wait_for_one_that_was_left_behind(void)
{
    struct rig *rig = rig_new("TransferInput = ProcId == 0 ? \"large\" : \"in\"");
    g_autofree char *large = g_strnfill(CONVOY_MOST_BYTES + 1, 'x');
    struct staging *runs[3];

    scratch_write(rig->root, "home/large", large);
    scratch_write(rig->root, "home/in", "text");
    g_mutex_lock(&rig->stall);
    runs[0] = add(rig, 0);
    runs[1] = add(rig, 1);
    await(1);
    runs[2] = add(rig, 2);
    await(2);
    UNIT_ASSERT_TEXT(marks, "?++");
    g_mutex_unlock(&rig->stall);
    for (int proc = 0; proc < 3; proc++) {
        await(proc);
        staging_free(runs[proc]);
    }
    UNIT_ASSERT_TEXT(marks, "+++");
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
    CU_ADD_TEST(suite, test_a_convoy_does_not_wait_for_one_that_was_left_behind);
    CU_ADD_TEST(suite, test_one_that_is_called_off_while_it_waits_costs_the_others_nothing);
}
