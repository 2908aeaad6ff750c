#include "unit/plan/graphs.h"

#include <string.h>

#include "unit/unit.h"

struct task_graph *try_graph(const char *text, struct xp_error *err)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');

    return task_graph_read(json, strlen(json), err);
}

struct task_graph *graph_of(const char *text)
{
    struct xp_error err = { "" };
    struct task_graph *graph = try_graph(text, &err);

    UNIT_ASSERT_TEXT(err.text, "");
    UNIT_REQUIRE(graph);
    return graph;
}

static void append_cost(GString *json, const char *cost)
{
    g_autoptr(GString) times = g_string_new(cost);

    g_string_replace(times, ",", ", '", 0);
    if (g_string_replace(times, ":", "': ", 0) > 0)
        g_string_append_printf(json, "{'%s}", times->str);
    else
        g_string_append(json, cost);
}

static void append_task(GString *json, const char *word)
{
    g_auto(GStrv) parts = g_strsplit_set(word, "=<", 0);

    g_string_append_printf(json, "%s{'name': '%s', 'cost': ", json->len ? "," : "", parts[0]);
    append_cost(json, parts[1]);
    g_string_append_printf(json, ", 'deadline': %s}", parts[2] ? parts[2] : "null");
}

static void append_edge(GString *json, const char *word)
{
    g_auto(GStrv) parts = g_strsplit_set(word, ">=", 0);

    g_string_append_printf(json, "%s{'from': '%s', 'to': '%s', 'bytes': %s}", json->len ? "," : "",
                           parts[0], parts[1], parts[2] ? parts[2] : "0");
}

struct task_graph *graph_of_sketch(const char *sketch)
{
    g_auto(GStrv) words = g_strsplit(sketch, " ", 0);
    g_autoptr(GString) tasks = g_string_new(NULL);
    g_autoptr(GString) edges = g_string_new(NULL);
    g_autofree char *json = NULL;

    for (char **word = words; *word; word++) {
        if (strchr(*word, '>'))
            append_edge(edges, *word);
        else
            append_task(tasks, *word);
    }
    json = g_strdup_printf("{'tasks': [%s], 'edges': [%s]}", tasks->str, edges->str);
    return graph_of(json);
}
