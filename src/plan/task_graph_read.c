/* task_graph_read.c - a graph from its JSON. Keys may come in any order and any letter case. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/text.h"
#include "plan/json_cursor.h"
#include "plan/task_graph.h"

/* Keeps each sum and quotient of a plan finite. */
#define LARGEST_NUMBER 1e30

enum section { TASKS, EDGES, MACHINES, LINKS, LATENCY, BANDWIDTH, DETECTION_TIME, SECTION_COUNT };

static const char *const section_keys[] = {
    "tasks", "edges", "machines", "links", "latency", "bandwidth", "detection_time", NULL,
};

struct reader {
    struct task_graph *graph;
    GHashTable *task_numbers;       /* by name, from 1 */
    GHashTable *costed_machines;    /* the names that costs use, each with a task that does */
    bool has[SECTION_COUNT];        /* so far */
    struct json_cursor early_edges; /* where they are, if they come before the tasks */
};

/* Values */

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

/* Sets the value of each of the keys that the object has. */
static int unpack(json_t *object, const char *const *keys, json_t **values, struct xp_error *err)
{
    if (!json_is_object(object))
        return xp_fail(err, "an object in { } was expected");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        int key = find_key(keys, json_object_iter_key(at), err);

        if (key < 0)
            return -1;
        if (values[key])
            return xp_fail(err, "\"%s\" is given twice", keys[key]);
        values[key] = json_object_iter_value(at);
    }
    return 0;
}

static const char *read_name(const json_t *value, const char *key, struct xp_error *err)
{
    if (json_string_length(value) > 0)
        return json_string_value(value);
    xp_fail(err, value ? "\"%s\" must be a name in double quotes" : "\"%s\" is missing", key);
    return NULL;
}

/* Without a value, the number stays as it is. */
static int read_amount(const json_t *value, const char *key, double *number, struct xp_error *err)
{
    if (!value)
        return 0;
    if (!json_is_number(value))
        return xp_fail(err, "%s must be a number", key);
    *number = json_number_value(value);
    if (*number < 0)
        return xp_fail(err, "%s must not be negative, but is %g", key, *number);
    if (*number > LARGEST_NUMBER)
        return xp_fail(err, "%s must be at most %g", key, LARGEST_NUMBER);
    return 0;
}

static int read_rate(const json_t *value, const char *key, double *number, struct xp_error *err)
{
    if (read_amount(value, key, number, err) < 0)
        return -1;
    return *number < 1 / LARGEST_NUMBER ? xp_fail(err, "%s must be above 0", key) : 0;
}

/* Tasks and edges */

static int read_times(struct reader *reader, struct task *task, json_t *times, struct xp_error *err)
{
    task->time_count = json_object_size(times);
    if (task->time_count == 0)
        return xp_fail(err, "its cost names no machine");
    for (void *at = json_object_iter(times); at; at = json_object_iter_next(times, at)) {
        struct machine_time time = { task_graph_keep(reader->graph, json_object_iter_key(at)), 0 };

        if (read_amount(json_object_iter_value(at), "cost", &time.seconds, err) < 0)
            return xp_wrap(err, "on \"%s\"", time.machine);
        g_array_append_val(reader->graph->times, time);
        g_hash_table_insert(reader->costed_machines, (char *)time.machine, (char *)task->name);
        task->cost += time.seconds / task->time_count;
    }
    return 0;
}

static int read_cost(struct reader *reader, struct task *task, json_t *cost, struct xp_error *err)
{
    if (!cost)
        return xp_fail(err, "\"cost\" is missing");
    if (json_is_object(cost))
        return read_times(reader, task, cost, err);
    return read_amount(cost, "cost", &task->cost, err);
}

static int read_task(void *data, json_t *item, struct xp_error *err)
{
    enum { NAME, COST, DEADLINE, KEY_COUNT };
    static const char *const keys[] = { "name", "cost", "deadline", NULL };
    struct reader *reader = data;
    json_t *values[KEY_COUNT] = { 0 };
    const char *name;
    struct task *task;

    if (unpack(item, keys, values, err) < 0 || !(name = read_name(values[NAME], "name", err)))
        return xp_wrap(err, "in a task");
    task = task_graph_add_task(reader->graph, name, 0);
    if (!g_hash_table_insert(reader->task_numbers, (char *)task->name,
                             GINT_TO_POINTER(task_graph_size(reader->graph))))
        return xp_fail(err, "two tasks are named \"%s\"", name);
    if (read_cost(reader, task, values[COST], err) < 0 ||
        read_amount(values[DEADLINE], "deadline", &task->deadline, err) < 0)
        return xp_wrap(err, "task \"%s\"", name);
    return 0;
}

static int find_task(const struct reader *reader, const char *name, struct xp_error *err)
{
    int number = GPOINTER_TO_INT(g_hash_table_lookup(reader->task_numbers, name));

    return number ? number - 1 : xp_fail(err, "there is no task \"%s\"", name);
}

static int read_edge(void *data, json_t *item, struct xp_error *err)
{
    enum { FROM, TO, BYTES, KEY_COUNT };
    static const char *const keys[] = { "from", "to", "bytes", NULL };
    struct reader *reader = data;
    json_t *values[KEY_COUNT] = { 0 };
    const char *from, *to;
    int sender, receiver;
    double bytes = 0;

    if (unpack(item, keys, values, err) < 0 || !(from = read_name(values[FROM], "from", err)) ||
        !(to = read_name(values[TO], "to", err)))
        return xp_wrap(err, "in an edge");
    if ((sender = find_task(reader, from, err)) < 0 ||
        (receiver = find_task(reader, to, err)) < 0 ||
        read_amount(values[BYTES], "bytes", &bytes, err) < 0)
        return xp_wrap(err, "the edge from \"%s\" to \"%s\"", from, to);
    task_graph_add_edge(reader->graph, sender, receiver, bytes);
    return 0;
}

/* Machines and links */

static int read_machine(void *data, json_t *item, struct xp_error *err)
{
    enum { NAME, SITE, SPEED, FAILURE_RATE, KEY_COUNT };
    static const char *const keys[] = { "name", "site", "speed", "failure_rate", NULL };
    struct task_graph *graph = ((struct reader *)data)->graph;
    json_t *values[KEY_COUNT] = { 0 };
    struct graph_machine machine = { .speed = 1 };
    const char *name;

    if (unpack(item, keys, values, err) < 0 || !(name = read_name(values[NAME], "name", err)))
        return xp_wrap(err, "in a machine");
    if (task_graph_machine(graph, name))
        return xp_fail(err, "two machines are named \"%s\"", name);
    if ((values[SITE] && !read_name(values[SITE], "site", err)) ||
        read_rate(values[SPEED], "speed", &machine.speed, err) < 0 ||
        read_amount(values[FAILURE_RATE], "failure_rate", &machine.failure_rate, err) < 0)
        return xp_wrap(err, "machine \"%s\"", name);
    machine.name = task_graph_keep(graph, name);
    machine.site = task_graph_keep(graph, json_string_value(values[SITE]));
    g_array_append_val(graph->machines, machine);
    return 0;
}

/* What it leaves out is NAN until the graph's default is known. */
static int read_link(void *data, json_t *item, struct xp_error *err)
{
    enum { FROM, TO, LINK_LATENCY, LINK_BANDWIDTH, KEY_COUNT };
    static const char *const keys[] = { "from", "to", "latency", "bandwidth", NULL };
    struct task_graph *graph = ((struct reader *)data)->graph;
    json_t *values[KEY_COUNT] = { 0 };
    struct graph_link link = { .latency = NAN, .bandwidth = NAN };
    const char *from, *to;

    if (unpack(item, keys, values, err) < 0 || !(from = read_name(values[FROM], "from", err)) ||
        !(to = read_name(values[TO], "to", err)))
        return xp_wrap(err, "in a link");
    if (task_graph_link(graph, from, to) != &graph->default_link)
        return xp_fail(err, "two links join \"%s\" and \"%s\"", from, to);
    if (read_amount(values[LINK_LATENCY], "latency", &link.latency, err) < 0 ||
        read_rate(values[LINK_BANDWIDTH], "bandwidth", &link.bandwidth, err) < 0)
        return xp_wrap(err, "the link from \"%s\" to \"%s\"", from, to);
    link.sites[0] = task_graph_keep(graph, from);
    link.sites[1] = task_graph_keep(graph, to);
    g_array_append_val(graph->links, link);
    return 0;
}

static int read_latency(void *data, json_t *item, struct xp_error *err)
{
    return read_amount(item, "latency", &((struct reader *)data)->graph->default_link.latency, err);
}

static int read_bandwidth(void *data, json_t *item, struct xp_error *err)
{
    struct reader *reader = data;

    return read_rate(item, "bandwidth", &reader->graph->default_link.bandwidth, err);
}

static int read_detection_time(void *data, json_t *item, struct xp_error *err)
{
    return read_amount(item, "detection_time", &((struct reader *)data)->graph->detection_time,
                       err);
}

/* The whole */

static int skip_item(XP_UNUSED void *data, XP_UNUSED json_t *item, XP_UNUSED struct xp_error *err)
{
    return 0;
}

static int read_section(void *data, const char *key, struct json_cursor *cursor,
                        struct xp_error *err)
{
    static const struct {
        json_item_reader *read;
        bool is_list;
    } sections[] = {
        [TASKS] = { read_task, true },
        [EDGES] = { read_edge, true },
        [MACHINES] = { read_machine, true },
        [LINKS] = { read_link, true },
        [LATENCY] = { read_latency, false },
        [BANDWIDTH] = { read_bandwidth, false },
        [DETECTION_TIME] = { read_detection_time, false },
    };
    struct reader *reader = data;
    int section = find_key(section_keys, key, err);

    if (section >= 0 && reader->has[section])
        section = xp_fail(err, "\"%s\" is given twice", key);
    if (section < 0)
        return json_cursor_blame(cursor, err);
    reader->has[section] = true;
    if (section == EDGES && !reader->has[TASKS]) {
        reader->early_edges = *cursor;
        return json_cursor_read_list(cursor, skip_item, NULL, err);
    }
    if (sections[section].is_list)
        return json_cursor_read_list(cursor, sections[section].read, reader, err);
    return json_cursor_read_item(cursor, sections[section].read, reader, err);
}

/* A graph that lists no machines is for a pool's, whose names cannot be checked here. */
static int check_costed_machines(const struct reader *reader, struct xp_error *err)
{
    GHashTableIter iter;
    void *machine, *task;

    g_hash_table_iter_init(&iter, reader->costed_machines);
    while (reader->graph->machines->len > 0 && g_hash_table_iter_next(&iter, &machine, &task)) {
        if (!task_graph_machine(reader->graph, machine))
            return xp_fail(err, "task \"%s\" has a cost on \"%s\", which is not among the machines",
                           (char *)task, (char *)machine);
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

static int read_graph(struct reader *reader, const char *json, size_t length, struct xp_error *err)
{
    if (length > TASK_GRAPH_MOST_BYTES)
        return xp_fail(err, "a graph may have at most %d MiB", TASK_GRAPH_MOST_BYTES >> 20);
    if (json_cursor_read_document(json, length, read_section, reader, err) < 0)
        return -1;
    if (task_graph_size(reader->graph) == 0)
        return xp_fail(err, "the graph has no tasks");
    if (reader->early_edges.at &&
        json_cursor_read_list(&reader->early_edges, read_edge, reader, err) < 0)
        return -1;
    complete_links(reader->graph);
    return check_costed_machines(reader, err);
}

struct task_graph *task_graph_read(const char *json, size_t length, struct xp_error *err)
{
    struct reader reader = {
        .graph = task_graph_new(),
        .task_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .costed_machines = g_hash_table_new(g_str_hash, g_str_equal),
    };
    int rc = read_graph(&reader, json, length, err);

    g_hash_table_unref(reader.task_numbers);
    g_hash_table_unref(reader.costed_machines);
    if (rc == 0 && task_graph_seal(reader.graph, err) == 0)
        return reader.graph;
    if (err)
        xp_one_line(err->text); /* it quotes the file */
    task_graph_free(reader.graph);
    return NULL;
}
