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
