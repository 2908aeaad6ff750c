#include "unit/flow/texts.h"
#include "unit/unit.h"

#define ACTIVITIES                                                                                 \
    "\nactivity one() from \"a\"\nactivity ten() estimate 2 * 5s from \"a\"\n"                     \
    "activity some(n) estimate n from \"a\"\nparam n = 3"

static const struct flow_statement *weighed(const char *statements)
{
    g_autofree char *text = g_strconcat(statements, ACTIVITIES, NULL);

    return texts_read(text)->top;
}

#define ASSERT_WORK(statements, seconds) CU_ASSERT_EQUAL(weighed(statements)->work_s, seconds)

static void test_a_call_weighs_its_constant_estimate(void)
{
    ASSERT_WORK("print 1; for i in 1..9 { print i }", 0);
    ASSERT_WORK("run one()", 1);
    ASSERT_WORK("var r = run ten()", 10);
    ASSERT_WORK("return run ten() estimate 1.5m", 90);
    ASSERT_WORK("run ten() estimate n", 1);
    ASSERT_WORK("run some(50)", 1);
    ASSERT_WORK("run ten() estimate 5 + random(5)", 1);
    CU_ASSERT(weighed("run ten() estimate 0")->work_s > 0);
}

static void test_a_block_sums_and_choices_take_the_most(void)
{
    ASSERT_WORK("run one(); block { run ten(); run ten() }", 21);
    ASSERT_WORK("par { run one(); run ten(); run one() }", 10);
    ASSERT_WORK("if n { run one() } else { run ten() }", 10);
    ASSERT_WORK("parswitch { case n { run ten() } default { run one() } }", 10);
    ASSERT_WORK("try { run one() } catch { run ten() } finally { run one() }", 2);
    ASSERT_WORK("try { print 1 } catch { run ten() }", 10);
}

static void test_a_loop_multiplies_by_its_rounds(void)
{
    ASSERT_WORK("for i in 1 .. 2 * 2 { run one() }", 4);
    ASSERT_WORK("for i in 10 .. 1 by -4 { run one() }", 3);
    ASSERT_WORK("for i in 2 .. 1 by 5 { run one() }", 0);
    ASSERT_WORK("for i in split(\"a b c\") { run one() }", 3);
    ASSERT_WORK("for i in 1 .. n { run one() }", 10);
    ASSERT_WORK("for i in 1 .. 99 by n { run one() }", 10);
    ASSERT_WORK("while n { run ten() }", 100);
    ASSERT_WORK("parfor i in 1 .. 9 width 2 { run one() }", 5);
    ASSERT_WORK("parfor i in 1 .. 9 width 80 { run one() }", 1);
    ASSERT_WORK("parfor i in 1 .. 9 width n { run one() }", 1);
    ASSERT_WORK("parfor i in {} { run one() }", 0);
    ASSERT_WORK("parwhile n width 5 { run one() }", 2);
}

static void test_later_work_is_what_must_follow_in_the_parent(void)
{
    const struct flow_statement *top =
        weighed("par { run one(); run one() }\n"
                "try { run one() } catch { run one() } finally { run ten() }\n"
                "run one()");

    CU_ASSERT_EQUAL(texts_find(top, "0")->later_work_s, 12);
    CU_ASSERT_EQUAL(texts_find(top, "00")->later_work_s, 0);
    CU_ASSERT_EQUAL(texts_find(top, "1")->later_work_s, 1);
    CU_ASSERT_EQUAL(texts_find(top, "10")->later_work_s, 10);
    CU_ASSERT_EQUAL(texts_find(top, "11")->later_work_s, 10);
    CU_ASSERT_EQUAL(texts_find(top, "12")->later_work_s, 0);
    CU_ASSERT_EQUAL(texts_find(top, "2")->later_work_s, 0);
}

static void test_the_inner_call_of_a_recursion_is_one_activity(void)
{
    ASSERT_WORK("run p(); run q()\nprocess p() { run q(); run q() }\nprocess q() { run ten() }",
                30);
    ASSERT_WORK("run p()\nprocess p() { run ten(); run p(); run p() }", 12);
    ASSERT_WORK("run p()\nprocess q() { run ten(); run p() }\nprocess p() { run ten(); run q() }",
                21);
}

static void test_work_stays_finite(void)
{
    ASSERT_WORK("for i in -9223372036854775808 .. 9223372036854775807 {\n"
                "run one() estimate 1e308; run one() estimate 1e308 }",
                1e12);
}

UNIT_SUITE(weights)
{
    CU_ADD_TEST(suite, test_a_call_weighs_its_constant_estimate);
    CU_ADD_TEST(suite, test_a_block_sums_and_choices_take_the_most);
    CU_ADD_TEST(suite, test_a_loop_multiplies_by_its_rounds);
    CU_ADD_TEST(suite, test_later_work_is_what_must_follow_in_the_parent);
    CU_ADD_TEST(suite, test_the_inner_call_of_a_recursion_is_one_activity);
    CU_ADD_TEST(suite, test_work_stays_finite);
}
