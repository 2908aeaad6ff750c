/* task_graph_read.c - a graph from its JSON. Keys may come in any order and any letter case. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/text.h"
#include "plan/json_cursor.h"
#include "plan/json_values.h"
#include "plan/task_graph.h"

enum section { TASKS, EDGES, MACHINES, LINKS, LATENCY, BANDWIDTH, DETECTION_TIME, SECTION_COUNT };

static const char *const section_keys[] = {
    "tasks", "edges", "machines", "links", "latency", "bandwidth", "detection_time", NULL,
};

/* The keys of the items in each list */
enum { TASK_NAME, TASK_COST, TASK_DEADLINE };
enum { EDGE_FROM, EDGE_TO, EDGE_BYTES };
enum { MACHINE_NAME, MACHINE_SITE, MACHINE_SPEED, MACHINE_FAILURE_RATE, MACHINE_SLOTS, MOST_KEYS };
enum { LINK_FROM, LINK_TO, LINK_LATENCY, LINK_BANDWIDTH };

/* A machine that some cost names. */
struct costed_machine {
    const char *name; /* as it was first spelt */
    int last_task;
};

struct reader {
    struct task_graph *graph;
    GHashTable *task_numbers; /* by name, from 1 */
    GPtrArray *costed_machines;
    GHashTable *spellings;          /* each of those by all its names, and by that in lower case */
    int first_time;                 /* of the task that is being read */
    bool has[SECTION_COUNT];        /* so far */
    struct json_cursor early_edges; /* where they are, if they come before the tasks */
};

/* Keys */

static int find_key(const char *const *keys, const char *key, struct xp_error *err)
{
    struct xp_nearest nearest = { .word = key };
    g_autofree char *known = NULL;

    for (int i = 0; keys[i]; i++) {
        if (g_ascii_strcasecmp(keys[i], key) == 0)
            return i;
    }
    for (int i = 0; keys[i]; i++)
        xp_nearest_offer(&nearest, keys[i]);
    if (nearest.best)
        return xp_fail(err, "unknown key \"%s\"; did you mean \"%s\"?", key, nearest.best);
    known = g_strjoinv(", ", (char **)keys);
    return xp_fail(err, "unknown key \"%s\"; the keys here are %s", key, known);
}

/* Tasks */

static struct costed_machine *costed_machine_named(struct reader *reader, const char *name)
{
    struct costed_machine *machine = g_hash_table_lookup(reader->spellings, name);
    g_autofree char *lower = NULL;

    if (machine)
        return machine;
    lower = g_ascii_strdown(name, -1);
    if (!(machine = g_hash_table_lookup(reader->spellings, lower))) {
        machine = g_new(struct costed_machine, 1);
        *machine = (struct costed_machine){ task_graph_keep(reader->graph, name), -1 };
        g_ptr_array_add(reader->costed_machines, machine);
        g_hash_table_insert(reader->spellings, g_steal_pointer(&lower), machine);
    }
    g_hash_table_insert(reader->spellings, g_strdup(name), machine);
    return machine;
}

/* The time is checked later, when the task's name is known. */
static int read_time(void *data, const char *key, struct json_cursor *cursor, struct xp_error *err)
{
    struct reader *reader = data;
    struct costed_machine *machine = costed_machine_named(reader, key);
    struct machine_time time = { .machine = machine->name };

    if (machine->last_task == task_graph_size(reader->graph)) {
        xp_fail(err, "in a cost: \"%s\" is given twice", key);
        return json_cursor_blame(cursor, err);
    }
    machine->last_task = task_graph_size(reader->graph);
    if (json_cursor_take_number(cursor, &time.seconds, err) < 0)
        return -1;
    g_array_append_val(reader->graph->times, time);
    return 0;
}

/* Gives the task the times from its first to the graph's last. */
static int adopt_times(const GArray *times, struct task *task, struct xp_error *err)
{
    task->time_count = (int)times->len - task->first_time;
    if (task->time_count == 0)
        return xp_fail(err, "its cost names no machine");
    for (unsigned i = task->first_time; i < times->len; i++) {
        const struct machine_time *time = &g_array_index(times, struct machine_time, i);

        if (json_value_check_amount(time->seconds, "cost", err) < 0)
            return xp_wrap(err, "on \"%s\"", time->machine);
        task->cost += time->seconds / task->time_count;
    }
    return 0;
}

static int read_cost(struct reader *reader, struct task *task, json_t *cost, struct xp_error *err)
{
    if (!cost)
        return xp_fail(err, "\"cost\" is missing");
    if (json_is_object(cost))
        return adopt_times(reader->graph->times, task, err);
    return json_value_amount(cost, "cost", &task->cost, err);
}

static int add_task(struct reader *reader, json_t *const *values, struct xp_error *err)
{
    const char *name = json_value_name(values[TASK_NAME], "name", err);
    struct task *task;

    if (!name)
        return xp_wrap(err, "in a task");
    task = task_graph_add_task(reader->graph, name, 0);
    task->first_time = reader->first_time;
    reader->first_time = (int)reader->graph->times->len;
    if (!g_hash_table_insert(reader->task_numbers, (char *)task->name,
                             GINT_TO_POINTER(task_graph_size(reader->graph))))
        return xp_fail(err, "two tasks are named \"%s\"", name);
    if (read_cost(reader, task, values[TASK_COST], err) < 0 ||
        json_value_amount(values[TASK_DEADLINE], "deadline", &task->deadline, err) < 0)
        return xp_wrap(err, "task \"%s\"", name);
    return 0;
}

/* Edges */

static int find_task(const struct reader *reader, const char *name, struct xp_error *err)
{
    int number = GPOINTER_TO_INT(g_hash_table_lookup(reader->task_numbers, name));

    return number ? number - 1 : xp_fail(err, "there is no task \"%s\"", name);
}

static int add_edge(struct reader *reader, json_t *const *values, struct xp_error *err)
{
    const char *from, *to;
    int sender, receiver;
    double bytes = 0;

    if (!(from = json_value_name(values[EDGE_FROM], "from", err)) ||
        !(to = json_value_name(values[EDGE_TO], "to", err)))
        return xp_wrap(err, "in an edge");
    if ((sender = find_task(reader, from, err)) < 0 ||
        (receiver = find_task(reader, to, err)) < 0 ||
        json_value_amount(values[EDGE_BYTES], "bytes", &bytes, err) < 0)
        return xp_wrap(err, "the edge from \"%s\" to \"%s\"", from, to);
    task_graph_add_edge(reader->graph, sender, receiver, bytes);
    return 0;
}

/* Machines and links */

static int read_slots(const json_t *value, int *slots, struct xp_error *err)
{
    double number = value ? json_number_value(value) : 1;

    if (number < 1 || number > TASK_GRAPH_MOST_SLOTS || number != floor(number))
        return xp_fail(err, "slots must be a whole number from 1 to %d", TASK_GRAPH_MOST_SLOTS);
    *slots = (int)number;
    return 0;
}

static int add_machine(struct reader *reader, json_t *const *values, struct xp_error *err)
{
    struct task_graph *graph = reader->graph;
    struct graph_machine machine = { .speed = 1 };
    const char *name;

    if (!(name = json_value_name(values[MACHINE_NAME], "name", err)))
        return xp_wrap(err, "in a machine");
    if (task_graph_machine(graph, name))
        return xp_fail(err, "two machines are named \"%s\"", name);
    if ((values[MACHINE_SITE] && !json_value_name(values[MACHINE_SITE], "site", err)) ||
        json_value_rate(values[MACHINE_SPEED], "speed", &machine.speed, err) < 0 ||
        json_value_amount(values[MACHINE_FAILURE_RATE], "failure_rate", &machine.failure_rate,
                          err) < 0 ||
        read_slots(values[MACHINE_SLOTS], &machine.slots, err) < 0)
        return xp_wrap(err, "machine \"%s\"", name);
    machine.name = task_graph_keep(graph, name);
    machine.site = task_graph_keep(graph, json_string_value(values[MACHINE_SITE]));
    g_array_append_val(graph->machines, machine);
    return 0;
}

/* What it leaves out is NAN until the graph's default is known. */
static int add_link(struct reader *reader, json_t *const *values, struct xp_error *err)
{
    struct task_graph *graph = reader->graph;
    struct graph_link link = { .latency = NAN, .bandwidth = NAN };
    const char *from, *to;

    if (!(from = json_value_name(values[LINK_FROM], "from", err)) ||
        !(to = json_value_name(values[LINK_TO], "to", err)))
        return xp_wrap(err, "in a link");
    if (task_graph_link(graph, from, to) != &graph->default_link)
        return xp_fail(err, "two links join \"%s\" and \"%s\"", from, to);
    if (json_value_amount(values[LINK_LATENCY], "latency", &link.latency, err) < 0 ||
        json_value_rate(values[LINK_BANDWIDTH], "bandwidth", &link.bandwidth, err) < 0)
        return xp_wrap(err, "the link from \"%s\" to \"%s\"", from, to);
    link.sites[0] = task_graph_keep(graph, from);
    link.sites[1] = task_graph_keep(graph, to);
    g_array_append_val(graph->links, link);
    return 0;
}

/* Items, which are read a member at a time, since a task may have hundreds of times */

static const struct list {
    const char *noun;
    const char *keys[MOST_KEYS + 1];
    /* A value is NULL if it is absent or null, and a cost by machine is an empty object. */
    int (*add)(struct reader *reader, json_t *const *values, struct xp_error *err);
} lists[] = {
    [TASKS] = { "a task", { "name", "cost", "deadline" }, add_task },
    [EDGES] = { "an edge", { "from", "to", "bytes" }, add_edge },
    [MACHINES] = { "a machine", { "name", "site", "speed", "failure_rate", "slots" }, add_machine },
    [LINKS] = { "a link", { "from", "to", "latency", "bandwidth" }, add_link },
};

struct item {
    struct reader *reader;
    const struct list *list;
    json_t *values[MOST_KEYS];
};

static int blame_item(const struct item *item, const struct json_cursor *cursor,
                      struct xp_error *err)
{
    xp_wrap(err, "in %s", item->list->noun);
    return json_cursor_blame(cursor, err);
}

static int read_member(void *data, const char *key, struct json_cursor *cursor,
                       struct xp_error *err)
{
    struct item *item = data;
    int which = find_key(item->list->keys, key, err);

    if (which >= 0 && item->values[which])
        which = xp_fail(err, "\"%s\" is given twice", item->list->keys[which]);
    if (which < 0)
        return blame_item(item, cursor, err);
    if (item->list == &lists[TASKS] && which == TASK_COST && json_cursor_looks_at(cursor, '{')) {
        item->values[which] = json_object();
        return json_cursor_read_object(cursor, read_time, item->reader, err);
    }
    if (!(item->values[which] = json_cursor_take(cursor, err)))
        return -1;
    if (json_is_null(item->values[which]))
        g_clear_pointer(&item->values[which], json_decref);
    return 0;
}

static int read_item(void *empty_item, struct json_cursor *cursor, struct xp_error *err)
{
    struct item item = *(const struct item *)empty_item;
    struct json_cursor start = *cursor;
    int rc;

    if (!json_cursor_looks_at(cursor, '{')) {
        xp_fail(err, "an object in { } was expected");
        return blame_item(&item, cursor, err);
    }
    rc = json_cursor_read_object(cursor, read_member, &item, err);
    if (rc == 0 && item.list->add(item.reader, item.values, err) < 0)
        rc = json_cursor_blame(&start, err);
    for (int i = 0; i < MOST_KEYS; i++)
        json_decref(item.values[i]);
    return rc;
}

static int read_list(struct reader *reader, enum section section, struct json_cursor *cursor,
                     struct xp_error *err)
{
    return json_cursor_read_list(cursor, read_item,
                                 &(struct item){ .reader = reader, .list = &lists[section] }, err);
}

/* The whole */

static int read_number(struct task_graph *graph, enum section section, struct json_cursor *cursor,
                       struct xp_error *err)
{
    json_auto_t *value = json_cursor_take(cursor, err);
    const char *key = section_keys[section];
    double *amount = section == LATENCY ? &graph->default_link.latency : &graph->detection_time;

    if (!value)
        return -1;
    if ((section == BANDWIDTH ? json_value_rate(value, key, &graph->default_link.bandwidth, err)
                              : json_value_amount(value, key, amount, err)) < 0)
        return json_cursor_blame(cursor, err);
    return 0;
}

static int read_section(void *data, const char *key, struct json_cursor *cursor,
                        struct xp_error *err)
{
    struct reader *reader = data;
    int section = find_key(section_keys, key, err);

    if (section >= 0 && reader->has[section])
        section = xp_fail(err, "\"%s\" is given twice", key);
    if (section < 0)
        return json_cursor_blame(cursor, err);
    reader->has[section] = true;
    if (section == EDGES && !reader->has[TASKS]) {
        reader->early_edges = *cursor;
        return json_cursor_skip(cursor, err);
    }
    if (section < (int)G_N_ELEMENTS(lists))
        return read_list(reader, section, cursor, err);
    return read_number(reader->graph, section, cursor, err);
}

/* A graph that lists no machines is for a pool's, whose names cannot be checked here. */
static int check_costed_machines(const struct reader *reader, struct xp_error *err)
{
    const struct task_graph *graph = reader->graph;

    for (unsigned i = 0; graph->machines->len > 0 && i < reader->costed_machines->len; i++) {
        const struct costed_machine *machine = g_ptr_array_index(reader->costed_machines, i);

        if (!task_graph_machine(graph, machine->name))
            return xp_fail(err, "task \"%s\" has a cost on \"%s\", which is not among the machines",
                           task_graph_task(graph, machine->last_task)->name, machine->name);
    }
    return 0;
}

static void complete_links(struct task_graph *graph)
{
    for (unsigned i = 0; i < graph->links->len; i++) {
        struct graph_link *link = &g_array_index(graph->links, struct graph_link, i);

        if (isnan(link->latency))
            link->latency = graph->default_link.latency;
        if (isnan(link->bandwidth))
            link->bandwidth = graph->default_link.bandwidth;
    }
}

static int read_graph(struct reader *reader, const char *json, size_t length, enum section needed,
                      struct xp_error *err)
{
    if (length > TASK_GRAPH_MOST_BYTES)
        return xp_fail(err, "a graph may have at most %d MiB", TASK_GRAPH_MOST_BYTES >> 20);
    if (json_cursor_read_document(json, length, read_section, reader, err) < 0)
        return -1;
    if (needed == TASKS && task_graph_size(reader->graph) == 0)
        return xp_fail(err, "the graph has no tasks");
    if (needed == MACHINES && reader->graph->machines->len == 0)
        return xp_fail(err, "it lists no \"machines\"");
    if (reader->early_edges.at && read_list(reader, EDGES, &reader->early_edges, err) < 0)
        return -1;
    reader->graph->states_latency = reader->has[LATENCY];
    reader->graph->states_bandwidth = reader->has[BANDWIDTH];
    complete_links(reader->graph);
    return check_costed_machines(reader, err);
}

static struct task_graph *read_and_seal(const char *json, size_t length, enum section needed,
                                        struct xp_error *err)
{
    struct reader reader = {
        .graph = task_graph_new(),
        .task_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .costed_machines = g_ptr_array_new_with_free_func(g_free),
        .spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    int rc = read_graph(&reader, json, length, needed, err);

    g_hash_table_unref(reader.task_numbers);
    g_ptr_array_unref(reader.costed_machines);
    g_hash_table_unref(reader.spellings);
    if (rc == 0 && task_graph_seal(reader.graph, err) == 0)
        return reader.graph;
    if (err)
        xp_one_line(err->text); /* it quotes the file */
    task_graph_free(reader.graph);
    return NULL;
}

struct task_graph *task_graph_read(const char *json, size_t length, struct xp_error *err)
{
    return read_and_seal(json, length, TASKS, err);
}

struct task_graph *task_graph_read_machines(const char *json, size_t length, struct xp_error *err)
{
    return read_and_seal(json, length, MACHINES, err);
}
