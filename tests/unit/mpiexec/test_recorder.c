#include "mpiexec/managed/recorder.h"
#include "unit/unit.h"

#define INIT(who)                                                                                  \
    {                                                                                              \
        RECORD_INIT, .rank = (who)                                                                 \
    }
#define SEND(who, to)                                                                              \
    {                                                                                              \
        RECORD_SEND, .rank = (who), .peer = (to)                                                   \
    }
#define RECEIVE(who, from, bytes)                                                                  \
    {                                                                                              \
        RECORD_RECEIVE, .rank = (who), .peer = (from), .size = (bytes)                             \
    }
#define FINISH(who, seconds)                                                                       \
    {                                                                                              \
        RECORD_END, .rank = (who), .tag = 1, .span_us = (seconds)*1000000                          \
    }

/* Expects each of three ranks' cost, and its inputs as "sender:bytes". */
static void assert_graph(const struct record *records, size_t count, const char *expected)
{
    struct recorder *recorder = recorder_new(3);
    g_autoptr(GString) text = g_string_new(NULL);
    struct task_graph *graph;

    for (size_t i = 0; i < count; i++)
        recorder_add(recorder, &records[i]);
    graph = recorder_graph(recorder);
    for (int task = 0; task < task_graph_size(graph); task++) {
        struct task_edges inputs = task_graph_predecessors(graph, task);

        g_string_append_printf(text, "%s%g", task ? ", " : "", task_graph_task(graph, task)->cost);
        for (int i = 0; i < inputs.count; i++)
            g_string_append_printf(text, " %d:%g", inputs.at[i].task, inputs.at[i].bytes);
    }
    UNIT_ASSERT_TEXT(text->str, expected);
    CU_ASSERT(graph->default_link.bandwidth > 1e6);
    task_graph_free(graph);
    recorder_free(recorder);
}

static void test_inputs_end_at_the_first_send(void)
{
    const struct record records[] = {
        INIT(0),          SEND(0, 1), INIT(1),          RECEIVE(1, 0, 5), RECEIVE(1, 2, 0),
        RECEIVE(1, 0, 6), SEND(1, 0), RECEIVE(1, 0, 9), FINISH(1, 2),     RECEIVE(0, 1, 7),
        FINISH(0, 1),     INIT(2),    SEND(2, 1),       FINISH(2, 3),
    };

    assert_graph(records, G_N_ELEMENTS(records), "1, 2 0:11 2:0, 3");
}

static void test_waiting_is_no_cost_and_an_unseen_rank_has_the_mean(void)
{
    const struct record records[] = {
        { RECORD_END, .rank = 0, .tag = 1, .span_us = 900000, .waited_us = 400000 },
        FINISH(2, 2),
    };

    assert_graph(records, G_N_ELEMENTS(records), "0.5, 1.25, 2");
    assert_graph(NULL, 0, "1, 1, 1");
}

static void test_only_the_life_that_finished_counts(void)
{
    const struct record records[] = {
        INIT(1),          RECEIVE(1, 0, 5),
        SEND(1, 2),       { RECORD_END, .rank = 1, .span_us = 9000000 },
        INIT(1),          { RECORD_SEND, .rank = 1, .member = 7 },
        RECEIVE(1, 0, 5), { RECORD_RECEIVE, .rank = 1, .member = 7, .peer = 2 },
        FINISH(1, 2),     INIT(2),
        RECEIVE(2, 1, 3),
    };

    assert_graph(records, G_N_ELEMENTS(records), "2, 2 0:5, 2");
}

static void test_no_records_make_a_cycle_or_an_unknown_task(void)
{
    const struct record records[] = {
        INIT(0),           RECEIVE(0, 1, 1), RECEIVE(0, 0, 1), FINISH(0, 1),  INIT(1),
        RECEIVE(1, 2, 2),  RECEIVE(1, 3, 1), FINISH(1, 1),     INIT(2),       RECEIVE(2, 0, 3),
        RECEIVE(2, -2, 1), FINISH(2, 1),     INIT(3),          FINISH(-1, 1),
    };

    assert_graph(records, G_N_ELEMENTS(records), "1 1:1, 1 2:2, 1");
}

UNIT_SUITE(recorder)
{
    CU_ADD_TEST(suite, test_inputs_end_at_the_first_send);
    CU_ADD_TEST(suite, test_waiting_is_no_cost_and_an_unseen_rank_has_the_mean);
    CU_ADD_TEST(suite, test_only_the_life_that_finished_counts);
    CU_ADD_TEST(suite, test_no_records_make_a_cycle_or_an_unknown_task);
}
