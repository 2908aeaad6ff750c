/* window_pass.c - slides a window along a plan. After each annealing, the window's first tasks are
 * fixed, and later ones come in. Until the pass is over, the forward placer only holds the fixed
 * tasks' places, and the mirror only those of the tasks that have yet to come in. */
#include <math.h>

#include "plan/algorithms.h"
#include "plan/search.h"
#include "plan/window.h"

enum { STRIDE = WINDOW_TASKS / 2, OUTSIDE = -1 };

struct window_pass {
    const struct cost_table *costs;
    struct placer *forward;
    struct placer *backward;
    struct guide *guide;
    struct timeline *fences;
    int lane_count;

    /* By lane number */
    int *machines;
    double *lane_ends;
    int *lanes_in_window; /* or NO_LANE */

    int *spare_lanes;     /* by machine: the freest that the window lacks, or OUTSIDE */
    int *tasks_in_window; /* by task: its index there, or OUTSIDE */

    /* By index in the window */
    int tasks[WINDOW_TASKS];
    int lanes[WINDOW_TASKS]; /* OUTSIDE for a milestone */
    struct window window;
};

/* Setting up */

static struct placement on_lane_as_machine(const struct window_pass *pass, struct placement at)
{
    if (at.machine != NO_MACHINE)
        at.machine = pass->guide->first_lanes[at.machine] +
                     at.lane % pass->costs->problem->machines[at.machine].lanes;
    return at;
}

/* What is settled or taken, with each lane as a machine of its own. */
static struct timeline *fences_of(const struct window_pass *pass)
{
    struct plan_problem problem = *pass->costs->problem;
    struct plan_machine *machines = g_new(struct plan_machine, pass->lane_count);
    struct settled_task *settled = g_new0(struct settled_task, problem.settled_count);
    struct placement *taken = g_new(struct placement, problem.taken_count);
    struct timeline *fences;

    for (int lane = 0; lane < pass->lane_count; lane++)
        machines[lane] = (struct plan_machine){ .lanes = 1 };
    for (int i = 0; i < problem.settled_count; i++)
        settled[i].at = on_lane_as_machine(pass, problem.settled[i].at);
    for (int i = 0; i < problem.taken_count; i++)
        taken[i] = on_lane_as_machine(pass, problem.taken[i]);
    problem.machines = machines;
    problem.machine_count = pass->lane_count;
    problem.settled = settled;
    problem.taken = taken;
    fences = timeline_new(&problem, pass->costs->shortest_time);
    g_free(machines);
    g_free(settled);
    g_free(taken);
    return fences;
}

struct window_pass *window_pass_new(const struct search *search)
{
    const struct cost_table *costs = search->forward->costs;
    const int *first_lanes = search->guide->first_lanes;
    struct window_pass *pass = g_new0(struct window_pass, 1);

    pass->costs = costs;
    pass->forward = search->forward;
    pass->backward = search->mirror->placer;
    pass->guide = search->guide;
    pass->lane_count = first_lanes[costs->machine_count];
    pass->machines = g_new(int, pass->lane_count);
    pass->lane_ends = g_new(double, pass->lane_count);
    pass->lanes_in_window = g_new0(int, pass->lane_count);
    pass->spare_lanes = g_new(int, costs->machine_count);
    pass->tasks_in_window = g_new(int, costs->size);
    for (int machine = 0; machine < costs->machine_count; machine++) {
        for (int lane = first_lanes[machine]; lane < first_lanes[machine + 1]; lane++)
            pass->machines[lane] = machine;
    }
    for (int task = 0; task < costs->size; task++)
        pass->tasks_in_window[task] = OUTSIDE;
    pass->window.fences = pass->fences = fences_of(pass);
    pass->window.stages_files = costs->problem->stages_files;
    pass->window.lanes[NO_LANE] =
        (struct window_lane){ .machine = NO_MACHINE, .links = costs->links.links };
    return pass;
}

void window_pass_free(struct window_pass *pass)
{
    timeline_free(pass->fences);
    g_free(pass->machines);
    g_free(pass->lane_ends);
    g_free(pass->lanes_in_window);
    g_free(pass->spare_lanes);
    g_free(pass->tasks_in_window);
    g_free(pass);
}

/* The window's lanes */

/* Returns its index in the window. */
static int add_lane(struct window_pass *pass, int number)
{
    const struct link_table *links = &pass->costs->links;
    struct window *window = &pass->window;
    int machine = pass->machines[number];

    if (pass->lanes_in_window[number] == NO_LANE) {
        pass->lanes_in_window[number] = window->lane_count;
        window->lanes[window->lane_count++] = (struct window_lane){
            .number = number,
            .machine = machine,
            .links = link_table_row(links, machine),
            .inlet = links->inlets[machine],
            .end = pass->lane_ends[number],
            .queue = pass->guide->queues[number],
            .fenced_until = timeline_earliest(pass->fences, number, 0, INFINITY),
        };
    }
    return pass->lanes_in_window[number];
}

static void find_spare_lane(struct window_pass *pass, int machine)
{
    const struct guide *guide = pass->guide;
    double least = INFINITY;

    pass->spare_lanes[machine] = OUTSIDE;
    for (int lane = guide->first_lanes[machine]; lane < guide->first_lanes[machine + 1]; lane++) {
        double load = pass->lane_ends[lane] + guide->queues[lane];

        if (pass->lanes_in_window[lane] == NO_LANE && load < least) {
            least = load;
            pass->spare_lanes[machine] = lane;
        }
    }
}

static void add_best_spare_lane(struct window_pass *pass, int task)
{
    const struct lane_need *before = placer_needs(pass->forward, task);
    const struct lane_need *after = placer_needs(pass->backward, task);
    double shortest = INFINITY;
    int best = OUTSIDE;

    for (int machine = 0; machine < pass->costs->machine_count; machine++) {
        int lane = pass->spare_lanes[machine];
        double way;

        if (lane == OUTSIDE)
            continue;
        way = MAX(before[machine].ready, pass->lane_ends[lane]) + before[machine].length +
              MAX(after[machine].ready, pass->guide->queues[lane]);
        if (way < shortest) {
            shortest = way;
            best = lane;
        }
    }
    if (best != OUTSIDE) {
        add_lane(pass, best);
        find_spare_lane(pass, pass->machines[best]);
    }
}

/* Those of its tasks, and then all others; or if they are many, the best for each task. */
static void choose_lanes(struct window_pass *pass)
{
    struct window *window = &pass->window;

    for (int i = 1; i < window->lane_count; i++)
        pass->lanes_in_window[window->lanes[i].number] = NO_LANE;
    window->lane_count = 1;
    for (int i = 0; i < window->task_count; i++)
        window->arrangement.lanes[i] =
            pass->lanes[i] == OUTSIDE ? NO_LANE : add_lane(pass, pass->lanes[i]);
    if (pass->lane_count <= WINDOW_TASKS) {
        for (int lane = 0; lane < pass->lane_count; lane++)
            add_lane(pass, lane);
        return;
    }
    for (int machine = 0; machine < pass->costs->machine_count; machine++)
        find_spare_lane(pass, machine);
    for (int i = 0; i < window->task_count; i++) {
        if (pass->lanes[i] != OUTSIDE)
            add_best_spare_lane(pass, pass->tasks[i]);
    }
    if (window->lane_count == 1)
        add_lane(pass, 0); /* it has only milestones, but moves need a lane to try */
}

/* The window's tasks */

static void load_milestone_costs(struct window_pass *pass, int index)
{
    struct window_cost *costs = pass->window.tasks[index].costs;
    int task = pass->tasks[index];

    costs[NO_LANE] = (struct window_cost){ placer_last_input(pass->forward, task), 0,
                                           placer_last_input(pass->backward, task) };
    for (int lane = 1; lane < pass->window.lane_count; lane++)
        costs[lane] = (struct window_cost){ .length = INFINITY };
}

/* Where files are staged, the rest after a task has its receivers' fetches from where it is now. */
static void load_costs(struct window_pass *pass, int index)
{
    struct window *window = &pass->window;
    struct window_cost *costs = window->tasks[index].costs;
    int task = pass->tasks[index], home = pass->machines[pass->lanes[index]];
    const struct lane_need *before = placer_needs(pass->forward, task);
    const struct lane_need *after = placer_needs(pass->backward, task);
    const double *times = cost_table_times(pass->costs, task);

    costs[NO_LANE] = (struct window_cost){ .length = INFINITY };
    for (int lane = 1; lane < window->lane_count; lane++) {
        int machine = window->lanes[lane].machine;

        costs[lane] = (struct window_cost){ before[machine].ready, before[machine].length,
                                            after[machine].ready };
        if (window->stages_files && times[machine] < INFINITY)
            costs[lane].rest +=
                (after[machine].length - times[machine]) - (after[home].length - times[home]);
    }
}

/* Its senders have been loaded. */
static void load_edges(struct window_pass *pass, int index)
{
    const struct cost_table *costs = pass->costs;
    struct window_task *loaded = &pass->window.tasks[index];
    int task = pass->tasks[index];
    struct task_edges inputs = costs->inputs[task];

    loaded->senders = loaded->receivers = loaded->input_count = 0;
    for (const struct task_edge *edge = inputs.at; edge < inputs.at + inputs.count; edge++) {
        int sender = pass->tasks_in_window[edge->task];
        bool is_free = costs->is_milestone[task] || costs->is_milestone[edge->task] ||
                       (costs->problem->stages_files && edge->bytes == 0);

        if (sender != OUTSIDE) {
            loaded->inputs[loaded->input_count++] =
                (struct window_edge){ sender, !is_free, edge->bytes };
            loaded->senders |= 1U << sender;
            pass->window.tasks[sender].receivers |= 1U << index;
        }
    }
}

static void load(struct window_pass *pass)
{
    choose_lanes(pass);
    for (int i = 0; i < pass->window.task_count; i++) {
        pass->window.arrangement.order[i] = i;
        pass->tasks_in_window[pass->tasks[i]] = i;
        load_edges(pass, i);
        if (pass->lanes[i] == OUTSIDE)
            load_milestone_costs(pass, i);
        else
            load_costs(pass, i);
    }
}

/* Sliding */

static void let_in(struct window_pass *pass, int task)
{
    int index = pass->window.task_count++;

    pass->tasks[index] = task;
    pass->lanes[index] = OUTSIDE;
    if (!pass->costs->is_milestone[task]) {
        pass->lanes[index] = guide_lane_of(pass->guide, task);
        guide_pass(pass->guide, task);
    }
    pass->backward->tasks[task].finish = -INFINITY;
}

static void fix(struct window_pass *pass, int index)
{
    const struct window *window = &pass->window;
    const struct window_lane *lane = &window->lanes[window->arrangement.lanes[index]];
    struct placement at = { lane->machine, 0, window->times.starts[index],
                            window->times.finishes[index] };

    pass->forward->tasks[pass->tasks[index]] = at;
    if (at.machine != NO_MACHINE)
        pass->lane_ends[lane->number] = at.finish;
}

/* The others stay, in their new order. */
static void fix_first(struct window_pass *pass, int count)
{
    struct window *window = &pass->window;
    int tasks[WINDOW_TASKS], kept = 0;

    for (int place = 0; place < window->task_count; place++) {
        int index = window->arrangement.order[place], lane = window->arrangement.lanes[index];

        pass->tasks_in_window[pass->tasks[index]] = OUTSIDE;
        if (place < count) {
            fix(pass, index);
        } else {
            pass->lanes[kept] = lane == NO_LANE ? OUTSIDE : window->lanes[lane].number;
            tasks[kept++] = pass->tasks[index];
        }
    }
    for (int i = 0; i < kept; i++)
        pass->tasks[i] = tasks[i];
    window->task_count = kept;
}

void window_pass_run(struct search *search, double heat, double steps)
{
    struct window_pass *pass = search->window_pass;
    const struct cost_table *costs = pass->costs;
    int open = costs->size - costs->problem->settled_count;
    int windows = 1 + MAX(open - STRIDE - 1, 0) / STRIDE;
    /* The windows' edges fall elsewhere in each pass. */
    int stride = 1 + dice_below(&search->dice, STRIDE);
    struct placement *tasks;

    guide_begin(pass->guide, costs, pass->backward);
    placer_begin(pass->forward, IDLE_TIME_KEPT);
    for (int lane = 0; lane < pass->lane_count; lane++)
        pass->lane_ends[lane] = costs->problem->now;
    for (int place = 0; place < costs->size; stride = STRIDE) {
        for (; place < costs->size && pass->window.task_count < WINDOW_TASKS; place++) {
            if (!costs->settled[pass->guide->order[place]])
                let_in(pass, pass->guide->order[place]);
        }
        load(pass);
        window_anneal(&pass->window, &search->dice, heat, (int64_t)(steps / windows));
        fix_first(pass, place < costs->size ? stride : WINDOW_TASKS);
    }
    tasks = g_memdup2(pass->forward->tasks, costs->size * sizeof *tasks);
    plan_by_starts(pass->forward, tasks);
    g_free(tasks);
}
