#include "plan/rounds.h"
#include "unit/unit.h"

enum { MACHINES = 3 };

struct speeds {
    double of[MACHINES];
};

/* The machines were thought to have the speeds 1, 2 and 4. */
static struct speeds corrected(const struct round_sample *samples, int count)
{
    struct plan_machine machines[MACHINES];
    struct speeds speeds;

    for (int i = 0; i < MACHINES; i++)
        machines[i] = (struct plan_machine){ "m", .speed = 1 << i, .lanes = 1 };
    rounds_correct_speeds(machines, MACHINES, samples, count);
    for (int i = 0; i < MACHINES; i++)
        speeds.of[i] = machines[i].speed;
    return speeds;
}

#define CORRECTED(...)                                                                             \
    corrected((struct round_sample[]){ __VA_ARGS__ },                                              \
              G_N_ELEMENTS(((struct round_sample[]){ __VA_ARGS__ })))

static void test_a_machine_that_slows_down_is_corrected_alone(void)
{
    struct speeds speeds = CORRECTED({ 0, 8, .measured = 8 }, { 1, 8, .measured = 4 },
                                     { 1, 8, .measured = 20 }, { 1, 8, .measured = 20 });

    CU_ASSERT_DOUBLE_EQUAL(speeds.of[0], 1, 1e-9);
    CU_ASSERT(speeds.of[1] > 0.4 && speeds.of[1] < 0.7);
    CU_ASSERT_DOUBLE_EQUAL(speeds.of[2], 4, 1e-9);
}

static void test_estimates_that_are_all_wrong_favour_no_untried_machine(void)
{
    struct speeds speeds = CORRECTED({ 0, 8, .measured = 80 }, { 1, 8, .measured = 40 });

    CU_ASSERT_DOUBLE_EQUAL(speeds.of[0], 0.1, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(speeds.of[2], 0.4, 1e-9);
}

static void test_one_very_wrong_estimate_changes_only_its_machine_and_within_bounds(void)
{
    struct round_sample right = { 0, 8, .measured = 8 }, right_too = { 1, 8, .measured = 4 };

    for (int is_short = 0; is_short < 2; is_short++) {
        struct round_sample wrong = { 0, is_short ? 8e-5 : 8e5, .measured = 8 };
        struct speeds cases[] = { CORRECTED(wrong), CORRECTED(wrong, right_too),
                                  CORRECTED(right_too, right, wrong) };

        for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
            CU_ASSERT(cases[i].of[0] >= 0.1 && cases[i].of[0] <= 1.25);
            CU_ASSERT_DOUBLE_EQUAL(cases[i].of[1], 2, 1e-9);
            CU_ASSERT_DOUBLE_EQUAL(cases[i].of[2], 4, 1e-9);
        }
        CU_ASSERT_DOUBLE_EQUAL(CORRECTED(wrong, right).of[0], 1, 0.1);
    }
}

static void test_estimates_that_are_all_far_too_long_are_corrected_by_two_tasks(void)
{
    struct speeds speeds = CORRECTED({ 0, 8000, .measured = 8 }, { 1, 8000, .measured = 4 });

    for (int i = 0; i < MACHINES; i++)
        CU_ASSERT_DOUBLE_EQUAL(speeds.of[i], 1000 << i, 1e-6);
}

static void test_a_change_of_speed_is_learnt_within_a_few_tasks(void)
{
    struct round_sample other = { 1, 8, .measured = 4 };
    struct round_sample fast = { 0, 8, .measured = 8 }, slow = { 0, 8, .measured = 40 };

    CU_ASSERT(CORRECTED(other, fast, fast, fast, slow).of[0] < 0.35);
    CU_ASSERT_DOUBLE_EQUAL(CORRECTED(other, fast, fast, fast, slow, slow).of[0], 0.2, 0.02);
    CU_ASSERT_DOUBLE_EQUAL(CORRECTED(other, slow, slow, slow, fast, fast, fast).of[0], 1, 0.1);
}

static void test_guesses_tell_no_machines_apart(void)
{
    struct speeds speeds =
        CORRECTED({ 0, 8, true, .measured = 1 }, { 1, 8, true, .measured = 119 });

    CU_ASSERT_DOUBLE_EQUAL(speeds.of[0], 0.1, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(speeds.of[1], 0.2, 1e-9);
}

static void test_a_task_that_goes_on_counts_once_it_is_overdue(void)
{
    struct round_sample done = { 0, 8, .measured = 8 };

    CU_ASSERT_DOUBLE_EQUAL(CORRECTED(done, { 1, 8, .measured = 1, .goes_on = true }).of[1], 2,
                           1e-9);
    CU_ASSERT(CORRECTED(done, { 1, 8, .measured = 12, .goes_on = true }).of[1] < 1);
}

static void test_the_upload_of_a_task_that_goes_on_is_not_taken_for_slowness(void)
{
    struct round_sample done = { 0, 8, .measured = 8 };
    struct round_sample sending = { 1,          8, .promised = 4, .measured = 12, .goes_on = true,
                                    .upload = 7 };

    CU_ASSERT_DOUBLE_EQUAL(CORRECTED(done, sending).of[1], 2, 1e-9);
    CU_ASSERT_EQUAL(rounds_resize(4, &sending), 4);
    sending.measured = 24;
    CU_ASSERT(CORRECTED(done, sending).of[1] < 1);
    CU_ASSERT_EQUAL(rounds_resize(4, &sending), 2);
    CU_ASSERT_DOUBLE_EQUAL(rounds_time_left(10, 4), 6, 1e-9);
    CU_ASSERT(rounds_time_left(10, 40) > rounds_time_left(10, 20));
}

static void test_a_round_shrinks_after_a_broken_promise_and_else_grows(void)
{
    struct round_sample kept = { .promised = 10, .measured = 11 };
    struct round_sample broken = { .promised = 10, .measured = 15 };

    CU_ASSERT_EQUAL(rounds_resize(8, &kept), 9);
    CU_ASSERT_EQUAL(rounds_resize(ROUND_LARGEST_SIZE, &kept), ROUND_LARGEST_SIZE);
    CU_ASSERT_EQUAL(rounds_resize(8, &broken), 4);
    CU_ASSERT_EQUAL(rounds_resize(1, &broken), 1);
    CU_ASSERT_EQUAL(rounds_resize(8, &(struct round_sample){ .measured = 15 }), 8);
}

/* The place of the task that ends the round, of equal ones on one machine. */
static int end_of_round(int tasks, int size)
{
    struct task_graph *graph = task_graph_new();
    struct plan_machine machine = { "m", .speed = 1, .lanes = 1 };
    struct plan_problem problem = { graph, &machine, .machine_count = 1 };
    g_autofree bool *ends = NULL;
    struct task_plan *plan;
    int end = -1;

    for (int i = 0; i < tasks; i++)
        task_graph_add_task(graph, "t", 1);
    task_graph_seal(graph, NULL);
    plan = task_plan_new(&problem, (struct plan_options){ .algorithm = PLAN_HEFT }, NULL);
    CU_ASSERT_EQUAL(plan_validate(&problem, plan, NULL), 0);
    ends = rounds_mark_ends(&problem, plan, &size);
    for (int place = 0; place < tasks; place++) {
        CU_ASSERT_FALSE(ends[plan->order[place]] && end >= 0);
        end = ends[plan->order[place]] ? place : end;
    }
    task_plan_free(plan);
    task_graph_free(graph);
    return end;
}

static void test_large_tasks_end_a_round_sooner(void)
{
    CU_ASSERT_EQUAL(end_of_round(100, 6), 5);
    CU_ASSERT_EQUAL(end_of_round(8, 6), 1);
}

static void test_a_change_must_gain_something_of_what_is_left(void)
{
    struct plan_problem problem = { .now = 1000 };
    struct task_plan kept = { .makespan = 1100 };

    CU_ASSERT_TRUE(rounds_change_pays(&problem, &kept, &(struct task_plan){ .makespan = 1090 }));
    CU_ASSERT_FALSE(rounds_change_pays(&problem, &kept, &(struct task_plan){ .makespan = 1099 }));
}

UNIT_SUITE(rounds)
{
    CU_ADD_TEST(suite, test_a_machine_that_slows_down_is_corrected_alone);
    CU_ADD_TEST(suite, test_estimates_that_are_all_wrong_favour_no_untried_machine);
    CU_ADD_TEST(suite, test_one_very_wrong_estimate_changes_only_its_machine_and_within_bounds);
    CU_ADD_TEST(suite, test_estimates_that_are_all_far_too_long_are_corrected_by_two_tasks);
    CU_ADD_TEST(suite, test_a_change_of_speed_is_learnt_within_a_few_tasks);
    CU_ADD_TEST(suite, test_guesses_tell_no_machines_apart);
    CU_ADD_TEST(suite, test_a_task_that_goes_on_counts_once_it_is_overdue);
    CU_ADD_TEST(suite, test_the_upload_of_a_task_that_goes_on_is_not_taken_for_slowness);
    CU_ADD_TEST(suite, test_a_round_shrinks_after_a_broken_promise_and_else_grows);
    CU_ADD_TEST(suite, test_large_tasks_end_a_round_sooner);
    CU_ADD_TEST(suite, test_a_change_must_gain_something_of_what_is_left);
}
