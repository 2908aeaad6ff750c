/* task_graph_write.c - a graph as JSON, made an item at a time so that a large one stays small. */
#include <jansson.h>
#include <math.h>

#include "plan/task_graph.h"

/* All that a double keeps of a decimal number, so that 0.1 stays 0.1. */
#define DIGITS 15

static int append_text(const char *text, size_t size, void *out)
{
    g_string_append_len(out, text, size);
    return 0;
}

/* Takes the value. */
static void append_value(GString *out, json_t *value)
{
    json_dump_callback(value, append_text, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DIGITS));
    json_decref(value);
}

/* Rounded first, so that what reads back as a whole number is written as one. */
static json_t *number(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    value = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%." G_STRINGIFY(DIGITS) "g", value),
                           NULL);
    return value < 1e15 && value == floor(value) ? json_integer(value) : json_real(value);
}

static void write_number(GString *out, const char *key, double value)
{
    g_string_append_printf(out, "  \"%s\": ", key);
    append_value(out, number(value));
    g_string_append(out, ",\n");
}

/* Takes the item. */
static void write_item(GString *out, json_t *item)
{
    g_string_append(out, out->str[out->len - 1] == '[' ? "\n    " : ",\n    ");
    append_value(out, item);
}

static void write_machines(const GArray *machines, GString *out)
{
    g_string_append(out, "  \"machines\": [");
    for (unsigned i = 0; i < machines->len; i++) {
        const struct graph_machine *machine = &g_array_index(machines, struct graph_machine, i);

        write_item(out, json_pack("{ss ss* so so so*}", "name", machine->name, "site",
                                  machine->site, "speed", number(machine->speed), "failure_rate",
                                  number(machine->failure_rate), "slots",
                                  machine->slots > 1 ? number(machine->slots) : NULL));
    }
    g_string_append(out, "\n  ],\n");
}

static void write_links(const GArray *links, GString *out)
{
    g_string_append(out, "  \"links\": [");
    for (unsigned i = 0; i < links->len; i++) {
        const struct graph_link *link = &g_array_index(links, struct graph_link, i);

        write_item(out, json_pack("{ss ss so so}", "from", link->sites[0], "to", link->sites[1],
                                  "latency", number(link->latency), "bandwidth",
                                  number(link->bandwidth)));
    }
    g_string_append(out, "\n  ],\n");
}

static json_t *cost_of(const struct task_graph *graph, const struct task *task)
{
    json_t *cost = task->time_count ? json_object() : number(task->cost);

    for (int i = task->first_time; i < task->first_time + task->time_count; i++) {
        const struct machine_time *time = &g_array_index(graph->times, struct machine_time, i);

        json_object_set_new(cost, time->machine, number(time->seconds));
    }
    return cost;
}

static void write_tasks(const struct task_graph *graph, GString *out)
{
    g_string_append(out, "  \"tasks\": [");
    for (int i = 0; i < task_graph_size(graph); i++) {
        const struct task *task = task_graph_task(graph, i);

        write_item(out,
                   json_pack("{ss so so*}", "name", task->name, "cost", cost_of(graph, task),
                             "deadline", isinf(task->deadline) ? NULL : number(task->deadline)));
    }
    g_string_append(out, "\n  ],\n");
}

static void write_edges(const struct task_graph *graph, GString *out)
{
    g_string_append(out, "  \"edges\": [");
    for (int from = 0; from < task_graph_size(graph); from++) {
        struct task_edges edges = task_graph_successors(graph, from);

        for (int i = 0; i < edges.count; i++) {
            write_item(out, json_pack("{ss ss so}", "from", task_graph_task(graph, from)->name,
                                      "to", task_graph_task(graph, edges.at[i].task)->name, "bytes",
                                      number(edges.at[i].bytes)));
        }
    }
    g_string_append(out, "\n  ]\n");
}

void task_graph_write(const struct task_graph *graph, GString *out)
{
    g_string_append(out, "{\n");
    write_number(out, "latency", graph->default_link.latency);
    write_number(out, "bandwidth", graph->default_link.bandwidth);
    if (graph->detection_time > 0)
        write_number(out, "detection_time", graph->detection_time);
    if (graph->machines->len > 0)
        write_machines(graph->machines, out);
    if (graph->links->len > 0)
        write_links(graph->links, out);
    write_tasks(graph, out);
    write_edges(graph, out);
    g_string_append(out, "}\n");
}
