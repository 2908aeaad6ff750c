#include "workflow/picture.h"

#include <inttypes.h>

#include "classad/classad.h"

enum { MOST_ARROWS_FOR_A_JOIN = 1000 };

static const struct {
    const char *name;
    const char *colour;
    const char *dagman_name;
    const char *count_name;
} states[NODE_STATES] = {
    [NODE_UNREADY] = { "waiting", "white", "STATUS_NOT_READY", "NodesUnready" },
    [NODE_READY] = { "ready", "lightyellow", "STATUS_READY", "NodesReady" },
    [NODE_IN_PRE] = { "in PRE", "lightcyan", "STATUS_PRERUN", "NodesPre" },
    [NODE_QUEUED] = { "queued", "lightskyblue", "STATUS_SUBMITTED", "NodesQueued" },
    [NODE_IN_POST] = { "in POST", "lightcyan", "STATUS_POSTRUN", "NodesPost" },
    [NODE_DONE] = { "done", "palegreen", "STATUS_DONE", "NodesDone" },
    [NODE_FAILED] = { "failed", "tomato", "STATUS_ERROR", "NodesFailed" },
    [NODE_FUTILE] = { "blocked", "lightgrey", "STATUS_FUTILE", "NodesFutile" },
};

const char *node_state_name(enum node_state state)
{
    return states[state].name;
}

/* DOT */

/* No node's name has a +, but for those of splices, and none of those begins with it. DOT quotes as
 * ads do, and shows any other escape as its code. */
static void add_id(GString *out, const struct graph *graph, int number)
{
    const struct node *node = graph_node(graph, number);

    if (node->kind == NODE_JOIN)
        g_string_append_printf(out, "\"+%d\"", number);
    else
        classad_string_print(out, node->name);
}

static bool is_hidden(const struct node *node)
{
    return node->kind == NODE_JOIN &&
           (int64_t)node->parents.count * node->children.count <= MOST_ARROWS_FOR_A_JOIN;
}

static void add_shape(GString *out, const struct graph *graph, const struct engine *engine,
                      int number)
{
    enum node_kind kind = graph_node(graph, number)->kind;

    add_id(g_string_append(out, "    "), graph, number);
    g_string_append_printf(out, " [shape=%s",
                           kind == NODE_JOIN  ? "point"
                           : kind == NODE_JOB ? "ellipse"
                                              : "box");
    if (engine && kind != NODE_JOIN)
        g_string_append_printf(out, " style=filled fillcolor=%s tooltip=\"%s\"",
                               states[engine_state(engine, number)].colour,
                               states[engine_state(engine, number)].name);
    g_string_append(out, "];\n");
}

static void add_arrows(GString *out, const struct graph *graph, int number)
{
    const struct node_numbers *children = &graph_node(graph, number)->children;

    for (int i = 0; i < children->count; i++) {
        const struct node *child = graph_node(graph, children->at[i]);
        const struct node_numbers *heads =
            is_hidden(child) ? &child->children : &(struct node_numbers){ &children->at[i], 1 };

        for (int each = 0; each < heads->count; each++) {
            add_id(g_string_append(out, "    "), graph, number);
            add_id(g_string_append(out, " -> "), graph, heads->at[each]);
            g_string_append(out, ";\n");
        }
    }
}

void picture_dot(GString *out, const struct graph *graph, const struct engine *engine,
                 const char *header)
{
    g_string_append_printf(out, "digraph DAG {\n%s%s", header, *header ? "\n" : "");
    for (int i = 0; i < graph_size(graph); i++) {
        if (!is_hidden(graph_node(graph, i)))
            add_shape(out, graph, engine, i);
    }
    for (int i = 0; i < graph_size(graph); i++) {
        if (!is_hidden(graph_node(graph, i)))
            add_arrows(out, graph, i);
    }
    g_string_append(out, "}\n");
}

/* The node status file */

static void add_state(GString *out, const char *name, enum node_state state)
{
    g_string_append_printf(out, "  %s = %d; /* \"%s\" */\n", name, state,
                           states[state].dagman_name);
}

static void add_whole(GString *out, const struct snapshot *snapshot, int64_t now_s)
{
    const struct node_counts *counts = engine_counts(snapshot->engine);
    enum node_state ending = engine_exit_code(snapshot->engine) == 0 ? NODE_DONE : NODE_FAILED;

    g_string_append(out, "[\n  Type = \"DagStatus\";\n  DagFiles = {\n");
    for (char **file = snapshot->charter.list[CHARTER_FILES]; *file; file++) {
        classad_string_print(g_string_append(out, "    "), *file);
        g_string_append(out, file[1] ? ",\n" : "\n");
    }
    g_string_append_printf(out, "  };\n  Timestamp = %" PRId64 ";\n", now_s);
    add_state(out, "DagStatus", snapshot->has_ended ? ending : NODE_QUEUED);
    g_string_append_printf(out, "  NodesTotal = %d;\n", counts->total);
    for (int state = 0; state < NODE_STATES; state++)
        g_string_append_printf(out, "  %s = %d;\n", states[state].count_name, counts->of[state]);
    g_string_append_printf(out, "  JobProcsHeld = %d;\n  JobProcsIdle = %d;\n]\n",
                           snapshot->held_jobs, snapshot->idle_jobs);
}

static void add_node(GString *out, const struct snapshot *snapshot, int number)
{
    const struct node *node = graph_node(snapshot->graph, number);
    const struct node_extras *extras = snapshot_extras(snapshot, node);
    enum node_state state = engine_state(snapshot->engine, number);
    g_autofree char *details = state == NODE_FAILED ? node_failure(node) : g_strdup("");

    classad_string_print(g_string_append(out, "[\n  Type = \"NodeStatus\";\n  Node = "),
                         node->name);
    add_state(g_string_append(out, ";\n"), "NodeStatus", state);
    classad_string_print(g_string_append(out, "  StatusDetails = "), details);
    g_string_append_printf(
        out, ";\n  RetryCount = %d;\n  JobProcsQueued = %d;\n  JobProcsHeld = %d;\n]\n",
        node->progress.try, extras->queued_jobs, extras->held_jobs);
}

void picture_status(GString *out, const struct snapshot *snapshot, int64_t now_s, int64_t next_s)
{
    add_whole(out, snapshot, now_s);
    for (int i = 0; i < graph_size(snapshot->graph); i++) {
        if (graph_node(snapshot->graph, i)->kind != NODE_JOIN)
            add_node(out, snapshot, i);
    }
    g_string_append_printf(out,
                           "[\n  Type = \"StatusEnd\";\n  EndTime = %" PRId64
                           ";\n  NextUpdate = %" PRId64 ";\n]\n",
                           now_s, next_s);
}
