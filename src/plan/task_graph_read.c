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

static int find_new_key(const char *const *keys, json_t *const *values, const char *key,
                        struct xp_error *err)
{
    int which = find_key(keys, key, err);

    return which >= 0 && values[which] ? xp_fail(err, "\"%s\" is given twice", keys[which]) : which;
}

/* Sets the value of each of the keys that the object has. */
static int unpack(json_t *object, const char *const *keys, json_t **values, struct xp_error *err)
{
    if (!json_is_object(object))
        return xp_fail(err, "an object in { } was expected");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        int key = find_new_key(keys, values, json_object_iter_key(at), err);

        if (key < 0)
            return -1;
        values[key] = json_object_iter_value(at);
    }
    return 0;
}

/* Tasks, which are read a member at a time, since each may have hundreds of times */

enum task_key { TASK_NAME, TASK_COST, TASK_DEADLINE, TASK_KEY_COUNT };

static const char *const task_keys[] = { "name", "cost", "deadline", NULL };

struct task_members {
    struct reader *reader;
    json_t *values[TASK_KEY_COUNT]; /* a cost by machine is an empty object here */
};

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

static int read_task_member(void *data, const char *key, struct json_cursor *cursor,
                            struct xp_error *err)
{
    struct task_members *members = data;
    int which = find_new_key(task_keys, members->values, key, err);

    if (which < 0) {
        xp_wrap(err, "in a task");
        return json_cursor_blame(cursor, err);
    }
    if (which == TASK_COST && json_cursor_looks_at(cursor, '{')) {
        members->values[which] = json_object();
        return json_cursor_read_object(cursor, read_time, members->reader, err);
    }
    return (members->values[which] = json_cursor_take(cursor, err)) ? 0 : -1;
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

static int add_task(struct reader *reader, json_t *const *values, int first_time,
                    struct xp_error *err)
{
    const char *name = json_value_name(values[TASK_NAME], "name", err);
    struct task *task;

    if (!name)
        return xp_wrap(err, "in a task");
    task = task_graph_add_task(reader->graph, name, 0);
    task->first_time = first_time;
    if (!g_hash_table_insert(reader->task_numbers, (char *)task->name,
                             GINT_TO_POINTER(task_graph_size(reader->graph))))
        return xp_fail(err, "two tasks are named \"%s\"", name);
    if (read_cost(reader, task, values[TASK_COST], err) < 0 ||
        json_value_amount(values[TASK_DEADLINE], "deadline", &task->deadline, err) < 0)
        return xp_wrap(err, "task \"%s\"", name);
    return 0;
}

static int read_task(void *data, struct json_cursor *cursor, struct xp_error *err)
{
    struct task_members members = { .reader = data };
    int first_time = members.reader->graph->times->len;
    struct json_cursor start = *cursor;
    int rc;

    if (!json_cursor_looks_at(cursor, '{')) {
        xp_fail(err, "in a task: an object in { } was expected");
        return json_cursor_blame(cursor, err);
    }
    rc = json_cursor_read_object(cursor, read_task_member, &members, err);
    if (rc == 0 && add_task(members.reader, members.values, first_time, err) < 0)
        rc = json_cursor_blame(&start, err);
    for (int i = 0; i < TASK_KEY_COUNT; i++)
        json_decref(members.values[i]);
    return rc;
}

/* Edges */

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

    if (unpack(item, keys, values, err) < 0 ||
        !(from = json_value_name(values[FROM], "from", err)) ||
        !(to = json_value_name(values[TO], "to", err)))
        return xp_wrap(err, "in an edge");
    if ((sender = find_task(reader, from, err)) < 0 ||
        (receiver = find_task(reader, to, err)) < 0 ||
        json_value_amount(values[BYTES], "bytes", &bytes, err) < 0)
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

static int read_machine(void *data, json_t *item, struct xp_error *err)
{
    enum { NAME, SITE, SPEED, FAILURE_RATE, SLOTS, KEY_COUNT };
    static const char *const keys[] = { "name", "site", "speed", "failure_rate", "slots", NULL };
    struct task_graph *graph = ((struct reader *)data)->graph;
    json_t *values[KEY_COUNT] = { 0 };
    struct graph_machine machine = { .speed = 1 };
    const char *name;

    if (unpack(item, keys, values, err) < 0 || !(name = json_value_name(values[NAME], "name", err)))
        return xp_wrap(err, "in a machine");
    if (task_graph_machine(graph, name))
        return xp_fail(err, "two machines are named \"%s\"", name);
    if ((values[SITE] && !json_value_name(values[SITE], "site", err)) ||
        json_value_rate(values[SPEED], "speed", &machine.speed, err) < 0 ||
        json_value_amount(values[FAILURE_RATE], "failure_rate", &machine.failure_rate, err) < 0 ||
        read_slots(values[SLOTS], &machine.slots, err) < 0)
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

    if (unpack(item, keys, values, err) < 0 ||
        !(from = json_value_name(values[FROM], "from", err)) ||
        !(to = json_value_name(values[TO], "to", err)))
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

static int read_latency(void *data, json_t *item, struct xp_error *err)
{
    return json_value_amount(item, "latency", &((struct reader *)data)->graph->default_link.latency,
                             err);
}

static int read_bandwidth(void *data, json_t *item, struct xp_error *err)
{
    struct reader *reader = data;

    return json_value_rate(item, "bandwidth", &reader->graph->default_link.bandwidth, err);
}

static int read_detection_time(void *data, json_t *item, struct xp_error *err)
{
    return json_value_amount(item, "detection_time",
                             &((struct reader *)data)->graph->detection_time, err);
}

/* The whole */

static int read_section(void *data, const char *key, struct json_cursor *cursor,
                        struct xp_error *err)
{
    static const struct {
        json_item_reader *read;
        bool is_list;
    } sections[] = {
        [EDGES] = { read_edge, true },           [MACHINES] = { read_machine, true },
        [LINKS] = { read_link, true },           [LATENCY] = { read_latency, false },
        [BANDWIDTH] = { read_bandwidth, false }, [DETECTION_TIME] = { read_detection_time, false },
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
        return json_cursor_skip(cursor, err);
    }
    if (section == TASKS)
        return json_cursor_read_elements(cursor, read_task, reader, err);
    if (sections[section].is_list)
        return json_cursor_read_list(cursor, sections[section].read, reader, err);
    return json_cursor_read_item(cursor, sections[section].read, reader, err);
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
    if (reader->early_edges.at &&
        json_cursor_read_list(&reader->early_edges, read_edge, reader, err) < 0)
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
