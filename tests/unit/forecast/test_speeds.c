#include "unit/forecast/rig.h"

#define FOUR_NODES "JOB a n.sub\nJOB b n.sub\nJOB c n.sub\nJOB d n.sub\n"

static double speed(struct rig *rig, const char *host)
{
    rig_forecast(rig);
    return rig_machine(rig, host)->speed;
}

static struct rig *three_equal_hosts(const char *dag)
{
    struct rig *rig = rig_new();

    rig_read(rig, dag);
    rig_add_host(rig, "home", "");
    rig_add_host(rig, "x", "");
    rig_add_host(rig, "y", "");
    return rig;
}

static void test_the_submit_host_is_the_measure_whoever_comes(void)
{
    struct rig *rig = rig_new();

    rig_read(rig, NULL);
    rig_add_host(rig, "home", "TotalCpus = 0");
    rig_add_host(rig, "double", "KFlops = 2000");
    ASSERT_NEAR(speed(rig, "double"), 2);
    rig_add_host(rig, "huge", "KFlops = 9000");
    rig_add_host(rig, "half", "KFlops = 500");
    ASSERT_NEAR(speed(rig, "double"), 2);
    ASSERT_NEAR(speed(rig, "huge"), 9);
    ASSERT_NEAR(speed(rig, "half"), 0.5);
    rig_free(rig);
}

static void test_figures_within_noise_are_equal(void)
{
    struct rig *rig = rig_new();

    rig_read(rig, NULL);
    rig_add_host(rig, "home", "");
    rig_add_host(rig, "like", "KFlops = 850");
    rig_add_host(rig, "mute", "KFlops = undefined");
    rig_add_host(rig, "one", "KFlops = 2800");
    rig_add_host(rig, "other", "KFlops = 3200");
    ASSERT_NEAR(speed(rig, "like"), 1);
    ASSERT_NEAR(speed(rig, "mute"), 1);
    ASSERT_NEAR(speed(rig, "one"), 3);
    ASSERT_NEAR(speed(rig, "other"), 3);
    rig_free(rig);
}

static void test_a_stated_speed_counts_if_it_makes_sense(void)
{
    struct rig *rig = rig_new();

    rig_read(rig, NULL);
    rig_add_host(rig, "home", "Speed = 2");
    rig_add_host(rig, "like", "");
    rig_add_host(rig, "stated", "Speed = 1.1; KFlops = 9000");
    rig_add_host(rig, "wordy", "Speed = \"high\"; KFlops = 3000");
    rig_add_host(rig, "zero", "Speed = 0");
    ASSERT_NEAR(speed(rig, "like"), 2);
    ASSERT_NEAR(speed(rig, "stated"), 1.1);
    ASSERT_NEAR(speed(rig, "wordy"), 6);
    ASSERT_NEAR(speed(rig, "zero"), 2);
    rig_free(rig);
}

static void test_the_same_work_on_two_hosts_corrects_their_ads(void)
{
    static const char *const nodes[] = { "a", "b", "c" };
    struct rig *rig = three_equal_hosts(FOUR_NODES);

    for (int i = 0; i < 3; i++) {
        rig_add_run(rig, (struct rig_run){ nodes[i], "home", .seconds = 10 + i });
        rig_add_run(rig, (struct rig_run){ nodes[i], "x", .seconds = 3 * (10 + i) });
    }
    rig_add_run(rig, (struct rig_run){ "d", "x", .seconds = 60 });
    CU_ASSERT_DOUBLE_EQUAL(speed(rig, "x"), 1.0 / 3, 0.02);
    ASSERT_NEAR(speed(rig, "home"), 1);
    ASSERT_NEAR(speed(rig, "y"), 1);
    CU_ASSERT_DOUBLE_EQUAL(rig_cost(rig, "d"), 20, 1);
    rig_free(rig);
}

static void test_other_work_says_nothing_unless_it_is_estimated(void)
{
    for (int is_estimated = 0; is_estimated < 2; is_estimated++) {
        struct rig *rig = three_equal_hosts(
            is_estimated ? FOUR_NODES "ESTIMATE a 100\nESTIMATE b 200\n" : FOUR_NODES);

        rig_add_run(rig, (struct rig_run){ "a", "home", .seconds = 10 });
        rig_add_run(rig, (struct rig_run){ "b", "x", .seconds = 5 });
        CU_ASSERT_DOUBLE_EQUAL(speed(rig, "x"), is_estimated ? 4 : 1, is_estimated ? 0.6 : 1e-9);
        rig_free(rig);
    }
}

static void test_runs_that_scatter_correct_nothing(void)
{
    static const double seconds[] = { 10, 40, 25, 12, 30, 9, 18, 50 };
    struct rig *rig = three_equal_hosts(FOUR_NODES);

    for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++)
        rig_add_run(rig, (struct rig_run){ "a", i < 3 ? "home" : "x", .seconds = seconds[i] });
    ASSERT_NEAR(speed(rig, "x"), 1);
    rig_free(rig);
}

static void test_short_runs_and_the_current_ones_correct_nothing(void)
{
    struct rig *rig = three_equal_hosts(FOUR_NODES);

    rig_add_run(rig, (struct rig_run){ "a", "home", .seconds = 0.002 });
    rig_add_run(rig, (struct rig_run){ "a", "x", .seconds = 0.03 });
    rig_add_run(rig, (struct rig_run){ "b", "home", .seconds = 10 });
    rig_add_run(rig, (struct rig_run){ "b", "x", 90, .is_current = true });
    ASSERT_NEAR(speed(rig, "x"), 1);
    rig_free(rig);
}

UNIT_SUITE(speeds)
{
    CU_ADD_TEST(suite, test_the_submit_host_is_the_measure_whoever_comes);
    CU_ADD_TEST(suite, test_figures_within_noise_are_equal);
    CU_ADD_TEST(suite, test_a_stated_speed_counts_if_it_makes_sense);
    CU_ADD_TEST(suite, test_the_same_work_on_two_hosts_corrects_their_ads);
    CU_ADD_TEST(suite, test_other_work_says_nothing_unless_it_is_estimated);
    CU_ADD_TEST(suite, test_runs_that_scatter_correct_nothing);
    CU_ADD_TEST(suite, test_short_runs_and_the_current_ones_correct_nothing);
}
