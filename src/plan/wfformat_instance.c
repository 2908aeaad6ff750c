/* The schema allows keys of any other name, so those are passed over. */
#include "plan/wfformat_instance.h"

#include <math.h>

#include "base/hash.h"
#include "plan/json_values.h"

/* Values */

/* In any letter case. NULL if it is absent or null. */
static json_t *member(json_t *object, const char *key)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_t *value = json_object_iter_value(at);

        if (g_ascii_strcasecmp(json_object_iter_key(at), key) == 0 && !json_is_null(value))
            return value;
    }
    return NULL;
}

static int read_renamed_amount(json_t *object, const char *key, const char *older_key,
                               double *number, struct xp_error *err)
{
    const char *used = member(object, key) ? key : older_key;

    return json_value_amount(member(object, used), used, number, err);
}

static const char *keep(struct wf_instance *instance, const char *name)
{
    return name ? g_string_chunk_insert(instance->names, name) : NULL;
}

static const char *read_name(struct wf_instance *instance, json_t *object, const char *key,
                             struct xp_error *err)
{
    if (json_is_object(object))
        return keep(instance, json_value_name(member(object, key), key, err));
    xp_fail(err, "an object in { } was expected");
    return NULL;
}

static int read_names(struct wf_instance *instance, json_t *object, const char *key,
                      const char ***names, struct xp_error *err)
{
    json_t *list = member(object, key);

    if (!list)
        return 0;
    if (!json_is_array(list))
        return xp_fail(err, "\"%s\" must be a list in [ ]", key);
    *names = g_new0(const char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!((*names)[i] = keep(instance, json_string_value(json_array_get(list, i)))))
            return xp_fail(err, "\"%s\" must hold names in double quotes", key);
    }
    return 0;
}

/* Files */

/* The early schemas say that `size` is in KB, but the published instances have bytes there, and
 * WfCommons' own converter takes it so. */
static int read_size(struct wf_instance *instance, json_t *file, const char *name,
                     struct xp_error *err)
{
    const double *known = g_hash_table_lookup(instance->file_bytes, name);
    double bytes = -1;

    if (read_renamed_amount(file, "sizeInBytes", "size", &bytes, err) < 0)
        return xp_wrap(err, "file \"%s\"", name);
    if (bytes >= 0 && (!known || bytes > *known))
        g_hash_table_insert(instance->file_bytes, (char *)name, g_memdup2(&bytes, sizeof bytes));
    return 0;
}

static int read_file(struct wf_instance *instance, json_t *item, XP_UNUSED struct json_cursor place,
                     struct xp_error *err)
{
    const char *id = read_name(instance, item, "id", err);

    return id ? read_size(instance, item, id, err) : xp_wrap(err, "in a file");
}

/* Up to schema 1.4, a task describes each file that it reads or writes. Returns the list for it. */
static int read_linked_file(struct wf_instance *instance, json_t *file, const char **name,
                            struct xp_error *err)
{
    const char *folder = json_string_value(member(file, "path"));
    const char *link = json_string_value(member(file, "link"));

    if (!(*name = read_name(instance, file, "name", err)))
        return xp_wrap(err, "in a file");
    if (folder) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);

        *name = keep(instance, path);
    }
    if (read_size(instance, file, *name, err) < 0)
        return -1;
    if (link && g_ascii_strcasecmp(link, "input") == 0)
        return WF_INPUTS;
    if (link && g_ascii_strcasecmp(link, "output") == 0)
        return WF_OUTPUTS;
    return xp_fail(err, "file \"%s\": \"link\" must be \"input\" or \"output\"", *name);
}

static int read_linked_files(struct wf_instance *instance, json_t *files, struct wf_task *task,
                             struct xp_error *err)
{
    size_t lengths[WF_LISTS] = { 0 };

    if (!json_is_array(files))
        return xp_fail(err, "\"files\" must be a list in [ ]");
    task->lists[WF_INPUTS] = g_new0(const char *, json_array_size(files) + 1);
    task->lists[WF_OUTPUTS] = g_new0(const char *, json_array_size(files) + 1);
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name;
        int list = read_linked_file(instance, json_array_get(files, i), &name, err);

        if (list < 0)
            return -1;
        task->lists[list][lengths[list]++] = name;
    }
    return 0;
}

/* Tasks */

static int read_run(struct wf_instance *instance, json_t *item, struct wf_run *run,
                    struct xp_error *err)
{
    json_t *machines = member(item, "machines");
    json_t *machine = machines ? json_array_get(machines, 0) : member(item, "machine");

    *run = (struct wf_run){ NAN, 1, keep(instance, json_string_value(machine)) };
    if (read_renamed_amount(item, "runtimeInSeconds", "runtime", &run->seconds, err) < 0)
        return -1;
    return read_renamed_amount(item, "coreCount", "cores", &run->cores, err);
}

static int read_task_files(struct wf_instance *instance, json_t *item, struct wf_task *task,
                           struct xp_error *err)
{
    if (member(item, "files"))
        return read_linked_files(instance, member(item, "files"), task, err);
    if (read_names(instance, item, "inputFiles", &task->lists[WF_INPUTS], err) < 0)
        return -1;
    return read_names(instance, item, "outputFiles", &task->lists[WF_OUTPUTS], err);
}

static int read_task(struct wf_instance *instance, json_t *item, struct json_cursor place,
                     const char *key, const char *other_key, struct xp_error *err)
{
    struct wf_task *task;

    g_array_set_size(instance->tasks, instance->tasks->len + 1);
    task = &g_array_index(instance->tasks, struct wf_task, instance->tasks->len - 1);
    task->place = place;
    task->other_name = keep(instance, json_string_value(member(item, other_key)));
    if (!member(item, key) && member(item, other_key))
        key = other_key;
    if (!(task->name = read_name(instance, item, key, err)))
        return xp_wrap(err, "in a task");
    if (read_names(instance, item, "parents", &task->lists[WF_PARENTS], err) < 0 ||
        read_names(instance, item, "children", &task->lists[WF_CHILDREN], err) < 0 ||
        read_task_files(instance, item, task, err) < 0 ||
        read_run(instance, item, &task->run, err) < 0)
        return xp_wrap(err, "task \"%s\"", task->name);
    return 0;
}

/* Up to schema 1.4 */
static int read_named_task(struct wf_instance *instance, json_t *item, struct json_cursor place,
                           struct xp_error *err)
{
    return read_task(instance, item, place, "name", "id", err);
}

static int read_specified_task(struct wf_instance *instance, json_t *item, struct json_cursor place,
                               struct xp_error *err)
{
    return read_task(instance, item, place, "id", "name", err);
}

static int read_execution(struct wf_instance *instance, json_t *item, struct json_cursor place,
                          struct xp_error *err)
{
    struct wf_execution execution = { .place = place,
                                      .task = read_name(instance, item, "id", err) };

    if (!execution.task)
        return xp_wrap(err, "in a task");
    if (read_run(instance, item, &execution.run, err) < 0)
        return xp_wrap(err, "task \"%s\"", execution.task);
    g_array_append_val(instance->executions, execution);
    return 0;
}

static int read_machine(struct wf_instance *instance, json_t *item,
                        XP_UNUSED struct json_cursor place, struct xp_error *err)
{
    struct wf_machine machine = { .name = read_name(instance, item, "nodeName", err), .cores = 1 };
    json_t *cpu = member(item, "cpu");

    if (!machine.name)
        return xp_wrap(err, "in a machine");
    if (read_renamed_amount(cpu, "coreCount", "count", &machine.cores, err) < 0 ||
        read_renamed_amount(cpu, "speedInMHz", "speed", &machine.megahertz, err) < 0)
        return xp_wrap(err, "machine \"%s\"", machine.name);
    g_array_append_val(instance->machines, machine);
    return 0;
}

/* The whole */

/* An object that has more parts, or a list of items. */
struct part {
    const char *key;
    const struct part *parts; /* ended by a zeroed row */
    int (*read_item)(struct wf_instance *instance, json_t *item, struct json_cursor place,
                     struct xp_error *err);
};

static const struct part specification_parts[] = {
    { "tasks", NULL, read_specified_task },
    { "files", NULL, read_file },
    { 0 },
};

static const struct part execution_parts[] = {
    { "tasks", NULL, read_execution },
    { "machines", NULL, read_machine },
    { 0 },
};

static const struct part workflow_parts[] = {
    { "specification", specification_parts, NULL }, /* from schema 1.5 on */
    { "execution", execution_parts, NULL },
    { "tasks", NULL, read_named_task }, /* 1.3 and 1.4 */
    { "jobs", NULL, read_named_task },  /* up to 1.2 */
    { "machines", NULL, read_machine },
    { 0 },
};

static const struct part instance_parts[] = { { "workflow", workflow_parts, NULL }, { 0 } };

struct walk {
    struct wf_instance *instance;
    const struct part *at;
};

static int read_element(void *data, struct json_cursor *cursor, struct xp_error *err)
{
    const struct walk *walk = data;
    struct json_cursor place = *cursor;
    json_auto_t *item = json_cursor_take(cursor, err);

    if (!item)
        return -1;
    if (walk->at->read_item(walk->instance, item, place, err) < 0)
        return json_cursor_blame(&place, err);
    return 0;
}

static int read_part(void *data, const char *key, struct json_cursor *cursor, struct xp_error *err)
{
    struct walk walk = *(const struct walk *)data;

    while (walk.at->key && g_ascii_strcasecmp(walk.at->key, key) != 0)
        walk.at++;
    if (!walk.at->key || json_cursor_looks_at(cursor, 'n')) /* null */
        return json_cursor_skip(cursor, err);
    if (walk.at->read_item)
        return json_cursor_read_list(cursor, read_element, &walk, err);
    walk.at = walk.at->parts;
    return json_cursor_read_object(cursor, read_part, &walk, err);
}

static void clear_task(void *data)
{
    struct wf_task *task = data;

    for (int list = 0; list < WF_LISTS; list++)
        g_free(task->lists[list]);
}

int wf_instance_read(struct wf_instance *instance, const char *json, size_t length,
                     struct xp_error *err)
{
    *instance = (struct wf_instance){
        .names = g_string_chunk_new(4096),
        .tasks = g_array_new(FALSE, TRUE, sizeof(struct wf_task)),
        .executions = g_array_new(FALSE, FALSE, sizeof(struct wf_execution)),
        .machines = g_array_new(FALSE, FALSE, sizeof(struct wf_machine)),
        .file_bytes = g_hash_table_new_full(xp_hash_text, g_str_equal, NULL, g_free),
    };
    g_array_set_clear_func(instance->tasks, clear_task);
    return json_cursor_read_document(json, length, read_part,
                                     &(struct walk){ instance, instance_parts }, err);
}

void wf_instance_clear(struct wf_instance *instance)
{
    g_string_chunk_free(instance->names);
    g_array_unref(instance->tasks);
    g_array_unref(instance->executions);
    g_array_unref(instance->machines);
    g_hash_table_unref(instance->file_bytes);
}
