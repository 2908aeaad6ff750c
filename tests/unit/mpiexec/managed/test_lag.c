#include "mpiexec/managed/lag.h"
#include "unit/unit.h"

static const int64_t second = G_USEC_PER_SEC;

/* Ranks 0 and 2 on one machine, 1 and 3 on another, and 4 done in an earlier attempt. */
static const struct task_plan plan = { (struct placement[]){ { 0, 0, 0, 1 },
                                                             { 1, 0, 0, 1.5 },
                                                             { 0, 0, 1, 2 },
                                                             { 1, 0, 1.5, 3 },
                                                             { NO_MACHINE, 0, 0, 0 } },
                                       (int[]){ 4, 0, 1, 2, 3 }, 5, 3 };

static void test_a_run_that_is_slow_all_over_keeps_to_its_plan(void)
{
    struct lag *lag = lag_new(&plan, second, 0);

    for (int rank = 0; rank < 4; rank++) {
        CU_ASSERT_FALSE(lag_is_large(lag, second * 100 * (rank + 1)));
        lag_note_finish(lag, rank, second * 100 * (rank + 1));
    }
    CU_ASSERT_FALSE(lag_is_large(lag, 1000 * second));
    lag_free(lag);
}

static void test_an_overtaken_rank_has_a_second_to_catch_up(void)
{
    struct lag *lag = lag_new(&plan, second, 0);

    lag_note_finish(lag, 0, second);
    lag_note_finish(lag, 2, 2 * second);
    CU_ASSERT_FALSE(lag_is_large(lag, 3 * second));
    CU_ASSERT_TRUE(lag_is_large(lag, 3 * second + 1));
    lag_note_finish(lag, 1, 4 * second);
    CU_ASSERT_FALSE(lag_is_large(lag, 9 * second));
    lag_free(lag);
}

static void test_in_a_long_run_it_has_a_tenth_of_the_time(void)
{
    struct lag *lag = lag_new(&plan, second, 1000 * second);

    lag_note_finish(lag, 1, 1090 * second);
    CU_ASSERT_FALSE(lag_is_large(lag, 1099 * second));
    CU_ASSERT_TRUE(lag_is_large(lag, 1101 * second));
    lag_free(lag);
}

UNIT_SUITE(lag)
{
    CU_ADD_TEST(suite, test_a_run_that_is_slow_all_over_keeps_to_its_plan);
    CU_ADD_TEST(suite, test_an_overtaken_rank_has_a_second_to_catch_up);
    CU_ADD_TEST(suite, test_in_a_long_run_it_has_a_tenth_of_the_time);
}
