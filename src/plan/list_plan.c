#include "plan/list_plan.h"

#include <math.h>
#include <stdbool.h>

struct machine {
    double speed;
    int site;     /* its index among the planner's */
    int namesake; /* the next machine of the same name, or -1 */
    int lanes;
    double *lane_ends;  /* a heap, with the earliest first */
    int last_place;     /* of its latest task; negative before the first */
    double task_length; /* of the task in hand; INFINITY if it cannot run here */
};

struct planner {
    const struct task_graph *graph;
    const struct plan_machine *given;
    struct machine *machines;
    int machine_count;
    GHashTable *machine_numbers; /* from 1, by the address of a name in the graph's times */
    int site_count;
    const struct graph_link **links; /* a row for each site */
    struct list_plan *plan;
};

/* Machines */

static bool same_name(const char *name, const char *other)
{
    return g_ascii_strcasecmp(name ? name : "", other ? other : "") == 0;
}

/* The first one from `from` on, or -1. */
static int find_machine(const struct planner *planner, const char *name, int from)
{
    for (int i = from; i < planner->machine_count; i++) {
        if (same_name(planner->given[i].name, name))
            return i;
    }
    return -1;
}

static void describe_machines(struct planner *planner)
{
    for (int i = 0; i < planner->machine_count; i++) {
        const struct plan_machine *given = &planner->given[i];
        const struct graph_machine *listed = task_graph_machine(planner->graph, given->name);

        planner->machines[i] = (struct machine){
            .speed = listed ? listed->speed : given->speed,
            .namesake = find_machine(planner, given->name, i + 1),
            .lanes = given->lanes,
            .lane_ends = g_new0(double, given->lanes),
            .last_place = i - planner->machine_count,
        };
    }
}

static void describe_sites(struct planner *planner)
{
    const char **names = g_new0(const char *, planner->machine_count);
    int count = 0;

    for (int i = 0; i < planner->machine_count; i++) {
        int site = 0;

        while (site < count && !same_name(names[site], planner->given[i].site))
            site++;
        if (site == count)
            names[count++] = planner->given[i].site;
        planner->machines[i].site = site;
    }
    planner->site_count = count;
    planner->links = g_new(const struct graph_link *, count *count);
    for (int i = 0; i < count * count; i++)
        planner->links[i] = task_graph_link(planner->graph, names[i / count], names[i % count]);
    g_free(names);
}

static const struct graph_link *link_between(const struct planner *planner, int from, int to)
{
    return planner
        ->links[planner->machines[from].site * planner->site_count + planner->machines[to].site];
}

static void occupy_earliest_lane(struct machine *machine, double until)
{
    double *heap = machine->lane_ends;
    int at = 0;

    for (int child = 1; child < machine->lanes; child = 2 * at + 1) {
        if (child + 1 < machine->lanes && heap[child + 1] < heap[child])
            child++;
        if (heap[child] >= until)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = until;
}

/* Costs */

static int machine_of_time(struct planner *planner, const struct machine_time *time)
{
    void *number;

    if (!g_hash_table_lookup_extended(planner->machine_numbers, time->machine, NULL, &number)) {
        number = GINT_TO_POINTER(find_machine(planner, time->machine, 0) + 1);
        g_hash_table_insert(planner->machine_numbers, (char *)time->machine, number);
    }
    return GPOINTER_TO_INT(number) - 1;
}

/* Sets each machine's `task_length`. */
static void take_in_hand(struct planner *planner, int index)
{
    const struct task *task = task_graph_task(planner->graph, index);
    struct machine *machines = planner->machines;
    bool has_own_time = false;

    for (int i = 0; i < planner->machine_count; i++)
        machines[i].task_length = INFINITY;
    for (int at = task->first_time; at < task->first_time + task->time_count; at++) {
        const struct machine_time *time =
            &g_array_index(planner->graph->times, struct machine_time, at);

        for (int i = machine_of_time(planner, time); i >= 0; i = machines[i].namesake) {
            machines[i].task_length = time->seconds;
            has_own_time = true;
        }
    }
    for (int i = 0; i < planner->machine_count && !has_own_time; i++)
        machines[i].task_length = task->cost / machines[i].speed;
}

static double mean_length(struct planner *planner, int task)
{
    double sum = 0;
    int count = 0;

    take_in_hand(planner, task);
    for (int i = 0; i < planner->machine_count; i++) {
        if (!isinf(planner->machines[i].task_length)) {
            sum += planner->machines[i].task_length;
            count++;
        }
    }
    return sum / MAX(count, 1);
}

static double transfer_time(const struct graph_link *link, double bytes)
{
    return link->latency + bytes / link->bandwidth;
}

/* Takes the mean time of the links between any two machines; with one machine, no time. */
static struct graph_link mean_link(const struct planner *planner)
{
    int count = planner->machine_count;
    double pairs = (double)count * (count - 1) / 2, latency = 0, seconds_a_byte = 0;

    for (int from = 0; from < count; from++) {
        for (int to = 0; to < from; to++) {
            latency += link_between(planner, from, to)->latency / pairs;
            seconds_a_byte += 1 / link_between(planner, from, to)->bandwidth / pairs;
        }
    }
    return (struct graph_link){ .latency = latency,
                                .bandwidth = count > 1 ? 1 / seconds_a_byte : INFINITY };
}

/* The order */

static int compare_levels(const void *one, const void *other, void *levels)
{
    double a = ((double *)levels)[*(const int *)one], b = ((double *)levels)[*(const int *)other];

    return (a < b) - (a > b);
}

/* No task's level is below a successor's, and the sort is stable, so the order stays topological.
 */
static void order_by_b_level(struct planner *planner)
{
    const struct task_graph *graph = planner->graph;
    int size = task_graph_size(graph);
    g_autofree double *levels = g_new0(double, size);
    struct graph_link link = mean_link(planner);

    for (int place = size - 1; place >= 0; place--) {
        int task = graph->sorted[place];
        struct task_edges edges = task_graph_successors(graph, task);
        double rest = 0;

        for (int i = 0; i < edges.count; i++)
            rest = fmax(rest, transfer_time(&link, edges.at[i].bytes) + levels[edges.at[i].task]);
        levels[task] = mean_length(planner, task) + rest;
        planner->plan->order[place] = task;
    }
    g_qsort_with_data(planner->plan->order, size, sizeof(int), compare_levels, levels);
}

/* The placement */

static double earliest_start(const struct planner *planner, struct task_edges inputs, int machine)
{
    double start = planner->machines[machine].lane_ends[0];

    for (int i = 0; i < inputs.count; i++) {
        const struct planned_task *sender = &planner->plan->tasks[inputs.at[i].task];
        double arrival = sender->finish;

        if (sender->machine != machine)
            arrival +=
                transfer_time(link_between(planner, sender->machine, machine), inputs.at[i].bytes);
        start = MAX(start, arrival);
    }
    return start;
}

static void place_task(struct planner *planner, int place)
{
    int task = planner->plan->order[place];
    struct task_edges inputs = task_graph_predecessors(planner->graph, task);
    struct machine *machines = planner->machines;
    struct planned_task best = { .finish = INFINITY };

    take_in_hand(planner, task);
    for (int i = 0; i < planner->machine_count; i++) {
        double start = earliest_start(planner, inputs, i);
        double finish = start + machines[i].task_length;

        if (finish < best.finish ||
            (finish == best.finish && machines[i].last_place < machines[best.machine].last_place))
            best = (struct planned_task){ .machine = i, .start = start, .finish = finish };
    }
    best.place = place;
    best.cost = task_graph_task(planner->graph, task)->cost;
    machines[best.machine].last_place = place;
    occupy_earliest_lane(&machines[best.machine], best.finish);
    planner->plan->tasks[task] = best;
    planner->plan->makespan = MAX(planner->plan->makespan, best.finish);
}

struct list_plan *list_plan_new(const struct task_graph *graph, const struct plan_machine *machines,
                                int machine_count)
{
    int size = task_graph_size(graph);
    struct planner planner = {
        .graph = graph,
        .given = machines,
        .machines = g_new0(struct machine, machine_count),
        .machine_count = machine_count,
        .machine_numbers = g_hash_table_new(NULL, NULL),
        .plan = g_new0(struct list_plan, 1),
    };

    g_assert(machine_count > 0);
    planner.plan->tasks = g_new0(struct planned_task, size);
    planner.plan->order = g_new0(int, size);
    describe_machines(&planner);
    describe_sites(&planner);
    order_by_b_level(&planner);
    for (int place = 0; place < size; place++)
        place_task(&planner, place);

    for (int i = 0; i < machine_count; i++)
        g_free(planner.machines[i].lane_ends);
    g_free(planner.machines);
    g_free(planner.links);
    g_hash_table_unref(planner.machine_numbers);
    return planner.plan;
}

void list_plan_free(struct list_plan *plan)
{
    if (!plan)
        return;
    g_free(plan->tasks);
    g_free(plan->order);
    g_free(plan);
}
