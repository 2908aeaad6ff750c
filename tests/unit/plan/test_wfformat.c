#include <string.h>

#include "plan/wfformat.h"
#include "unit/unit.h"

#define TASKS(tasks) "{'workflow': {'tasks': [" tasks "]}}"

/* One workflow in three schemas: `cut` gives a part to each of `left` and `right`. */
static const char schema_1_5[] =
    "{'name': 'halves', 'schemaVersion': '1.5', 'workflow': {\n"
    "'execution': {'makespanInSeconds': 9, 'tasks': [\n"
    "  {'id': 'right', 'runtimeInSeconds': 8, 'machines': ['old']},\n"
    "  {'id': 'left', 'runtimeInSeconds': 3, 'machines': ['new'], 'command': {'program': 'x'}},\n"
    "  {'id': 'cut', 'runtimeInSeconds': 1}],\n"
    " 'machines': [{'nodeName': 'new', 'cpu': {'coreCount': 4, 'speedInMHz': 3000}},\n"
    "  {'nodeName': 'old', 'cpu': {'speedInMHz': 1500}}]},\n"
    "'specification': {'tasks': [\n"
    "  {'name': 'cut', 'id': 'cut', 'parents': [], 'children': ['left', 'right'],\n"
    "   'inputFiles': ['whole'], 'outputFiles': ['a', 'b', 'index']},\n"
    "  {'name': 'half', 'id': 'left', 'parents': ['cut'], 'inputFiles': ['a', 'index', 'a']},\n"
    "  {'name': 'half', 'id': 'right', 'parents': [], 'inputFiles': ['b', 'index', 'whole']}],\n"
    " 'files': [{'id': 'whole', 'sizeInBytes': 9000}, {'id': 'a', 'sizeInBytes': 100},\n"
    "  {'id': 'b', 'sizeInBytes': 200}, {'id': 'index', 'sizeInBytes': 1}]}}}";

static const char schema_1_4[] =
    "{'schemaVersion': '1.4', 'workflow': {'tasks': [\n"
    "{'name': 'cut', 'id': 'ID1', 'runtimeInSeconds': 1, 'parents': [], 'files': [\n"
    "  {'link': 'output', 'path': '/a/', 'name': 'part', 'sizeInBytes': 101},\n"
    "  {'link': 'output', 'path': '/b/', 'name': 'part', 'sizeInBytes': 201}]},\n"
    "{'name': 'left', 'runtimeInSeconds': 3, 'machine': 'new', 'parents': ['ID1'], 'files': [\n"
    "  {'link': 'input', 'path': '/a', 'name': 'part', 'sizeInBytes': 101}]},\n"
    "{'name': 'right', 'runtimeInSeconds': 8, 'machine': 'old', 'parents': ['cut'], 'files': [\n"
    "  {'link': 'input', 'name': '/b/part', 'sizeInBytes': 201}]}],\n"
    "'machines': [{'nodeName': 'new', 'cpu': {'count': 4, 'speed': 3000}},\n"
    "  {'nodeName': 'old', 'cpu': {'count': 1, 'speed': 1500}}, {'nodeName': 'new'}]}}";

static const char schema_1_0[] =
    "\xEF\xBB\xBF{'wms': {'name': 'x'}, 'Workflow': {'execution': null,\r\n"
    "'machines': [{'nodeName': 'new', 'cpu': {'count': 4, 'speed': 3000}},\r\n"
    "  {'nodeName': 'old', 'cpu': {'count': 1, 'speed': 1500}}], 'JOBS': [\r\n"
    "{'name': 'cut', 'Runtime': 1, 'machine': null, 'files': [\r\n"
    "  {'link': 'output', 'name': 'a', 'size': 101}, {'link': 'OUTPUT', 'name': 'b', 'size': "
    "201}]},"
    "{'name': 'left', 'runtime': 3, 'files': [{'link': 'input', 'name': 'a', 'size': 101}]},\r\n"
    "{'name': 'right', 'runtime': 8, 'machine': 'old', 'parents': ['cut'],\r\n"
    "  'files': [{'link': 'input', 'name': 'b', 'size': 201}]}]}}\r\n";

static struct task_graph *try_instance(const char *text, struct wfformat_doubts *doubts,
                                       struct xp_error *err)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');

    return wfformat_read(json, strlen(json), doubts, err);
}

/* The result lasts until the next call. */
static const char *outline(const char *text, struct wfformat_doubts *doubts)
{
    static struct xp_error result;
    struct task_graph *graph = try_instance(text, doubts, &result);
    g_autoptr(GString) out = g_string_new(NULL);

    if (!graph)
        return result.text;
    for (unsigned i = 0; i < graph->machines->len; i++) {
        const struct graph_machine *machine =
            &g_array_index(graph->machines, struct graph_machine, i);

        g_string_append_printf(out, "%s=%dx%g ", machine->name, machine->slots, machine->speed);
    }
    for (int i = 0; i < task_graph_size(graph); i++) {
        struct task_edges inputs = task_graph_predecessors(graph, i);

        g_string_append_printf(out, "%s:%g", task_graph_task(graph, i)->name,
                               task_graph_task(graph, i)->cost);
        for (int j = 0; j < inputs.count; j++)
            g_string_append_printf(out, "<%s(%g)", task_graph_task(graph, inputs.at[j].task)->name,
                                   inputs.at[j].bytes);
        g_string_append_c(out, ' ');
    }
    task_graph_free(graph);
    g_strlcpy(result.text, g_strchomp(out->str), sizeof result.text);
    return result.text;
}

static void test_all_schemas_give_the_same_graph(void)
{
    const char *const instances[] = { schema_1_5, schema_1_4, schema_1_0 };

    for (size_t i = 0; i < G_N_ELEMENTS(instances); i++) {
        struct wfformat_doubts doubts;

        UNIT_ASSERT_TEXT(outline(instances[i], &doubts),
                         "new=4x1 old=1x0.5 cut:1 left:3<cut(101) right:4<cut(201)");
        CU_ASSERT(!doubts.untimed_tasks && !doubts.multicore_tasks && !doubts.unsized_files);
    }
}

static void test_a_file_from_a_task_that_is_no_parent_makes_no_edge(void)
{
    struct wfformat_doubts doubts;

    UNIT_ASSERT_TEXT(
        outline(TASKS("{'name': 'a', 'files': [{'link': 'output', 'name': 'log', 'size': 5}]},"
                      "{'name': 'b', 'files': [{'link': 'output', 'name': 'log', 'size': 5},"
                      "                        {'link': 'output', 'name': 'log', 'size': 5}]},"
                      "{'name': 'c', 'parents': ['b'],"
                      " 'files': [{'link': 'input', 'name': 'log', 'size': 5}]}"),
                &doubts),
        "a:1 b:1 c:1<b(5)");
}

static void test_what_is_missing_is_guessed_and_counted(void)
{
    struct wfformat_doubts doubts;

    UNIT_ASSERT_TEXT(outline("{'workflow': {'specification': {'tasks': ["
                             "{'id': 'a', 'outputFiles': ['x']}, {'id': 'b', 'inputFiles': ['x']},"
                             "{'id': 'c', 'inputFiles': ['x']}]}, 'execution': {'tasks': ["
                             "{'id': 'a', 'runtimeInSeconds': 2, 'coreCount': 4},"
                             "{'id': 'c', 'runtimeInSeconds': 6}]}}}",
                             &doubts),
                     "a:2 b:4<a(0) c:6<a(0)");
    CU_ASSERT(doubts.untimed_tasks == 1 && doubts.multicore_tasks == 1);
    CU_ASSERT_EQUAL(doubts.unsized_files, 1);
}

static void test_each_fault_is_named(void)
{
    static const char *const cases[][2] = {
        { "{'schemaVersion': '1.5'}", "the instance's \"workflow\" has no tasks" },
        { "{'workflow': []}", "line 1, column 14: a JSON object in { } was expected" },
        { TASKS("3"), "in a task: an object in { } was expected" },
        { TASKS("{'runtime': 3}"), "in a task: \"name\" is missing" },
        { TASKS("{'name': 'a'},\n{'name': 'a'}"), "line 2: two tasks are named \"a\"" },
        { TASKS("\n{'name': 'a', 'runtime': -1}"),
          "line 2: task \"a\": runtime must not be negative, but is -1" },
        { TASKS("\n\n{'name': 'a', 'parents': ['z\\n']}"),
          "line 3: the parents of \"a\": there is no task \"z \"" },
        { TASKS("{'name': 'a', 'children': 'b'}"), "\"children\" must be a list in [ ]" },
        { TASKS("{'name': 'a', 'parents': [1]}"), "\"parents\" must hold names in double quotes" },
        { TASKS("{'name': 'a', 'id': 'x'}, {'name': 'b', 'id': 'x', 'children': ['x']}"),
          "the children of \"b\": \"x\" could be any of several tasks" },
        { TASKS("{'name': 'a', 'parents': ['b'], 'children': ['b']}, {'name': 'b'}"),
          "a cycle: a -> b -> a" },
        { TASKS("{'name': 'a', 'files': [{'name': 'f', 'link': 'both'}]}"),
          "task \"a\": file \"f\": \"link\" must be" },
        { TASKS("{'name': 'a', 'files': [{'name': 'f', 'size': '1k'}]}"), "size must be a number" },
        { "{'workflow': {'specification': {'tasks': [{'id': 'a'}]},\n"
          "'execution': {'tasks': [{'id': 'z'}]}}}",
          "line 2: in the execution: there is no task \"z\"" },
        { "{'workflow': {'machines': [{'cpu': {}}]}}", "in a machine: \"nodeName\" is missing" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        UNIT_ASSERT_CONTAINS(outline(cases[i][0], &(struct wfformat_doubts){ 0 }), cases[i][1]);
}

static void test_an_instance_that_is_cut_off_is_refused(void)
{
    for (size_t length = 0; length < strlen(schema_1_5); length++) {
        g_autofree char *part = g_strndup(schema_1_5, length);

        UNIT_ASSERT_CONTAINS(outline(part, &(struct wfformat_doubts){ 0 }), "line ");
    }
}

static bool is_instance(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');

    return wfformat_is_instance(json, strlen(json));
}

static void test_an_instance_is_told_from_a_graph_by_its_outer_keys(void)
{
    CU_ASSERT(is_instance(schema_1_5) && is_instance(schema_1_0));
    CU_ASSERT(is_instance("{'schemaVersion': broken"));
    CU_ASSERT(!is_instance("{'machines': [{'workflow': 1}], 'tasks': [], 'workflow': {}}"));
    CU_ASSERT(!is_instance("{}") && !is_instance("{'tasks': broken"));
    CU_ASSERT(is_instance("{'name': broken"));
}

UNIT_SUITE(wfformat)
{
    CU_ADD_TEST(suite, test_all_schemas_give_the_same_graph);
    CU_ADD_TEST(suite, test_a_file_from_a_task_that_is_no_parent_makes_no_edge);
    CU_ADD_TEST(suite, test_what_is_missing_is_guessed_and_counted);
    CU_ADD_TEST(suite, test_each_fault_is_named);
    CU_ADD_TEST(suite, test_an_instance_that_is_cut_off_is_refused);
    CU_ADD_TEST(suite, test_an_instance_is_told_from_a_graph_by_its_outer_keys);
}
