/* Jansson would write 0.1 as 0.10000000000000001, and 80 as 80.0, so it only quotes strings here.
 */
#include "tools/plan_json.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "tools/json_output.h"

/* Members. Each but the first of an object follows its separator. */

struct object {
    const char *separator;
    bool has_members;
};

static void put_key(struct object *object, const char *key)
{
    printf("%s\"%s\": ", object->has_members ? object->separator : "", key);
    object->has_members = true;
}

/* Leaves out a NULL. */
static void put_text(struct object *object, const char *key, const char *text)
{
    json_auto_t *string = text ? json_output_string(text) : NULL;
    char *json = string ? json_dumps(string, JSON_ENCODE_ANY) : NULL;

    if (!json)
        return;
    put_key(object, key);
    json_output_write(stdout, json);
    free(json);
}

static void put_number(struct object *object, const char *key, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    snprintf(text, sizeof text, "%.*g", DBL_DIG, number);
    if (strtod(text, NULL) != number)
        snprintf(text, sizeof text, "%.*g", DBL_DECIMAL_DIG, number);
    put_key(object, key);
    fputs(isfinite(number) ? text : "null", stdout);
}

static void put_truth(struct object *object, const char *key, bool truth)
{
    put_key(object, key);
    fputs(truth ? "true" : "false", stdout);
}

/* Lists of objects, each on a line */

struct list {
    bool has_items;
};

static struct list begin_list(struct object *object, const char *key)
{
    put_key(object, key);
    putchar('[');
    return (struct list){ false };
}

/* The caller ends it with a brace. */
static struct object begin_item(struct list *list)
{
    fputs(list->has_items ? ",\n    {" : "\n    {", stdout);
    list->has_items = true;
    return (struct object){ .separator = ", " };
}

static void end_list(const struct list *list)
{
    fputs(list->has_items ? "\n  ]" : "]", stdout);
}

/* A schedule's parts */

static void put_summary(struct object *object, const struct schedule_summary *summary,
                        bool has_backups)
{
    put_number(object, "makespan", summary->makespan);
    put_number(object, "slr", summary->measures.slr);
    put_number(object, "speedup", summary->measures.speedup);
    if (has_backups) {
        put_number(object, "worst_case", summary->worst_case);
        put_number(object, "reliability_cost", summary->reliability_cost);
    }
}

static void put_graphs(struct object *whole, const struct schedule *schedule)
{
    struct list list = begin_list(whole, "graphs");

    for (int i = 0; i < schedule->batch->size; i++) {
        struct object item = begin_item(&list);

        put_text(&item, "name", schedule->batch->graphs[i].name);
        put_summary(&item, &schedule->graphs[i].summary, schedule->request.has_backups);
        putchar('}');
    }
    end_list(&list);
}

static void put_machines(struct object *whole, const struct plan_batch *batch)
{
    struct list list = begin_list(whole, "machines");

    for (unsigned i = 0; i < batch->machines->len; i++) {
        const struct plan_machine *machine = plan_batch_machine(batch, (int)i);
        struct object item = begin_item(&list);

        put_text(&item, "name", machine->name);
        put_text(&item, "site", machine->site);
        put_number(&item, "speed", machine->speed);
        put_number(&item, "slots", machine->lanes);
        if (machine->inbound.bandwidth > 0) {
            put_number(&item, "latency", machine->inbound.latency);
            put_number(&item, "bandwidth", machine->inbound.bandwidth);
        }
        putchar('}');
    }
    end_list(&list);
}

static void put_copy(struct object *object, const struct schedule *schedule, const char *name,
                     struct placement place)
{
    g_autofree char *lane = plan_batch_lane_name(schedule->batch, place.machine, place.lane);

    put_text(object, "name", name);
    put_text(object, "machine", lane);
    put_number(object, "start", place.start);
    put_number(object, "finish", place.finish);
}

static void put_task(struct object *item, const struct schedule *schedule,
                     const struct scheduled_task *task)
{
    const struct batch_graph *graph = &schedule->batch->graphs[task->graph];

    put_copy(item, schedule, task->task->name, task->at);
    put_text(item, "graph", schedule->batch->size > 1 ? graph->name : NULL);
    put_text(item, "cost_from", plan_batch_cost_source(graph, task->index));
    if (!isinf(task->task->deadline))
        put_truth(item, "late", task->is_late);
    if (!schedule->request.has_backups)
        return;
    put_truth(item, "strong", task->is_strong);
    put_key(item, "backup");
    putchar('{');
    put_copy(&(struct object){ .separator = ", " }, schedule, task->task->name, task->backup);
    putchar('}');
}

static void put_tasks(struct object *whole, const struct schedule *schedule)
{
    struct list list = begin_list(whole, "tasks");

    for (int i = 0; i < schedule->summary.tasks; i++) {
        struct object item = begin_item(&list);

        put_task(&item, schedule, schedule_task(schedule, i));
        putchar('}');
    }
    end_list(&list);
}

static void add_messages(struct list *list, const struct schedule *schedule, int place)
{
    const struct batch_graph *graph = &schedule->batch->graphs[place];
    const GArray *messages = schedule->graphs[place].backups->messages;

    for (unsigned i = 0; i < messages->len; i++) {
        const struct backup_message *message = &g_array_index(messages, struct backup_message, i);
        struct object item = begin_item(list);

        put_text(&item, "from", task_graph_task(graph->problem.graph, message->from)->name);
        put_text(&item, "to", task_graph_task(graph->problem.graph, message->to)->name);
        put_truth(&item, "from_backup", message->is_from_backup);
        put_truth(&item, "to_backup", message->is_to_backup);
        put_text(&item, "graph", schedule->batch->size > 1 ? graph->name : NULL);
        putchar('}');
    }
}

static void put_messages(struct object *whole, const struct schedule *schedule)
{
    struct list list = begin_list(whole, "messages");

    for (int i = 0; i < schedule->batch->size; i++)
        add_messages(&list, schedule, i);
    end_list(&list);
}

static void put_schedule(const struct schedule *schedule)
{
    struct plan_options options = schedule->request.options;
    struct object whole = { .separator = ",\n  " };

    fputs("{\n  ", stdout);
    put_text(&whole, "algorithm", plan_algorithm_names[options.algorithm]);
    if (options.algorithm == PLAN_LIST)
        put_text(&whole, "priority", plan_priority_names[options.priority]);
    put_summary(&whole, &schedule->summary, schedule->request.has_backups);
    if (schedule->batch->size > 1)
        put_graphs(&whole, schedule);
    put_machines(&whole, schedule->batch);
    put_tasks(&whole, schedule);
    if (schedule->request.has_backups)
        put_messages(&whole, schedule);
    fputs("\n}", stdout);
}

void plan_json_print(const struct schedule *schedule)
{
    put_schedule(schedule);
    putchar('\n');
}

void plan_json_compare(struct schedule *const *schedules, int count)
{
    for (int i = 0; i < count; i++) {
        fputs(i == 0 ? "[" : ", ", stdout);
        put_schedule(schedules[i]);
    }
    puts("]");
}
