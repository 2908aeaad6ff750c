#include "classad/meter.h"
#include "unit/flow/theatre.h"
#include "unit/unit.h"

static void assert_stopped(const char *text, const char *part)
{
    struct theatre theatre = { 0 };
    g_autofree char *failure = NULL;

    theatre_open(&theatre, text);
    theatre_play(&theatre, NULL);
    CU_ASSERT(flow_has_ended(theatre.flow) && !flow_has_succeeded(theatre.flow));
    UNIT_ASSERT_CONTAINS(failure = flow_failure(theatre.flow), part);
    theatre_close(&theatre);
}

static void test_a_loop_that_starts_no_job_is_stopped_and_named(void)
{
    struct theatre theatre = { 0 };
    g_autofree char *failure = NULL;

    theatre_open(&theatre, "try {\n while true { for i in 1..3 { } } } catch { run work(1) }\n"
                           "finally { run work(2) }");
    UNIT_ASSERT_TEXT(theatre_running(&theatre), "work(2)");
    theatre_play(&theatre, NULL);
    UNIT_ASSERT_CONTAINS(failure = flow_failure(theatre.flow), "t.flow:2:2: 2000000 statements");
    theatre_close(&theatre);
}

static void test_a_loop_that_only_begins_and_stops_calls_is_stopped(void)
{
    assert_stopped("for round in 1..3000 { par join any { run wait(1); for i in 1..1000 { } } }",
                   "2000000 statements");
}

/* A statement cannot be cut into slices. */
static void test_one_statements_expressions_are_bounded_together(void)
{
    static const char *const parts[][3] = {
        { "switch {\n", "case sum(l) == 1 { }\n", "}" },
        { "try { throw \"x\" }\n", "catch if sum(l) == 1 { }\n", "" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autoptr(GString) text = g_string_new("var l = {0}; for i in 1..16 { l += l }\n");

        g_string_append(text, parts[i][0]);
        for (int each = 0; each < 200; each++)
            g_string_append(text, parts[i][1]);
        assert_stopped(g_string_append(text, parts[i][2])->str, "at most 10000000 steps");
    }
}

static void test_a_refused_value_is_paid_for(void)
{
    static const char *const slips[] = { "s += s", "r = r.a + 1" };

    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++) {
        g_autofree char *text = g_strdup_printf(
            "var s = \"x\"; for i in 1..23 { s += s }; var r = [a = s]; run work(1)\n"
            "for i in 1..50 { try { %s } catch { } }",
            slips[i]);
        struct theatre theatre = { 0 };
        int64_t before;

        theatre_open(&theatre, text);
        before = classad_work();
        theatre_play(&theatre, NULL);
        CU_ASSERT(flow_has_succeeded(theatre.flow));
        CU_ASSERT(classad_work() - before > 50 * CLASSAD_STEPS_PER_MS);
        theatre_close(&theatre);
    }
}

/* Its world stores each call with its description. */
static void test_descriptions_under_way_count_as_memory(void)
{
    g_autofree char *line = g_strnfill(100000, 'x');
    g_autofree char *text = g_strdup_printf("activity wait_long(x) {\narguments = %s\n}\n"
                                            "parfor i in 1..100 { run wait_long(i) }",
                                            line);
    struct theatre theatre = { .owners_bytes = FLOW_MOST_OWNERS_BYTES - (5 << 20) };

    theatre_open(&theatre, text);
    UNIT_ASSERT_CONTAINS(theatre_play(&theatre, NULL), "one user's flows");
    theatre.owners_bytes -= FLOW_MOST_OWNERS_BYTES - (5 << 20);
    theatre_close(&theatre);
}

static void test_values_of_a_call_that_has_not_ended_count_as_memory(void)
{
    g_autofree char *long_text = g_strnfill(2 << 20, 'x');
    struct theatre theatre = { .owners_bytes = FLOW_MOST_OWNERS_BYTES - (1 << 20) };
    struct classad *values = classad_new();

    theatre_open(&theatre, "run wait(1)");
    classad_set_string(values, "Text", long_text);
    flow_note_job(theatre.flow, 0, values, false);
    theatre_settle(&theatre);
    UNIT_ASSERT_CONTAINS(theatre_play(&theatre, NULL), "one user's flows");
    theatre.owners_bytes -= FLOW_MOST_OWNERS_BYTES - (1 << 20);
    theatre_close(&theatre);
    classad_unref(values);
}

static void test_endless_recursion_is_stopped_even_from_finally(void)
{
    assert_stopped("process p() {\n  run p() }\nrun p()", "t.flow:2:3: processes call each other");
    assert_stopped("process p() { try { run p() } finally { run p() } }\nrun p()", "1000 deep");
}

static void test_a_runaway_fan_out_is_stopped(void)
{
    assert_stopped("parfor i in 1..10000001 { run work(i) }", "has 10000001 items");
}

static void test_values_are_bounded(void)
{
    assert_outcome("var s = \"x\"; while true { s += s }",
                   "failed: a value may take at most 16 MiB; keep it in a file");
    assert_outcome("var l = {}; while true { l = {l} }",
                   "failed: a value may be nested at most 100 deep");
}

static void test_flows_share_their_owners_memory(void)
{
    struct theatre theatre = { .owners_bytes = FLOW_MOST_OWNERS_BYTES - (1 << 20) };

    theatre_open(&theatre, "var s = \"x\"; for i in 1..21 { s += s }");
    UNIT_ASSERT_CONTAINS(theatre_outcome(&theatre), "one user's flows");
    theatre.owners_bytes -= FLOW_MOST_OWNERS_BYTES - (1 << 20);
    theatre_close(&theatre);
}

static void test_a_growing_list_is_not_written_again_and_again(void)
{
    struct theatre theatre = { 0 };

    theatre_open(&theatre, "shared l = {}; for i in 1000..2999 { run work(i); l += {i} }\n"
                           "return {size(l), l[1999]}");
    UNIT_ASSERT_TEXT(theatre_play(&theatre, NULL), "{2000,2999}");
    CU_ASSERT(theatre.stored_bytes < 2000 * 400); /* the whole list would add 5,000 each time */
    CU_ASSERT(g_tree_nnodes(theatre.rows) < 20);
    theatre_close(&theatre);
}

UNIT_SUITE(limits)
{
    CU_ADD_TEST(suite, test_a_loop_that_starts_no_job_is_stopped_and_named);
    CU_ADD_TEST(suite, test_a_loop_that_only_begins_and_stops_calls_is_stopped);
    CU_ADD_TEST(suite, test_one_statements_expressions_are_bounded_together);
    CU_ADD_TEST(suite, test_a_refused_value_is_paid_for);
    CU_ADD_TEST(suite, test_descriptions_under_way_count_as_memory);
    CU_ADD_TEST(suite, test_values_of_a_call_that_has_not_ended_count_as_memory);
    CU_ADD_TEST(suite, test_endless_recursion_is_stopped_even_from_finally);
    CU_ADD_TEST(suite, test_a_runaway_fan_out_is_stopped);
    CU_ADD_TEST(suite, test_values_are_bounded);
    CU_ADD_TEST(suite, test_flows_share_their_owners_memory);
    CU_ADD_TEST(suite, test_a_growing_list_is_not_written_again_and_again);
}
