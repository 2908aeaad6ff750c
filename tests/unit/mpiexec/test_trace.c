#include <jansson.h>
#include <signal.h>

#include "mpiexec/managed/trace.h"
#include "unit/unit.h"

static void describe_event(json_t *event, GString *text)
{
    char *args = json_dumps(json_object_get(event, "args"), JSON_COMPACT | JSON_REAL_PRECISION(6));

    g_string_append_printf(text, "%s %lld", json_string_value(json_object_get(event, "name")),
                           json_integer_value(json_object_get(event, "ts")));
    if (json_object_get(event, "dur"))
        g_string_append_printf(text, "+%lld", json_integer_value(json_object_get(event, "dur")));
    g_string_append_printf(text, " %s\n", g_strdelimit(args, "\"", '\''));
    free(args);
}

/* Expects a line for each event of these phases. */
static void assert_events(const char *json, const char *phases, const char *expected)
{
    json_auto_t *events = json_loads(json, JSON_REJECT_DUPLICATES, NULL);
    g_autoptr(GString) text = g_string_new(NULL);

    CU_ASSERT(json_is_array(events));
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);

        if (g_strrstr(phases, json_string_value(json_object_get(event, "ph"))))
            describe_event(event, text);
    }
    UNIT_ASSERT_TEXT(text->str, expected);
}

static void assert_trace(const struct record *records, size_t count, const char *phases,
                         const char *expected)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct trace *trace = trace_begin(out);

    for (size_t i = 0; i < count; i++)
        trace_add(trace, &records[i]);
    trace_end(trace);
    assert_events(out->str, phases, expected);
}

static void test_a_life_shows_its_calls_and_waits(void)
{
    const struct record records[] = {
        { RECORD_INIT, .rank = 7, .lane = 2, .time_us = 110, .cpu_us = 5 },
        { RECORD_RECEIVE, .rank = 7, .lane = 2, .peer = 3, .tag = 4, .size = 8, .time_us = 150,
          .waited_us = 30 },
        { RECORD_SEND, .rank = 7, .lane = 2, .peer = 9, .tag = -1, .time_us = 160 },
        { RECORD_FINALIZE, .rank = 7, .lane = 2, .time_us = 170 },
        { RECORD_END, .rank = 7, .lane = 2, .tag = 1, .time_us = 200, .span_us = 100, .cpu_us = 60,
          .waited_us = 30 },
    };

    assert_trace(records, G_N_ELEMENTS(records), "MiX",
                 "thread_name 0 {'name':'lane 2'}\n"
                 "init 110 {'cpu_us':5}\n"
                 "wait 120+30 {'peer':3}\n"
                 "receive 150 {'peer':3,'tag':4,'bytes':8,'cpu_us':0}\n"
                 "send 160 {'peer':9,'tag':-1,'bytes':0,'cpu_us':0}\n"
                 "finalize 170 {'cpu_us':0}\n"
                 "rank 7 100+100 {'cpu_us':60,'waited_us':30,'status':'exit 0','finished':true}\n");
}

static void test_slices_of_a_lane_never_overlap(void)
{
    const struct record records[] = {
        { RECORD_END, .rank = 1, .size = SIGKILL, .time_us = 50, .span_us = 70 },
        { RECORD_INIT, .rank = 2, .time_us = 45 },
        { RECORD_RECEIVE, .rank = 2, .time_us = 70, .waited_us = 90 },
        { RECORD_RECEIVE, .rank = 2, .time_us = 75, .waited_us = 90 },
        { RECORD_END, .rank = 2, .size = 3 << 8, .time_us = 74, .span_us = 60 },
    };

    assert_trace(records, G_N_ELEMENTS(records), "X",
                 "rank 1 0+50 {'cpu_us':0,'waited_us':0,'status':'signal 9','finished':false}\n"
                 "wait 51+19 {'peer':0}\n"
                 "wait 70+5 {'peer':0}\n"
                 "rank 2 50+25 {'cpu_us':0,'waited_us':0,'status':'exit 3','finished':false}\n");
}

static void test_a_life_without_an_end_is_shown_as_lost(void)
{
    const struct record records[] = {
        { RECORD_INIT, .member = 0, .rank = 1, .time_us = 10 },
        { RECORD_INIT, .member = 1, .rank = 2, .time_us = 20 },
        { RECORD_LOSS, .member = 0, .rank = -1, .time_us = 90 },
        { RECORD_SEND, .member = 1, .rank = 2, .time_us = 25 },
    };

    assert_trace(records, G_N_ELEMENTS(records), "X",
                 "rank 1 9+81 {'status':'lost','finished':false}\n"
                 "rank 2 19+6 {'status':'lost','finished':false}\n");
}

static void test_the_managers_records_are_instants_and_counters(void)
{
    const struct record records[] = {
        { RECORD_JOIN, .size = 4, .time_us = 1, .load_percent = 105 },
        { RECORD_QUEUE, .size = 30, .peer = 2, .time_us = 2, .load_percent = 105 },
        { RECORD_MOVE, .size = 15, .time_us = 3, .load_percent = 7 },
        { RECORD_SITE_MOVE, .size = 6, .time_us = 4 },
        { RECORD_LOSS, .tag = 1, .time_us = 5 },
        { RECORD_BACKUP, .rank = 7, .time_us = 6 },
        { RECORD_KIND_COUNT, .load_percent = 9 },
    };

    assert_trace(records, G_N_ELEMENTS(records), "MiCX",
                 "joined 1 {'ranks':4}\n"
                 "load 1 {'average':1.05}\n"
                 "ranks 2 {'queued':30,'blocked':2}\n"
                 "gave ranks away 3 {'ranks':15}\n"
                 "load 3 {'average':0.07}\n"
                 "site gave ranks away 4 {'ranks':6}\n"
                 "site lost 5 {}\n"
                 "backup of rank 7 6 {}\n");
}

static void test_names_stay_text_in_a_trace_written_in_pieces(void)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) file = g_string_new(NULL);
    struct trace *trace = trace_begin(out);

    trace_name_member(trace, 0, "a\"},\n\xff", "north");
    g_string_assign(file, out->str);
    g_string_truncate(out, 0);
    trace_name_member(trace, 1, "b", NULL);
    trace_end(trace);
    assert_events(g_string_append(file, out->str)->str, "M",
                  "process_name 0 {'name':'a\\'},\\n\xEF\xBF\xBD (north)'}\n"
                  "process_name 0 {'name':'b'}\n");
}

UNIT_SUITE(trace)
{
    CU_ADD_TEST(suite, test_a_life_shows_its_calls_and_waits);
    CU_ADD_TEST(suite, test_slices_of_a_lane_never_overlap);
    CU_ADD_TEST(suite, test_a_life_without_an_end_is_shown_as_lost);
    CU_ADD_TEST(suite, test_the_managers_records_are_instants_and_counters);
    CU_ADD_TEST(suite, test_names_stay_text_in_a_trace_written_in_pieces);
}
