#include "mpiexec/managed/stall.h"
#include "unit/unit.h"

enum { RANKS = 10 };

/* So many calls to two machines, of which the first is stalled. */
static enum stall_kind after_calls(struct stall *stall, int calls, struct roll_answer second)
{
    for (; calls > 0; calls--) {
        CU_ASSERT(stall_call(stall, 2, stall->next_us) > 0);
        CU_ASSERT_FALSE(
            stall_take_answer(stall, &(struct roll_answer){ .stance = STANCE_STALLED }, 0));
        CU_ASSERT_EQUAL(stall_call(stall, 2, INT64_MAX), 0);
        CU_ASSERT(stall_take_answer(stall, &second, 0));
    }
    return stall_kind(stall, RANKS);
}

static void test_any_news_between_calls_puts_a_deadlock_off(void)
{
    struct roll_answer answer = { .stance = STANCE_STALLED, .blocked = RANKS, .is_full = true };
    struct stall stall = { 0 };

    for (answer.activity = 0; answer.activity < 5; answer.activity++)
        CU_ASSERT_EQUAL(after_calls(&stall, 2, answer), STALL_NONE);
    CU_ASSERT_EQUAL(after_calls(&stall, 3, answer), STALL_DEADLOCK);
    stall_reset(&stall);
    CU_ASSERT_EQUAL(after_calls(&stall, 2, answer), STALL_NONE);
    CU_ASSERT_EQUAL(after_calls(&stall, 100, (struct roll_answer){ .stance = STANCE_BUSY }),
                    STALL_NONE);
}

static void test_pollers_are_never_a_deadlock(void)
{
    struct roll_answer answer = { .stance = STANCE_SPINNING, .blocked = RANKS };
    struct stall stall = { 0 };

    CU_ASSERT_EQUAL(after_calls(&stall, 100, answer), STALL_NONE);
    answer.blocked--;
    CU_ASSERT_EQUAL(after_calls(&stall, 1, answer), STALL_POLLING);
    answer.is_full = true;
    CU_ASSERT_EQUAL(after_calls(&stall, 1, answer), STALL_FULL);
}

UNIT_SUITE(stall)
{
    CU_ADD_TEST(suite, test_any_news_between_calls_puts_a_deadlock_off);
    CU_ADD_TEST(suite, test_pollers_are_never_a_deadlock);
}
