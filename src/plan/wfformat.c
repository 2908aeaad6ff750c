#include "plan/wfformat.h"

#include <math.h>

#include "base/hash.h"
#include "base/text.h"
#include "plan/wfformat_instance.h"

enum { SEVERAL_TASKS = -1 };

/* A file that some task writes. */
struct product {
    GArray *writers; /* int: tasks, in order */
    int last_reader;
    bool is_doubted;
};

struct builder {
    struct wf_instance instance;
    struct task_graph *graph;
    struct wfformat_doubts *doubts;
    GHashTable *numbers;       /* of tasks by their names, from 1 */
    GHashTable *other_numbers; /* by their other names; or SEVERAL_TASKS */
    GHashTable *products;      /* by name */
    GHashTable *edges;         /* of edge_key() */
};

static struct wf_task *task_at(const struct builder *builder, int task)
{
    return &g_array_index(builder->instance.tasks, struct wf_task, task);
}

/* Machines */

/* The fastest clock is speed 1. */
static void add_machines(struct task_graph *graph, const GArray *machines)
{
    double fastest = 0;

    for (unsigned i = 0; i < machines->len; i++)
        fastest = MAX(fastest, g_array_index(machines, struct wf_machine, i).megahertz);
    for (unsigned i = 0; i < machines->len; i++) {
        const struct wf_machine *given = &g_array_index(machines, struct wf_machine, i);
        struct graph_machine machine = {
            .name = task_graph_keep(graph, given->name),
            .speed = given->megahertz >= 1 ? given->megahertz / fastest : 1,
            .slots = (int)CLAMP(given->cores, 1, TASK_GRAPH_MOST_SLOTS),
        };

        if (!task_graph_machine(graph, machine.name))
            g_array_append_val(graph->machines, machine);
    }
}

/* Tasks */

static int number_tasks(struct builder *builder, struct xp_error *err)
{
    for (int i = 0; i < (int)builder->instance.tasks->len; i++) {
        const struct wf_task *task = task_at(builder, i);
        char *other_name = (char *)task->other_name;

        if (!g_hash_table_insert(builder->numbers, (char *)task->name, GINT_TO_POINTER(i + 1))) {
            xp_fail(err, "two tasks are named \"%s\"", task->name);
            return json_cursor_blame(&task->place, err);
        }
        if (other_name &&
            !g_hash_table_insert(builder->other_numbers, other_name, GINT_TO_POINTER(i + 1)))
            g_hash_table_insert(builder->other_numbers, other_name, GINT_TO_POINTER(SEVERAL_TASKS));
    }
    return 0;
}

static int find_task(const struct builder *builder, const char *name, struct xp_error *err)
{
    int number = GPOINTER_TO_INT(g_hash_table_lookup(builder->numbers, name));

    if (!number)
        number = GPOINTER_TO_INT(g_hash_table_lookup(builder->other_numbers, name));
    if (number == SEVERAL_TASKS)
        return xp_fail(err, "\"%s\" could be any of several tasks", name);
    return number ? number - 1 : xp_fail(err, "there is no task \"%s\"", name);
}

static int take_executions(struct builder *builder, struct xp_error *err)
{
    const GArray *executions = builder->instance.executions;

    for (unsigned i = 0; i < executions->len; i++) {
        const struct wf_execution *execution = &g_array_index(executions, struct wf_execution, i);
        int task = find_task(builder, execution->task, err);

        if (task < 0) {
            xp_wrap(err, "in the execution");
            return json_cursor_blame(&execution->place, err);
        }
        task_at(builder, task)->run = execution->run;
    }
    return 0;
}

/* NAN if it was not timed. */
static double work_of(const struct task_graph *graph, const struct wf_run *run)
{
    const struct graph_machine *machine = task_graph_machine(graph, run->machine);

    return run->seconds * (machine ? machine->speed : 1);
}

static double mean_work(const struct builder *builder)
{
    double sum = 0;
    int count = 0;

    for (int i = 0; i < (int)builder->instance.tasks->len; i++) {
        double work = work_of(builder->graph, &task_at(builder, i)->run);

        sum += isnan(work) ? 0 : work;
        count += !isnan(work);
    }
    return count ? sum / count : 1;
}

static void add_tasks(struct builder *builder)
{
    double guess = mean_work(builder);

    for (int i = 0; i < (int)builder->instance.tasks->len; i++) {
        const struct wf_task *task = task_at(builder, i);
        double work = work_of(builder->graph, &task->run);

        task_graph_add_task(builder->graph, task->name, isnan(work) ? guess : work);
        builder->doubts->untimed_tasks += isnan(work) != 0;
        builder->doubts->multicore_tasks += task->run.cores > 1;
    }
}

/* Edges */

static int64_t edge_key(const struct builder *builder, int from, int to)
{
    return (int64_t)from * task_graph_size(builder->graph) + to;
}

static void add_edge(struct builder *builder, int from, int to)
{
    int64_t key = edge_key(builder, from, to);

    if (g_hash_table_add(builder->edges, g_memdup2(&key, sizeof key)))
        task_graph_add_edge(builder->graph, from, to, 0);
}

static int add_listed_edges(struct builder *builder, int task, enum wf_list list,
                            struct xp_error *err)
{
    const struct wf_task *lister = task_at(builder, task);

    for (const char **name = lister->lists[list]; name && *name; name++) {
        int other = find_task(builder, *name, err);

        if (other < 0) {
            xp_wrap(err, "the %s of \"%s\"", list == WF_PARENTS ? "parents" : "children",
                    lister->name);
            return json_cursor_blame(&lister->place, err);
        }
        add_edge(builder, list == WF_PARENTS ? other : task, list == WF_PARENTS ? task : other);
    }
    return 0;
}

static void free_product(void *data)
{
    g_array_unref(((struct product *)data)->writers);
    g_free(data);
}

static void note_outputs(struct builder *builder, int task)
{
    for (const char **name = task_at(builder, task)->lists[WF_OUTPUTS]; name && *name; name++) {
        struct product *product = g_hash_table_lookup(builder->products, *name);

        if (!product) {
            product = g_new(struct product, 1);
            *product = (struct product){ g_array_new(FALSE, FALSE, sizeof(int)), -1, false };
            g_hash_table_insert(builder->products, (char *)*name, product);
        } else if (g_array_index(product->writers, int, product->writers->len - 1) == task) {
            continue;
        }
        g_array_append_val(product->writers, task);
    }
}

/* A task that does not list its parents follows the first writer of each file that it reads. */
static void pass_input(struct builder *builder, int task, const char *name)
{
    struct product *product = g_hash_table_lookup(builder->products, name);
    const double *bytes = g_hash_table_lookup(builder->instance.file_bytes, name);

    if (!product || product->last_reader == task)
        return;
    product->last_reader = task;
    for (unsigned i = 0; i < product->writers->len; i++) {
        int writer = g_array_index(product->writers, int, i);
        int64_t key = edge_key(builder, writer, task);
        bool is_implied = i == 0 && writer != task && !task_at(builder, task)->lists[WF_PARENTS];

        if (!is_implied && !g_hash_table_contains(builder->edges, &key))
            continue;
        task_graph_add_edge(builder->graph, writer, task, bytes ? *bytes : 0);
        builder->doubts->unsized_files += !bytes && !product->is_doubted;
        product->is_doubted = !bytes;
    }
}

static int add_edges(struct builder *builder, struct xp_error *err)
{
    for (int task = 0; task < task_graph_size(builder->graph); task++) {
        if (add_listed_edges(builder, task, WF_PARENTS, err) < 0 ||
            add_listed_edges(builder, task, WF_CHILDREN, err) < 0)
            return -1;
        note_outputs(builder, task);
    }
    for (int task = 0; task < task_graph_size(builder->graph); task++) {
        for (const char **name = task_at(builder, task)->lists[WF_INPUTS]; name && *name; name++)
            pass_input(builder, task, *name);
    }
    return 0;
}

/* The whole */

static int build(struct builder *builder, struct xp_error *err)
{
    if (builder->instance.tasks->len == 0)
        return xp_fail(err, "the instance's \"workflow\" has no tasks");
    if (number_tasks(builder, err) < 0 || take_executions(builder, err) < 0)
        return -1;
    add_machines(builder->graph, builder->instance.machines);
    add_tasks(builder);
    return add_edges(builder, err) < 0 ? -1 : task_graph_seal(builder->graph, err);
}

struct task_graph *wfformat_read(const char *json, size_t length, struct wfformat_doubts *doubts,
                                 struct xp_error *err)
{
    struct builder builder = {
        .graph = task_graph_new(),
        .doubts = doubts,
        .numbers = g_hash_table_new(xp_hash_text, g_str_equal),
        .other_numbers = g_hash_table_new(xp_hash_text, g_str_equal),
        .products = g_hash_table_new_full(xp_hash_text, g_str_equal, NULL, free_product),
        .edges = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };

    *doubts = (struct wfformat_doubts){ 0 };
    if (wf_instance_read(&builder.instance, json, length, err) < 0 || build(&builder, err) < 0)
        g_clear_pointer(&builder.graph, task_graph_free);
    if (!builder.graph && err)
        xp_one_line(err->text); /* it quotes the file */
    g_hash_table_unref(builder.numbers);
    g_hash_table_unref(builder.other_numbers);
    g_hash_table_unref(builder.products);
    g_hash_table_unref(builder.edges);
    wf_instance_clear(&builder.instance);
    return builder.graph;
}

enum verdict { UNDECIDED, GRAPH, INSTANCE };

/* Stops at the first key that tells. */
static int look_at_key(void *data, const char *key, struct json_cursor *cursor,
                       struct xp_error *err)
{
    enum verdict *verdict = data;

    if (g_ascii_strcasecmp(key, "workflow") == 0 || g_ascii_strcasecmp(key, "schemaVersion") == 0)
        *verdict = INSTANCE;
    if (g_ascii_strcasecmp(key, "tasks") == 0 || g_ascii_strcasecmp(key, "edges") == 0)
        *verdict = GRAPH;
    return *verdict == UNDECIDED ? json_cursor_skip(cursor, err) : -1;
}

bool wfformat_is_instance(const char *json, size_t length)
{
    enum verdict verdict = UNDECIDED;

    return json_cursor_read_document(json, length, look_at_key, &verdict, NULL) < 0 &&
           verdict != GRAPH;
}
