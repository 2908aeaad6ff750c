/* path_clustering.c - PCH, the Path Clustering Heuristic of Bittencourt and Madeira. */
#include <math.h>

#include "plan/algorithms.h"
#include "plan/task_order.h"

/* What the planned inputs of a task allow, over the mean link. It takes in each input in O(1), so
 * that a join of many paths is not summed up again for each. */
struct inflow {
    double anywhere; /* when they can all be on any machine */
    double at_home;  /* when they can all be on `home` */
    int home;        /* where the last to arrive comes from */
    int awaited;     /* the inputs that are neither planned nor on the path */
};

struct clustering {
    struct placer *placer;
    const struct cost_table *costs;
    struct task_key *keys;  /* by task, for its b-level plus its earliest start */
    struct inflow *inflows; /* by task */
    bool *is_planned;       /* by task */
    GArray *path;
    double *path_ends; /* by machine; INFINITY where it cannot run */
    double *next_ends;
};

static struct inflow with_input(struct inflow inflow, int machine, double finish, double way)
{
    double arrival = finish + way;

    if (machine == inflow.home) {
        inflow.at_home = MAX(inflow.at_home, finish);
    } else if (arrival > inflow.anywhere) {
        inflow.at_home = MAX(inflow.anywhere, finish);
        inflow.home = machine;
    } else {
        inflow.at_home = MAX(inflow.at_home, arrival);
    }
    inflow.anywhere = MAX(inflow.anywhere, arrival);
    return inflow;
}

static void count_as_planned(struct clustering *clustering, int task)
{
    struct task_edges outputs = clustering->costs->outputs[task];

    clustering->is_planned[task] = true;
    for (int i = 0; i < outputs.count; i++)
        clustering->inflows[outputs.at[i].task].awaited--;
}

static void pass_on_outputs(struct clustering *clustering, int task)
{
    struct task_edges outputs = clustering->costs->outputs[task];
    struct placement at = clustering->placer->tasks[task];

    for (int i = 0; i < outputs.count; i++) {
        struct inflow *inflow = &clustering->inflows[outputs.at[i].task];

        *inflow = with_input(*inflow, at.machine, at.finish,
                             cost_table_mean_edge_time(clustering->costs, task, outputs.at[i]));
    }
}

/* Following a path */

/* Fails if no machine could then run the whole path. */
static bool extend_path(struct clustering *clustering, int task)
{
    const struct lane_need *needs = placer_needs(clustering->placer, task);
    double *ends = clustering->next_ends;
    bool is_possible = false;

    for (int machine = 0; machine < clustering->costs->machine_count; machine++) {
        double ready = MAX(needs[machine].ready, clustering->path_ends[machine]);

        ends[machine] =
            timeline_earliest(clustering->placer->timeline, machine, ready, needs[machine].length) +
            needs[machine].length;
        is_possible |= ends[machine] < INFINITY;
    }
    if (!is_possible)
        return false;
    clustering->next_ends = clustering->path_ends;
    clustering->path_ends = ends;
    g_array_append_val(clustering->path, task);
    count_as_planned(clustering, task);
    return true;
}

static const struct task_edge *chief_output(const struct clustering *clustering, int task)
{
    struct task_edges outputs = clustering->costs->outputs[task];
    const struct task_edge *chief = NULL;

    for (const struct task_edge *edge = outputs.at; edge < outputs.at + outputs.count; edge++) {
        if (!clustering->is_planned[edge->task] &&
            (!chief ||
             task_key_is_less(clustering->keys[edge->task], clustering->keys[chief->task])))
            chief = edge;
    }
    return chief;
}

/* Returns the edge to the path's successor, or NULL if it has none that needs a machine. */
static const struct task_edge *follow_path(struct clustering *clustering, int task)
{
    const struct task_edge *edge;

    g_array_set_size(clustering->path, 0);
    for (int machine = 0; machine < clustering->costs->machine_count; machine++)
        clustering->path_ends[machine] = 0;
    extend_path(clustering, task);
    for (; (edge = chief_output(clustering, task)); task = edge->task) {
        if (!cost_table_is_open(clustering->costs, edge->task))
            return NULL;
        if (clustering->inflows[edge->task].awaited > 0 || !extend_path(clustering, edge->task))
            break;
    }
    return edge;
}

/* Placing it */

static double successor_start(const struct clustering *clustering, const struct task_edge *edge,
                              int machine)
{
    const struct cost_table *costs = clustering->costs;
    struct inflow inflow =
        with_input(clustering->inflows[edge->task], machine, clustering->path_ends[machine],
                   plan_link_time(costs->links.mean, edge->bytes));

    if (inflow.home == NO_MACHINE || isinf(cost_table_time(costs, edge->task, inflow.home)))
        return inflow.anywhere;
    return inflow.at_home;
}

/* If the successor does not care, or there is none, the path goes where it ends first. */
static int choose_machine(const struct clustering *clustering, const struct task_edge *edge)
{
    const double *ends = clustering->path_ends;
    double soonest = INFINITY;
    int best = 0;

    for (int machine = 0; machine < clustering->costs->machine_count; machine++) {
        double start = edge ? successor_start(clustering, edge, machine) : ends[machine];

        if (start < soonest || (start == soonest && ends[machine] < ends[best])) {
            soonest = start;
            best = machine;
        }
    }
    return best;
}

static void plan_path_from(struct clustering *clustering, int first)
{
    int machine = choose_machine(clustering, follow_path(clustering, first));

    for (unsigned i = 0; i < clustering->path->len; i++) {
        int task = g_array_index(clustering->path, int, i);

        placer_put(clustering->placer, task, machine);
        pass_on_outputs(clustering, task);
    }
}

void plan_by_pch(struct placer *placer)
{
    const struct cost_table *costs = placer->costs;
    g_autofree int *order = task_order_by_priority(costs, PRIORITY_B_LEVEL);
    struct clustering clustering = {
        .placer = placer,
        .costs = costs,
        .keys = task_priority_keys(costs, PRIORITY_LEVEL_SUM),
        .inflows = g_new(struct inflow, costs->size),
        .is_planned = g_new0(bool, costs->size),
        .path = g_array_new(FALSE, FALSE, sizeof(int)),
        .path_ends = g_new0(double, costs->machine_count),
        .next_ends = g_new0(double, costs->machine_count),
    };

    placer_begin(placer, IDLE_TIME_KEPT);
    for (int task = 0; task < costs->size; task++)
        clustering.inflows[task] = (struct inflow){ 0, 0, NO_MACHINE, costs->inputs[task].count };
    for (int place = 0; place < costs->size; place++) {
        int task = order[place];

        if (placer_put_fixed(placer, task)) {
            count_as_planned(&clustering, task);
            pass_on_outputs(&clustering, task);
        } else if (!clustering.is_planned[task]) {
            plan_path_from(&clustering, task);
        }
    }
    g_free(clustering.keys);
    g_free(clustering.inflows);
    g_free(clustering.is_planned);
    g_array_unref(clustering.path);
    g_free(clustering.path_ends);
    g_free(clustering.next_ends);
}
