#include "unit/flow/theatre.h"
#include "unit/unit.h"

static void test_a_block_runs_its_statements_in_turn(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "var a = run work(1); block { run work(a.Value + 1) }; return 5");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(1)");
    theatre_end(&theatre, "work(1)");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(2)");
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), "5");
    theatre_close(&theatre);
}

static void test_a_switch_takes_only_the_first_case_that_holds(void)
{
    assert_outcome("switch { case 1 > 2 { return 1 }\n case false, true { return 2 }\n"
                   "case true { return 3 } }",
                   "2");
    assert_outcome("switch \"B\" { case \"a\", 1 { return 1 }\n case \"b\" { return 2 } }", "2");
    assert_outcome("switch 3 { case 1 { return 1 }\n default { return 9 } }", "9");
    assert_outcome("var n = 0; if n == 0 { n = 1 } else if n == 1 { n = 2 } else { n = 3 }\n"
                   "return n",
                   "1");
}

static void test_a_parswitch_takes_each_case_that_holds(void)
{
    static const char text[] = "parswitch { case given > 1 { run work(1) }\n"
                               "case given > 9 { run work(2) }\n case given > 2 { run work(3) }\n"
                               "default { run work(4) } }\n";
    g_autofree char *with_some = g_strconcat("param given = 0\n", text, NULL);
    g_autofree char *with_none = g_strconcat("var given = 0\n", text, NULL);
    struct theatre theatre = { 0 };

    theatre_open(&theatre, with_some);
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(1) work(3)");
    theatre_close(&theatre);
    theatre_open(&theatre, with_none);
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(4)");
    theatre_close(&theatre);
}

static void test_loops_go_over_ranges_and_lists(void)
{
    assert_outcome("var s = {}; for i in 1..7 by 3 { s += {i} }; return s", "{1,4,7}");
    assert_outcome("var s = {}; for i in 2 .. -1 by -2 { s += {i} }; return s", "{2,0}");
    assert_outcome("var s = {}; for i in 2..1 { s += {i} }; return s", "{}");
    assert_outcome("var s = {1, -2}; for i in s { s += {i} }; return s", "{1,-2,1,-2}");
    assert_outcome("var most = 9223372036854775807; var n = 0\n"
                   "for i in -most .. most by most { n += 1 }; return n",
                   "3");
}

static void test_break_and_continue_reach_the_nearest_loop(void)
{
    assert_outcome("var s = \"\"\nfor i in 1..3 { var j = 0\n while true { j += 1\n"
                   "if j == 1 { continue }\n if j > i { break }\n s += string(j) }\n s += \".\" }\n"
                   "return s",
                   ".2.23.");
}

static void test_a_width_bounds_the_branches(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "parfor i in 1..5 width 2 { run work(i) }");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(1) work(2)");
    CU_ASSERT_EQUAL(flow_tally(theatre.flow).foreseen, 3);
    theatre_end(&theatre, "work(2)");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(1) work(3)");
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), "undefined");
    CU_ASSERT(flow_tally(theatre.flow).done == 5 && flow_tally(theatre.flow).foreseen == 0);
    theatre_close(&theatre);
}

static void test_loops_without_a_width_make_only_what_there_is_room_for(void)
{
    struct theatre theatre = { .room = 3 };
    int64_t bytes;

    theatre_open(&theatre, "parfor i in 1..1000 { parfor j in 1..1000 { run work(10 * i + j) } }");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(11) work(12) work(13)");
    bytes = theatre.owners_bytes;
    for (int i = 0; i < 2500; i++)
        theatre_end_one(&theatre, NULL);
    CU_ASSERT(theatre.owners_bytes < bytes + 100);
    CU_ASSERT(g_tree_nnodes(theatre.rows) < 20);
    theatre_close(&theatre);
}

static void test_join_any_takes_the_first_that_ends_well(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "par join any { run fail(1); run work(2); run wait(3) }; run work(4)");
    theatre_end(&theatre, "fail(1)");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(2) wait(3)");
    theatre_end(&theatre, "work(2)");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "wait(3)!");
    theatre_end(&theatre, "wait(3)");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(4)");
    theatre_close(&theatre);
    assert_outcome("try { parfor i in 5..7 join any { run fail(i) } } catch e { return e.Code }",
                   "5");
}

static void test_a_join_sees_its_condition_whoever_changes_it(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "shared n = 0\npar {\n"
                           "parfor i in 1..9 width 2 join when n > 1 { run wait(i) }\n"
                           "for i in 1..3 { run work(i); n += 1 } }");
    theatre_end(&theatre, "work(1)");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "wait(1) wait(2) work(2)");
    theatre_end(&theatre, "work(2)");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "wait(1)! wait(2)! work(3)");
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), "undefined");
    theatre_close(&theatre);
}

static void test_a_join_does_not_see_half_of_a_step(void)
{
    assert_outcome("shared a = 0; shared b = 0\n"
                   "parfor i in 1..4 join when a != b { run work(i); a += 1; b += 1 }; return a",
                   "4");
}

static void test_a_parwhile_goes_on_when_a_branch_finds_more_work(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "shared todo = 1; shared n = 0\nparwhile todo > 0 width 2 {\n"
                           "todo -= 1; n += 1; var r = run work(n)\n"
                           "if r.Value == 1 { todo += 3; run work(0) } }\nreturn n");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(1)");
    theatre_end(&theatre, "work(1)");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(0) work(2)");
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), "4");
    theatre_close(&theatre);
}

static void test_processes_take_arguments_and_share_by_reference(void)
{
    assert_outcome("process fib(n, shared calls, one = 1) { calls += one\n"
                   "if n < 2 { var r = run work(n); return r.Value }\nvar a; var b\n"
                   "par { a = run fib(n - 1, calls); b = run fib(calls = calls, n = n - 2) }\n"
                   "return a + b }\nshared count = 0; var f = run fib(6, count); return {f, count}",
                   "{8,25}");
}

static void test_updates_go_by_the_type(void)
{
    assert_outcome("var r = [n = 1; s = \"a\"; l = {}]; r.n *= 2.5; r.s += \"b\"; r.l += {r.n}\n"
                   "r.new = 1; r.new -= 3; return {r.n, r.s, r.l, r.new}",
                   "{2.5,\"ab\",{2.5},-2}");
    assert_outcome("var a = {1}; var b = a; b += b; a += {2}; return {a, b}", "{{1,2},{1,1}}");
    assert_outcome("var l = {}; l += 3",
                   "failed: l is { }, and cannot take += 3; put an item in { }");
    assert_outcome("var n = 0; var r = run work(1); n += r.Count",
                   "failed: n is 0, and cannot take += undefined");
    assert_outcome("var n = 1; n.x = 2", "failed: n is 1, and only a record has members");
}

static void test_what_cannot_decide_throws(void)
{
    assert_outcome("var r = []; while r.Go { }",
                   "failed: `r.Go` is undefined, where true or false is needed; r is [ ]");
    assert_outcome("var n = 1; print \"n\" + n", "failed: `\"n\" + n` gives error, where n is 1; + "
                                                 "adds only numbers, and strcat() joins text");
    assert_outcome("var n = 0; return 1 / n", "failed: `1 / n` gives error, where n is 0");
    assert_outcome("var n = 2.5; for i in 1..n { }",
                   "failed: `n` is 2.5, where an integer is needed");
    assert_outcome("var n = 0; for i in 1..2 by n { }", "failed: a range cannot go by 0");
    assert_outcome("var n = 3; for i in n { }",
                   "failed: `n` is 3, where a list or a range is needed");
    assert_outcome("var n; run work(n)", "failed: `n` is undefined, where a value is needed");
    assert_outcome("var n = 0; parfor i in 1..2 width n { }",
                   "failed: `n` is 0, where one from 1 to 2147483647 is needed");
}

static void test_options_reach_the_request(void)
{
    struct theatre theatre = { 0 };
    const struct flow_request *request;

    theatre_open(&theatre, "activity big(x) retry x replicas 2 requires Memory > x from \"a.sub\"\n"
                           "var site = \"a\\\"b\"\n"
                           "run big(4) replicas 3 priority -1 requires TARGET.Site == site");
    request = &theatre_call(&theatre, "big(4)")->request;
    CU_ASSERT(request->retries == 4 && request->replicas == 3 && request->priority == -1);
    UNIT_ASSERT_CONTAINS(request->requirements, "(Memory > (4)) && (");
    UNIT_ASSERT_CONTAINS(request->requirements, "TARGET.Site == (\"a\\\"b\"))");
    theatre_close(&theatre);
}

static void test_urgency_is_the_longest_path_ahead(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "process p() { run work(4) estimate 2; run work(5) estimate 30 }\n"
                           "par { run work(1) estimate 1m\n"
                           "block { run work(2) estimate 5; run work(0) estimate 100 }\n"
                           "for i in 1..4 { run work(3) estimate 10 }\n run p() }\n"
                           "run work(9) estimate 1000");
    CU_ASSERT_EQUAL(theatre_call(&theatre, "work(1)")->request.urgency, 1060);
    CU_ASSERT_EQUAL(theatre_call(&theatre, "work(2)")->request.urgency, 1105);
    CU_ASSERT_EQUAL(theatre_call(&theatre, "work(3)")->request.urgency, 1040);
    CU_ASSERT_EQUAL(theatre_call(&theatre, "work(4)")->request.urgency, 1032);
    theatre_end(&theatre, "work(3)");
    CU_ASSERT_EQUAL(theatre_call(&theatre, "work(3)")->request.urgency, 1030);
    theatre_close(&theatre);
}

static void test_the_outline_shows_a_few_branches_and_counts_the_rest(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "shared n = 0\nparfor i in 1..50 width 25 { run work(i); n += 1 }");
    theatre_end(&theatre, "work(1)");
    UNIT_ASSERT_TEXT(theatre_outline(&theatre, "{Done, Variables.n, size(Tree)}"), "{1,1,21}");
    UNIT_ASSERT_TEXT(theatre_outline(&theatre, "{Tree[0].Kind, Tree[0].Line, Tree[0].Begun,"
                                               "Tree[0].Ended, Tree[0].Total, Tree[0].Hidden}"),
                     "{\"parfor\",2,26,1,50,15}");
    UNIT_ASSERT_TEXT(theatre_outline(&theatre, "{Tree[1].Variables, Tree[2].Name, Tree[2].Depth}"),
                     "{\"i = 2\",\"work.2\",2}");
    theatre_close(&theatre);
}

UNIT_SUITE(controllers)
{
    CU_ADD_TEST(suite, test_a_block_runs_its_statements_in_turn);
    CU_ADD_TEST(suite, test_a_switch_takes_only_the_first_case_that_holds);
    CU_ADD_TEST(suite, test_a_parswitch_takes_each_case_that_holds);
    CU_ADD_TEST(suite, test_loops_go_over_ranges_and_lists);
    CU_ADD_TEST(suite, test_break_and_continue_reach_the_nearest_loop);
    CU_ADD_TEST(suite, test_a_width_bounds_the_branches);
    CU_ADD_TEST(suite, test_loops_without_a_width_make_only_what_there_is_room_for);
    CU_ADD_TEST(suite, test_join_any_takes_the_first_that_ends_well);
    CU_ADD_TEST(suite, test_a_join_sees_its_condition_whoever_changes_it);
    CU_ADD_TEST(suite, test_a_join_does_not_see_half_of_a_step);
    CU_ADD_TEST(suite, test_a_parwhile_goes_on_when_a_branch_finds_more_work);
    CU_ADD_TEST(suite, test_processes_take_arguments_and_share_by_reference);
    CU_ADD_TEST(suite, test_updates_go_by_the_type);
    CU_ADD_TEST(suite, test_what_cannot_decide_throws);
    CU_ADD_TEST(suite, test_options_reach_the_request);
    CU_ADD_TEST(suite, test_urgency_is_the_longest_path_ahead);
    CU_ADD_TEST(suite, test_the_outline_shows_a_few_branches_and_counts_the_rest);
}
