#include "tools/plan_schedule.h"

#include <math.h>

const struct scheduled_task *schedule_task(const struct schedule *schedule, int task)
{
    return &g_array_index(schedule->tasks, struct scheduled_task, task);
}

struct phrase schedule_algorithm(const struct schedule *schedule)
{
    struct plan_options options = schedule->request.options;
    struct phrase name;

    g_strlcpy(name.text, plan_algorithm_names[options.algorithm], sizeof name.text);
    if (options.algorithm == PLAN_LIST)
        snprintf(name.text, sizeof name.text, "list:%s", plan_priority_names[options.priority]);
    return name;
}

/* Planning one graph */

struct taking {
    const struct plan_problem *problem;
    int *own_numbers; /* of the batch's machines */
    GArray *taken;
};

/* A graph of smaller jobs has more lanes on a machine, so that one task may take several of them.
 */
static void take(struct taking *taking, struct placement place, int its_lanes)
{
    if ((place.machine = taking->own_numbers[place.machine]) == NO_MACHINE)
        return;
    do
        g_array_append_val(taking->taken, place);
    while ((place.lane += its_lanes) < taking->problem->machines[place.machine].lanes);
}

static struct placement in_batch(const struct batch_graph *graph, struct placement place)
{
    place.machine = graph->machine_numbers[place.machine];
    return place;
}

static void take_places(struct taking *taking, const struct batch_graph *earlier,
                        const struct placement *places)
{
    for (int task = 0; task < task_graph_size(earlier->problem.graph); task++) {
        if (places[task].machine != NO_MACHINE)
            take(taking, in_batch(earlier, places[task]),
                 earlier->problem.machines[places[task].machine].lanes);
    }
}

/* What the graphs before this one hold of its machines, by its numbers for them. */
static GArray *find_taken(const struct schedule *schedule, int place)
{
    const struct plan_batch *batch = schedule->batch;
    const struct batch_graph *graph = &batch->graphs[place];
    int *own_numbers = g_new(int, batch->machines->len);
    struct taking taking = { &graph->problem, own_numbers,
                             g_array_new(FALSE, FALSE, sizeof(struct placement)) };

    for (unsigned i = 0; i < batch->machines->len; i++)
        own_numbers[i] = NO_MACHINE;
    for (int i = 0; i < graph->problem.machine_count; i++)
        own_numbers[graph->machine_numbers[i]] = i;
    for (int i = 0; i < place; i++) {
        take_places(&taking, &batch->graphs[i], schedule->graphs[i].plan->tasks);
        if (schedule->graphs[i].backups)
            take_places(&taking, &batch->graphs[i], schedule->graphs[i].backups->backups);
    }
    g_free(own_numbers);
    return taking.taken;
}

static void add_task(struct schedule *schedule, int place, int index)
{
    const struct batch_graph *graph = &schedule->batch->graphs[place];
    struct scheduled_graph *planned = &schedule->graphs[place];
    struct scheduled_task task = {
        .task = task_graph_task(graph->problem.graph, index),
        .graph = place,
        .index = index,
        .at = in_batch(graph, planned->plan->tasks[index]),
    };

    if (planned->backups) {
        task.backup = in_batch(graph, planned->backups->backups[index]);
        task.is_strong = planned->backups->is_strong[index];
    }
    task.is_late = plan_is_after(MAX(task.at.finish, task.backup.finish), task.task->deadline);
    planned->summary.tasks++;
    planned->summary.late_tasks += task.is_late;
    g_array_append_val(schedule->tasks, task);
}

/* The plan does not know which machines such a node uses, nor so what the loss of one costs it. */
static int check_nodes_for_backups(const struct batch_graph *graph, struct xp_error *err)
{
    int unsteered = graph->forecast ? graph->forecast->unsteered : NO_MACHINE;

    for (int node = 0; unsteered != NO_MACHINE && node < task_graph_size(graph->problem.graph);
         node++) {
        const struct task *task = task_graph_task(graph->problem.graph, node);

        if (!task->is_milestone && !isinf(plan_task_time(&graph->problem, node, unsteered)))
            return xp_fail(err,
                           "node \"%s\" can have no backup, since it is not one job in one slot; "
                           "plan without -backups or, if it is a sub-DAG, make it a SPLICE",
                           task->name);
    }
    return 0;
}

static int plan_with_backups(struct scheduled_graph *planned, const struct plan_problem *problem,
                             struct plan_options options, struct xp_error *err)
{
    if (!(planned->backups = backup_plan_new(problem, options, err)))
        return -1;
    planned->plan = planned->backups->primaries;
    planned->summary.worst_case = planned->backups->worst_case;
    planned->summary.reliability_cost = planned->backups->reliability_cost;
    planned->summary.messages = (int)planned->backups->messages->len;
    backup_plan_check_deadlines(problem, planned->backups, &planned->lateness);
    return 0;
}

static int plan_plainly(struct scheduled_graph *planned, const struct plan_problem *problem,
                        struct plan_options options, struct xp_error *err)
{
    if (!(planned->plan = task_plan_new(problem, options, err)))
        return -1;
    plan_check_deadlines(problem, planned->plan, &planned->lateness);
    return 0;
}

static int plan_graph(struct schedule *schedule, int place, struct xp_error *err)
{
    const struct batch_graph *graph = &schedule->batch->graphs[place];
    struct scheduled_graph *planned = &schedule->graphs[place];
    struct schedule_request request = schedule->request;
    g_autoptr(GArray) taken = find_taken(schedule, place);
    struct plan_problem problem = graph->problem;

    if (request.has_backups && check_nodes_for_backups(graph, err) < 0)
        return -1;
    problem.taken = (const struct placement *)taken->data;
    problem.taken_count = (int)taken->len;
    problem.margin = request.margin;
    problem.stages_files &= !request.has_backups; /* whose data must be sent ahead */
    if ((request.has_backups ? plan_with_backups(planned, &problem, request.options, err)
                             : plan_plainly(planned, &problem, request.options, err)) < 0)
        return -1;
    planned->summary.makespan = planned->plan->makespan;
    planned->summary.measures = plan_measure(&problem, planned->plan);
    for (int task = 0; task < planned->plan->size; task++) {
        if (planned->plan->tasks[task].machine != NO_MACHINE)
            add_task(schedule, place, task);
    }
    return 0;
}

/* Several graphs as one */

static double least_time_on_one_machine(const struct plan_batch *batch)
{
    double *sums = g_new0(double, batch->machines->len);
    int *users = g_new0(int, batch->machines->len);
    double least = INFINITY;

    for (const struct batch_graph *graph = batch->graphs; graph < batch->graphs + batch->size;
         graph++) {
        g_autofree double *times = plan_serial_times(&graph->problem);

        for (int i = 0; i < graph->problem.machine_count; i++) {
            int machine = graph->machine_numbers[i];

            sums[machine] += times[i];
            if (++users[machine] == batch->size)
                least = MIN(least, sums[machine]);
        }
    }
    g_free(sums);
    g_free(users);
    return least;
}

/* If no machine may run all graphs, each counts with its own least time. */
static struct plan_measures measure_together(const struct schedule *schedule)
{
    double makespan = schedule->summary.makespan;
    double serial = least_time_on_one_machine(schedule->batch);
    double longest_path = 0, serial_apart = 0;

    if (makespan == 0)
        return schedule->graphs[0].summary.measures;
    for (int i = 0; i < schedule->batch->size; i++) {
        const struct schedule_summary *part = &schedule->graphs[i].summary;

        if (part->makespan > 0) {
            longest_path = MAX(longest_path, part->makespan / part->measures.slr);
            serial_apart += part->makespan * part->measures.speedup;
        }
    }
    return (struct plan_measures){
        .slr = longest_path > 0 ? makespan / longest_path : INFINITY,
        .speedup = (isinf(serial) ? serial_apart : serial) / makespan,
    };
}

static void sum_up(struct schedule *schedule)
{
    struct schedule_summary *all = &schedule->summary;

    for (int i = 0; i < schedule->batch->size; i++) {
        const struct schedule_summary *part = &schedule->graphs[i].summary;

        all->tasks += part->tasks;
        all->late_tasks += part->late_tasks;
        all->makespan = MAX(all->makespan, part->makespan);
        all->worst_case = MAX(all->worst_case, part->worst_case);
        all->reliability_cost += part->reliability_cost;
        all->messages += part->messages;
    }
    all->measures = schedule->batch->size > 1 ? measure_together(schedule)
                                              : schedule->graphs[0].summary.measures;
}

struct schedule *schedule_new(const struct plan_batch *batch, struct schedule_request request,
                              struct xp_error *err)
{
    struct schedule *schedule = g_new(struct schedule, 1);

    *schedule = (struct schedule){
        .batch = batch,
        .request = request,
        .graphs = g_new0(struct scheduled_graph, batch->size),
        .tasks = g_array_new(FALSE, FALSE, sizeof(struct scheduled_task)),
    };
    for (int i = 0; i < batch->size; i++) {
        if (plan_graph(schedule, i, err) < 0) {
            xp_wrap(err, "%s", batch->graphs[i].name);
            schedule_free(schedule);
            return NULL;
        }
    }
    sum_up(schedule);
    return schedule;
}

void schedule_free(struct schedule *schedule)
{
    if (!schedule)
        return;
    for (int i = 0; i < schedule->batch->size; i++) {
        if (schedule->graphs[i].backups)
            backup_plan_free(schedule->graphs[i].backups);
        else
            task_plan_free(schedule->graphs[i].plan);
    }
    g_free(schedule->graphs);
    g_array_unref(schedule->tasks);
    g_free(schedule);
}
