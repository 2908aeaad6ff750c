#include "mpiexec/managed/balance.h"
#include "unit/unit.h"

enum { COST = 1000 };

/* One turn, which is taken unless nothing is due. The rate is in ranks a second. */
static struct stake stake_of(int64_t due, double rate)
{
    struct load load = { 1,
                         due == 0,
                         { due, due * COST, due, due * COST },
                         .running_cost = due ? COST / 2 : 0,
                         .rate = (int64_t)(rate * COST) };

    return (struct stake){ load, .may_give = true };
}

static void test_an_idle_child_steals_half_from_the_fullest(void)
{
    struct stake stakes[] = { stake_of(10, 1), stake_of(0, 1), stake_of(40, 1) };

    balance_plan(BALANCE_STATIC, stakes, 3);
    CU_ASSERT_EQUAL(stakes[2].give, 0);
    balance_plan(BALANCE_STEAL, stakes, 3);
    CU_ASSERT(stakes[0].give == 0 && stakes[1].take == 20 * COST && stakes[2].give == 20 * COST);
}

static void test_predictive_makes_the_ends_equal(void)
{
    struct stake stakes[] = { stake_of(0, 30), stake_of(400, 10) };

    balance_plan(BALANCE_PREDICTIVE, stakes, 2);
    CU_ASSERT(stakes[0].take >= 299 * COST && stakes[0].take <= 301 * COST);
    CU_ASSERT_EQUAL(stakes[1].give, stakes[0].take);
}

static void test_predictive_moves_nothing_that_would_not_pay(void)
{
    struct stake early[] = { stake_of(100, 30), stake_of(400, 10) };
    struct stake even[] = { stake_of(3, 10), stake_of(4, 10) };
    struct stake slow[] = { stake_of(0, 1), stake_of(5, 10) };

    balance_plan(BALANCE_PREDICTIVE, early, 2);
    balance_plan(BALANCE_PREDICTIVE, even, 2);
    balance_plan(BALANCE_PREDICTIVE, slow, 2);
    CU_ASSERT(early[1].give == 0 && even[1].give == 0 && slow[1].give == 0);
}

static void test_a_host_of_blocked_ranks_takes_no_more_than_its_share(void)
{
    struct stake stakes[] = { stake_of(0, 0), stake_of(1, 0) };

    stakes[0].load.blocked_cost = 2 * COST;
    balance_plan(BALANCE_PREDICTIVE, stakes, 2);
    CU_ASSERT_EQUAL(stakes[1].give, 0);
}

static void test_a_newcomer_gets_as_much_for_each_turn(void)
{
    struct stake stakes[] = { stake_of(90, 1), stake_of(0, 0) };

    stakes[1].load.turns = 2;
    balance_share(stakes, 2);
    CU_ASSERT(stakes[0].give == 60 * COST && stakes[1].take == 60 * COST);
}

static void test_a_levy_falls_on_each_by_what_it_has(void)
{
    struct stake stakes[] = { stake_of(10, 1), stake_of(30, 1), stake_of(50, 1) };

    stakes[2].may_give = false;
    balance_levy(stakes, 3, 9 * COST, false);
    CU_ASSERT(stakes[0].give == 2 * COST && stakes[1].give == 7 * COST && stakes[2].give == 0);
}

UNIT_SUITE(balance)
{
    CU_ADD_TEST(suite, test_an_idle_child_steals_half_from_the_fullest);
    CU_ADD_TEST(suite, test_predictive_makes_the_ends_equal);
    CU_ADD_TEST(suite, test_predictive_moves_nothing_that_would_not_pay);
    CU_ADD_TEST(suite, test_a_host_of_blocked_ranks_takes_no_more_than_its_share);
    CU_ADD_TEST(suite, test_a_newcomer_gets_as_much_for_each_turn);
    CU_ADD_TEST(suite, test_a_levy_falls_on_each_by_what_it_has);
}
