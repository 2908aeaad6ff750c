#include <math.h>
#include <string.h>

#include "unit/plan/graphs.h"
#include "unit/unit.h"

#define A_AND_B "'tasks': [{'name': 'a', 'cost': 1}, {'name': 'b', 'cost': 1}]"

static const char everything[] =
    "{\n"
    "  'latency': 0.001,\n"
    "  'bandwidth': 1000,\n"
    "  'detection_time': 2.5,\n"
    "  'machines': [\n"
    "    {'name': 'p', 'site': 'north', 'speed': 2, 'failure_rate': 0.1},\n"
    "    {'name': 'q', 'speed': 1, 'failure_rate': 0, 'slots': 4}\n"
    "  ],\n"
    "  'links': [\n"
    "    {'from': 'north', 'to': 'south', 'latency': 0.05, 'bandwidth': 1000}\n"
    "  ],\n"
    "  'tasks': [\n"
    "    {'name': 'a\\\\\\n', 'cost': {'p': 1, 'q': 2.5}, 'deadline': 9},\n"
    "    {'name': 'b', 'cost': 0.1}\n"
    "  ],\n"
    "  'edges': [\n"
    "    {'from': 'a\\\\\\n', 'to': 'b', 'bytes': 5000000000}\n"
    "  ]\n"
    "}\n";

static void assert_written_as(const char *text, const char *expected)
{
    struct task_graph *graph = graph_of(text);
    g_autoptr(GString) out = g_string_new(NULL);

    task_graph_write(graph, out);
    UNIT_ASSERT_TEXT(g_strdelimit(out->str, "\"", '\''), expected);
    task_graph_free(graph);
}

static void test_a_graph_is_written_as_it_was_read(void)
{
    assert_written_as(everything, everything);
}

static void test_order_case_spacing_and_a_byte_order_mark_change_nothing(void)
{
    assert_written_as(
        "\xEF\xBB\xBF\r\n{'Edges':[{'TO':'b','from':'a\\\\\\n','bytes':5e9}],\r\n"
        "'links':[{'from':'north','to':'south','latency':0.05}] ,\t'tasks' : [ {'deadline':9,"
        "'name':'a\\\\\\n','cost':{'p':1,'q':2.5}} , {'name':'b','cost':0.1,'deadline':null} "
        "],'bandwidth':1000,"
        "'machines':[{'name':'p','site':'north','speed':2,'failure_rate':0.1},{'name':'q','slots':"
        "4}],"
        "'latency':0.001,'detection_time':2.5}\r\n",
        everything);
}

static double time_read_from(const char *number)
{
    g_autofree char *text =
        g_strdup_printf("{'tasks': [{'name': 'a', 'cost': {'p': %s}}]}", number);
    struct task_graph *graph = try_graph(text, NULL);
    double seconds = graph ? task_graph_task(graph, 0)->cost : -1;

    task_graph_free(graph);
    return seconds;
}

static void test_times_are_read_to_the_last_bit(void)
{
    GRand *chance = g_rand_new_with_seed(1);

    for (int i = 0; i < 4000; i++) {
        double number = g_rand_double(chance) * pow(10, i % 23 - 3);
        g_autofree char *text = g_strdup_printf(i % 7 ? "%.*f" : "%.*e", i % 20, number);

        CU_ASSERT(time_read_from(text) == g_ascii_strtod(text, NULL));
    }
    g_rand_free(chance);
}

static void test_a_time_must_be_a_number_of_json(void)
{
    static const char *const wrong[] = { "01",   "1.",    ".5",  "1.e3", "1e", "+1",
                                         "0x10", "1.2.3", "1,5", "NaN",  "" };

    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        CU_ASSERT(time_read_from(wrong[i]) == -1);
}

static void test_a_machine_has_one_name_in_all_costs(void)
{
    struct task_graph *graph =
        graph_of("{'tasks': [{'name': 'a', 'cost': {'Pé': 1}},"
                 "{'name': 'b', 'cost': {'p\\u00e9': 2}}, {'name': 'c', 'cost': {'pé': 3}}]}");
    const struct machine_time *times = (const struct machine_time *)graph->times->data;

    UNIT_ASSERT_TEXT(times[0].machine, "Pé");
    CU_ASSERT(times[1].machine == times[0].machine && times[2].machine == times[0].machine);
    CU_ASSERT_EQUAL(task_graph_task(graph, 2)->first_time, 2);
    task_graph_free(graph);
}

static void test_a_description_of_machines_needs_no_tasks(void)
{
    const char *text = "{\"machines\": [{\"name\": \"p\"}], \"latency\": 0}";
    struct task_graph *graph = task_graph_read_machines(text, strlen(text), NULL);
    struct xp_error err;

    UNIT_REQUIRE(graph && graph->machines->len == 1);
    CU_ASSERT(graph->states_latency && !graph->states_bandwidth);
    task_graph_free(graph);
    CU_ASSERT_PTR_NULL(task_graph_read_machines("{}", 2, &err));
    UNIT_ASSERT_TEXT(err.text, "it lists no \"machines\"");
}

static void test_doubled_edges_become_one(void)
{
    struct task_graph *graph = graph_of(
        "{'tasks': [{'name': 'a', 'cost': 1}, {'name': 'b', 'cost': 1}, {'name': 'c', 'cost': 1}],"
        "'edges': [{'from': 'c', 'to': 'a', 'bytes': 3}, {'from': 'b', 'to': 'a'},"
        "{'from': 'c', 'to': 'a', 'bytes': 4}]}");
    struct task_edges inputs = task_graph_predecessors(graph, 0);

    UNIT_REQUIRE(inputs.count == 2);
    CU_ASSERT(inputs.at[0].task == 1 && inputs.at[0].bytes == 0);
    CU_ASSERT(inputs.at[1].task == 2 && inputs.at[1].bytes == 7);
    CU_ASSERT_EQUAL(task_graph_successors(graph, 0).count, 0);
    CU_ASSERT_EQUAL(task_graph_successors(graph, 2).count, 1);
    CU_ASSERT_EQUAL(graph->sorted[2], 0);
    task_graph_free(graph);
}

static void test_each_fault_is_named(void)
{
    static const char *const cases[][2] = {
        { "", "line 1, column 1: a JSON object in { } was expected, but the text ends" },
        { "{}", "the graph has no tasks" },
        { "{" A_AND_B "}}", "text follows the last '}'" },
        { "{" A_AND_B ",}", "a key in double quotes was expected" },
        { "{" A_AND_B, "',' or '}' was expected, but the text ends" },
        { "{" A_AND_B ", " A_AND_B "}", "\"tasks\" is given twice" },
        { "{'tasks' []}", "line 1, column 10: ':' was expected" },
        { "{'tasks': {}}", "a list in [ ] was expected" },
        { "{'tasks': [\n{'name': 'é', 'cost': x}]}", "line 2, column 23: invalid token" },
        { "{'tasks': [{'name': 'a', 'cost': 1}\n {}]}", "line 2, column 2: ',' or ']'" },
        { "{\n'task': []}", "line 2: unknown key \"task\"; did you mean \"tasks\"?" },
        { "{'tasks': [{'weight': 1}]}", "the keys here are name, cost, deadline" },
        { "{'tasks': [3]}", "in a task: an object in { } was expected" },
        { "{'tasks': [{'name': 3}]}", "\"name\" must be a name in double quotes" },
        { "{'tasks': [{'name': 'a', 'Name': 'b'}]}", "\"name\" is given twice" },
        { "{'tasks': [{'name': 'a\\nb'}]}", "task \"a b\": \"cost\" is missing" },
        { "{'tasks': [\n\n{'name': 'a', 'cost': -2}]}",
          "line 3: task \"a\": cost must not be negative, but is -2" },
        { "{'tasks': [{'name': 'a', 'cost': '2'}]}", "cost must be a number" },
        { "{'tasks': [{'name': 'a', 'cost': 1e300}]}", "cost must be at most 1e+30" },
        { "{'tasks': [{'name': 'a', 'cost': {}}]}", "its cost names no machine" },
        { "{'tasks': [{'cost': {'p': -1}, 'name': 'a'}]}",
          "task \"a\": on \"p\": cost must not be negative" },
        { "{'tasks': [{'name': 'a', 'cost': {'p': [1]}}]}", "on \"p\": cost must be a number" },
        { "{'tasks': [{'name': 'a', 'cost': {'p': 1,\n'P': 2}}]}",
          "line 2: in a cost: \"P\" is given twice" },
        { "{'machines': [{'name': 'p', 'slots': 1.5}]}",
          "slots must be a whole number from 1 to 4096" },
        { "{'tasks': [{'name': 'a', 'cost': {'p': 1}}], 'machines': [{'name': 'q'}]}",
          "task \"a\" has a cost on \"p\", which is not among the machines" },
        { "{'tasks': [{'name': 'a', 'cost': 1}, {'name': 'a'}]}", "two tasks are named \"a\"" },
        { "{'edges': [\n{'from': 'a', 'to': 'z'}],\n" A_AND_B "}",
          "line 2: the edge from \"a\" to \"z\": there is no task \"z\"" },
        { "{" A_AND_B ", 'edges': [{'from': 'a'}]}", "in an edge: \"to\" is missing" },
        { "{" A_AND_B ", 'edges': [{'from': 'b', 'to': 'b'}]}", "a cycle: b -> b" },
        { "{'bandwidth': 0}", "bandwidth must be above 0" },
        { "{'machines': [{'name': 'p', 'speed': 0}]}", "machine \"p\": speed must be above 0" },
        { "{'machines': [{'name': 'p'}, {'name': 'P'}]}", "two machines are named \"P\"" },
        { "{'links': [{'from': 'n', 'to': 's'}, {'from': 's', 'to': 'n'}]}", "two links join" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct xp_error err = { "" };

        CU_ASSERT_PTR_NULL(try_graph(cases[i][0], &err));
        UNIT_ASSERT_CONTAINS(err.text, cases[i][1]);
    }
}

static void test_a_graph_that_is_cut_off_is_refused(void)
{
    for (size_t length = 0; length < strlen(everything) - 1; length++) {
        g_autofree char *part = g_strndup(everything, length);
        struct xp_error err = { "" };

        CU_ASSERT_PTR_NULL(try_graph(part, &err));
        UNIT_ASSERT_CONTAINS(err.text, "line ");
    }
}

static void test_the_size_limit_is_stated(void)
{
    struct xp_error err;

    CU_ASSERT_PTR_NULL(task_graph_read("", TASK_GRAPH_MOST_BYTES + 1, &err));
    UNIT_ASSERT_TEXT(err.text, "a graph may have at most 512 MiB");
}

/* Tasks 1 to `length` are a ring, on which task 0 depends. */
static void assert_ring_named(int length, const char *expected)
{
    struct task_graph *graph = task_graph_new();
    struct xp_error err = { "" };

    for (int i = 0; i <= length; i++) {
        g_autofree char *name = g_strdup_printf("%d", i);

        task_graph_add_task(graph, name, 1);
        task_graph_add_edge(graph, i ? i : 1, i ? i % length + 1 : 0, 0);
    }
    CU_ASSERT_EQUAL(task_graph_seal(graph, &err), -1);
    UNIT_ASSERT_CONTAINS(err.text, expected);
    task_graph_free(graph);
}

static void test_a_cycle_is_named_without_the_tasks_behind_it(void)
{
    assert_ring_named(3, "cycle: 1 -> 2 -> 3 -> 1");
    assert_ring_named(1000, "19 -> 20 -> 980 more -> 1");
}

UNIT_SUITE(task_graph)
{
    CU_ADD_TEST(suite, test_a_graph_is_written_as_it_was_read);
    CU_ADD_TEST(suite, test_order_case_spacing_and_a_byte_order_mark_change_nothing);
    CU_ADD_TEST(suite, test_times_are_read_to_the_last_bit);
    CU_ADD_TEST(suite, test_a_time_must_be_a_number_of_json);
    CU_ADD_TEST(suite, test_a_machine_has_one_name_in_all_costs);
    CU_ADD_TEST(suite, test_a_description_of_machines_needs_no_tasks);
    CU_ADD_TEST(suite, test_doubled_edges_become_one);
    CU_ADD_TEST(suite, test_each_fault_is_named);
    CU_ADD_TEST(suite, test_a_graph_that_is_cut_off_is_refused);
    CU_ADD_TEST(suite, test_the_size_limit_is_stated);
    CU_ADD_TEST(suite, test_a_cycle_is_named_without_the_tasks_behind_it);
}
