#include "unit/flow/theatre.h"
#include "unit/unit.h"

static void test_a_failed_activity_throws_its_ad(void)
{
    assert_outcome("try {\n  run fail(3) } catch e {\n"
                   "return {e.Activity, e.Arguments.x, e.Code, e.Ad.ExitCode, e.Line, e.Column} }",
                   "{\"fail\",3,3,3,2,3}");
    assert_outcome("run fail(3); return 1", "failed: fail failed: it did");
}

static void test_the_first_catch_that_fits_takes_it(void)
{
    assert_outcome("try { throw [Kind = 2] } catch e if e.Ad.ExitCode == 1 { return 1 }\n"
                   "catch other if other.Kind == 2 { return 2 } catch { return 3 }",
                   "2");
    assert_outcome("try { throw \"up\" } catch e if false { return 1 }", "failed: up");
    assert_outcome("process p() { throw \"deep\" }\ntry { run p() } catch e { return e.Message }",
                   "deep");
}

static void test_finally_runs_however_its_try_ends(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "for i in 1..4 { try {\nif i == 1 { continue }\n"
                           "if i == 2 { throw \"x\" }\nif i == 4 { return 7 }\n"
                           "} catch { print \"c\" } finally { run work(i); print i } }");
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), "7");
    UNIT_ASSERT_TEXT(theatre.said->str, "1 c 2 3 4");
    theatre_close(&theatre);
}

static void test_the_first_exception_outlasts_one_in_finally(void)
{
    assert_outcome("try { throw \"first\" } finally { throw \"second\" }", "failed: first");
    assert_outcome("try { return 1 } finally { throw \"second\" }", "failed: second");
}

static void test_a_failure_that_will_be_caught_stops_its_siblings_at_once(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "try { par { run fail(1); run work(2) } } catch { run work(3) }");
    theatre_end(&theatre, "fail(1)");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(2)!");
    theatre_end(&theatre, "work(2)");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(3)");
    theatre_close(&theatre);
}

static void test_an_uncaught_failure_lets_jobs_end_and_starts_no_more(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "par { run flaky(1); block { run work(2); run work(3) } }; return 1");
    theatre_end(&theatre, "flaky(1)");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(2)?");
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), "failed: flaky failed: it did");
    theatre.is_mended = true;
    theatre_resume(&theatre, NULL);
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), "1");
    UNIT_ASSERT_TEXT(theatre.begun->str, "flaky(1) work(3)");
    theatre_close(&theatre);
}

static void test_a_stop_runs_finally_blocks_and_spares_those_under_way(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre,
                 "par { try { run wait(1) } catch { run work(9) } finally { run work(2) }\n"
                 "try { } finally { run work(3); run work(4) } }\nrun work(9)");
    theatre_remove(&theatre);
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "wait(1)! work(3)");
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), "removed");
    UNIT_ASSERT_TEXT(theatre.succeeded->str, "work(3) work(2) work(4)");
    theatre_close(&theatre);
}

/* Resuming */

static void assert_reruns(const char *text, const char *mended_text, const char *calls)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, text);
    UNIT_ASSERT_CONTAINS(theatre_play(&theatre, NULL), "failed");
    theatre.is_mended = true;
    theatre_resume(&theatre, mended_text);
    theatre_play(&theatre, NULL);
    UNIT_ASSERT_TEXT(theatre.begun->str, calls);
    theatre_close(&theatre);
}

static void test_a_resumed_flow_runs_only_what_had_not_ended(void)
{
    assert_reruns("for i in 1..4 { run work(0); if i == 2 { run flaky(i) } }", NULL,
                  "flaky(2) work(0) work(0)");
    assert_reruns("run work(1); run work(2); run fail(3)",
                  "var r = run WORK(X = 2); run work(r.Value + 3); run work(1)", "work(5)");
}

static void test_a_caught_failure_is_kept(void)
{
    assert_reruns("try { run flaky(1) } catch { run work(2) }; run flaky(3)", NULL, "flaky(3)");
    assert_reruns("try { run flaky(1) } catch { run work(2); run flaky(3) }", NULL, "flaky(3)");
}

static void test_what_ran_for_an_uncaught_failure_runs_again(void)
{
    assert_reruns("try { run work(1); run flaky(2) } finally { run work(3) }", NULL,
                  "flaky(2) work(3)");
    assert_reruns("try { run fail(1) } catch e { try { run fail(2) } catch { run work(3) }\n"
                  "throw e }",
                  NULL, "fail(1) fail(2) work(3)");
    assert_reruns("par { run flaky(1); try { run work(2); run work(3) } finally { run work(4) } }",
                  NULL, "flaky(1) work(3) work(4)");
}

static void test_a_kept_failure_that_is_no_longer_caught_is_then_left_out(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "try { run flaky(1) } catch { }; throw \"x\"");
    theatre_play(&theatre, NULL);
    theatre.is_mended = true;
    theatre_resume(&theatre, "run flaky(1); return 2");
    UNIT_ASSERT_CONTAINS(theatre_outcome(&theatre), "flaky failed");
    theatre_resume(&theatre, NULL);
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), "2");
    theatre_close(&theatre);
}

static void test_a_resumed_flow_takes_its_answers_in_their_order(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre,
                 "shared order = 0\nparfor i in 1..3 { run work(i); order = 10 * order + i }\n"
                 "run work(order); run flaky(0); return order");
    theatre_end(&theatre, "work(3)");
    theatre_end(&theatre, "work(1)");
    theatre_play(&theatre, NULL);
    theatre.is_mended = true;
    theatre_resume(&theatre, NULL);
    CU_ASSERT_EQUAL(theatre_call(&theatre, "flaky(0)")->request.ordinal, 5);
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), "312");
    UNIT_ASSERT_TEXT(theatre.begun->str, "flaky(0)");
    theatre_close(&theatre);
}

UNIT_SUITE(exceptions)
{
    CU_ADD_TEST(suite, test_a_failed_activity_throws_its_ad);
    CU_ADD_TEST(suite, test_the_first_catch_that_fits_takes_it);
    CU_ADD_TEST(suite, test_finally_runs_however_its_try_ends);
    CU_ADD_TEST(suite, test_the_first_exception_outlasts_one_in_finally);
    CU_ADD_TEST(suite, test_a_failure_that_will_be_caught_stops_its_siblings_at_once);
    CU_ADD_TEST(suite, test_an_uncaught_failure_lets_jobs_end_and_starts_no_more);
    CU_ADD_TEST(suite, test_a_stop_runs_finally_blocks_and_spares_those_under_way);
    CU_ADD_TEST(suite, test_a_resumed_flow_runs_only_what_had_not_ended);
    CU_ADD_TEST(suite, test_a_caught_failure_is_kept);
    CU_ADD_TEST(suite, test_what_ran_for_an_uncaught_failure_runs_again);
    CU_ADD_TEST(suite, test_a_kept_failure_that_is_no_longer_caught_is_then_left_out);
    CU_ADD_TEST(suite, test_a_resumed_flow_takes_its_answers_in_their_order);
}
