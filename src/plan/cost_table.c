#include "plan/cost_table.h"

#include <math.h>

#include "base/hash.h"
#include "base/text.h"

enum { MOST_KEPT_TIMES = 4 * 1024 * 1024 };

/* Names */

static int find_machine(GHashTable *numbers, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);

    return GPOINTER_TO_INT(g_hash_table_lookup(numbers, key)) - 1;
}

/* Returns the first machine of each name in lower case, numbered from 1. */
static GHashTable *chain_namesakes(struct cost_table *costs)
{
    GHashTable *numbers = g_hash_table_new_full(xp_hash_text, g_str_equal, g_free, NULL);

    costs->namesakes = g_new(int, costs->machine_count);
    for (int machine = costs->machine_count - 1; machine >= 0; machine--) {
        const char *name = costs->problem->machines[machine].name;

        costs->namesakes[machine] = name ? find_machine(numbers, name) : -1;
        if (name)
            g_hash_table_insert(numbers, g_ascii_strdown(name, -1), GINT_TO_POINTER(machine + 1));
    }
    return numbers;
}

/* A graph keeps each name once, so most are known by their address. */
static void match_times_to_machines(struct cost_table *costs)
{
    const GArray *times = costs->problem->graph->times;
    g_autoptr(GHashTable) numbers = chain_namesakes(costs);
    g_autoptr(GHashTable) by_address = g_hash_table_new(NULL, NULL);

    costs->machines_of_times = g_new(int, times->len);
    for (unsigned i = 0; i < times->len; i++) {
        const char *name = g_array_index(times, struct machine_time, i).machine;
        void *number;

        if (!g_hash_table_lookup_extended(by_address, name, NULL, &number)) {
            number = GINT_TO_POINTER(find_machine(numbers, name) + 1);
            g_hash_table_insert(by_address, (char *)name, number);
        }
        costs->machines_of_times[i] = GPOINTER_TO_INT(number) - 1;
    }
}

/* Times */

/* Returns whether it lists any of the machines. */
static bool fill_listed_times(const struct cost_table *costs, const struct task *task, double *row)
{
    const GArray *times = costs->problem->graph->times;
    bool lists_any = false;

    for (int machine = 0; machine < costs->machine_count; machine++)
        row[machine] = INFINITY;
    for (int i = task->first_time; i < task->first_time + task->time_count; i++) {
        for (int machine = costs->machines_of_times[i]; machine >= 0;
             machine = costs->namesakes[machine]) {
            row[machine] = g_array_index(times, struct machine_time, i).seconds;
            lists_any = true;
        }
    }
    return lists_any;
}

static void add_staging(const struct cost_table *costs, int task, double *row)
{
    struct task_edges outputs = task_graph_successors(costs->problem->graph, task);
    double outside = task_graph_task(costs->problem->graph, task)->outside_bytes;
    double largest = 0;

    for (int i = 0; i < outputs.count; i++)
        largest = MAX(largest, outputs.at[i].bytes);
    for (int machine = 0; machine < costs->machine_count; machine++) {
        double bandwidth = costs->problem->machines[machine].inbound.bandwidth;

        if (bandwidth > 0)
            row[machine] += (outside + largest) / bandwidth;
    }
}

static double *row_of(const struct cost_table *costs, int task)
{
    return costs->rows + (costs->keeps_rows ? (size_t)task * costs->machine_count : 0);
}

static const double *fill_row(const struct cost_table *costs, int task)
{
    const struct plan_problem *problem = costs->problem;
    const struct task *given = task_graph_task(problem->graph, task);
    double *row = row_of(costs, task);

    if (given->time_count == 0 ||
        (!fill_listed_times(costs, given, row) && problem->falls_back_on_mean)) {
        for (int machine = 0; machine < costs->machine_count; machine++)
            row[machine] = given->cost / problem->machines[machine].speed;
    }
    for (int machine = 0; problem->may_run && machine < costs->machine_count; machine++) {
        if (!problem->may_run(task, machine, problem->context))
            row[machine] = INFINITY;
    }
    if (problem->stages_files)
        add_staging(costs, task, row);
    *costs->task_in_row = task;
    return row;
}

const double *cost_table_times(const struct cost_table *costs, int task)
{
    return costs->keeps_rows || *costs->task_in_row == task ? row_of(costs, task)
                                                            : fill_row(costs, task);
}

/* Returns whether it can run anywhere. */
static bool sum_up_open_task(struct cost_table *costs, int task)
{
    const double *row = fill_row(costs, task);
    double sum = 0, shortest = INFINITY;
    int count = 0;

    for (int machine = 0; machine < costs->machine_count; machine++) {
        if (row[machine] < INFINITY) {
            sum += row[machine];
            shortest = MIN(shortest, row[machine]);
            count++;
        }
    }
    costs->mean_times[task] = sum / MAX(count, 1);
    costs->shortest_times[task] = shortest;
    costs->shortest_time = MIN(costs->shortest_time, shortest);
    return count > 0;
}

static int sum_up_tasks(struct cost_table *costs, struct xp_error *err)
{
    for (int task = 0; task < costs->size; task++) {
        const struct placement *settled = costs->settled[task];

        if (settled) {
            costs->mean_times[task] = settled->finish - settled->start;
            costs->shortest_times[task] = costs->mean_times[task];
        } else if (!costs->is_milestone[task] && !sum_up_open_task(costs, task)) {
            return xp_fail(err, "task \"%s\" can run on no machine",
                           task_graph_task(costs->problem->graph, task)->name);
        }
    }
    return 0;
}

/* The whole */

static void describe_tasks(struct cost_table *costs)
{
    const struct plan_problem *problem = costs->problem;

    for (int task = 0; task < costs->size; task++) {
        costs->inputs[task] = task_graph_predecessors(problem->graph, task);
        costs->outputs[task] = task_graph_successors(problem->graph, task);
        costs->is_milestone[task] = task_graph_task(problem->graph, task)->is_milestone;
    }
    for (int i = 0; i < problem->settled_count; i++)
        costs->settled[problem->settled[i].task] = &problem->settled[i].at;
}

struct cost_table *cost_table_new(const struct plan_problem *problem, struct xp_error *err)
{
    int size = task_graph_size(problem->graph);
    size_t time_count = (size_t)size * problem->machine_count;
    bool keeps_rows = time_count <= MOST_KEPT_TIMES;
    struct cost_table *costs = g_new(struct cost_table, 1);

    *costs = (struct cost_table){
        .problem = problem,
        .size = size,
        .machine_count = problem->machine_count,
        .sorted = problem->graph->sorted,
        .inputs = g_new(struct task_edges, size),
        .outputs = g_new(struct task_edges, size),
        .is_milestone = g_new(bool, size),
        .settled = g_new0(const struct placement *, size),
        .mean_times = g_new0(double, size),
        .shortest_times = g_new0(double, size),
        .shortest_time = INFINITY,
        .links = link_table_of(problem),
        .keeps_rows = keeps_rows,
        .rows = g_new(double, 1 + (keeps_rows ? time_count : (size_t)problem->machine_count)),
        .task_in_row = g_new0(int, 1),
    };
    describe_tasks(costs);
    match_times_to_machines(costs);
    if (sum_up_tasks(costs, err) == 0)
        return costs;
    if (err)
        xp_one_line(err->text);
    cost_table_free(costs);
    return NULL;
}

void cost_table_free(struct cost_table *costs)
{
    if (!costs)
        return;
    g_free(costs->inputs);
    g_free(costs->outputs);
    g_free(costs->is_milestone);
    g_free(costs->settled);
    g_free(costs->mean_times);
    g_free(costs->shortest_times);
    link_table_clear(&costs->links);
    g_free(costs->rows);
    g_free(costs->task_in_row);
    g_free(costs->machines_of_times);
    g_free(costs->namesakes);
    g_free(costs);
}
