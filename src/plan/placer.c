#include "plan/placer.h"

#include <math.h>

#include "plan/task_order.h"

/* What a task's inputs would take through an inlet, were all from other machines. */
struct inlet_wait {
    double until; /* the last has come; or, if files are staged, its sender has ended */
    int sender;   /* of that one */
    double fetching;
};

struct placer *placer_new(const struct cost_table *costs)
{
    struct placer *placer = g_new(struct placer, 1);

    *placer = (struct placer){
        .costs = costs,
        .timeline = timeline_new(costs->problem, costs->shortest_time),
        .outset = timeline_new(costs->problem, costs->shortest_time),
        .tasks = g_new(struct placement, costs->size),
        .sequence = g_new(int, costs->size),
        .last_turns = g_new(int, costs->machine_count),
        .needs = g_new(struct lane_need, costs->machine_count),
        .waits = g_new(struct inlet_wait, costs->links.inlet_count),
    };
    return placer;
}

void placer_free(struct placer *placer)
{
    timeline_free(placer->timeline);
    timeline_free(placer->outset);
    g_free(placer->tasks);
    g_free(placer->sequence);
    g_free(placer->last_turns);
    g_free(placer->needs);
    g_free(placer->waits);
    g_free(placer);
}

void placer_reread_problem(struct placer *placer)
{
    timeline_free(placer->outset);
    placer->outset = timeline_new(placer->costs->problem, placer->costs->shortest_time);
}

void placer_begin(struct placer *placer, enum idle_time idle_time)
{
    const struct cost_table *costs = placer->costs;
    const struct placement nowhere = { .machine = NO_MACHINE, .finish = -INFINITY };

    timeline_assign(placer->timeline, placer->outset);
    placer->idle_time = idle_time;
    placer->makespan = 0;
    placer->count = 0;
    for (int task = 0; task < costs->size; task++)
        placer->tasks[task] = costs->settled[task] ? *costs->settled[task] : nowhere;
    for (int machine = 0; machine < costs->machine_count; machine++)
        placer->last_turns[machine] = machine - costs->machine_count;
}

/* Inputs */

static double release_of(const struct placer *placer, int task)
{
    return placer->releases ? placer->releases[task] : 0;
}

double placer_last_input(const struct placer *placer, int task)
{
    struct task_edges inputs = placer->costs->inputs[task];
    double last = release_of(placer, task);

    for (int i = 0; i < inputs.count; i++)
        last = MAX(last, placer->tasks[inputs.at[i].task].finish);
    return last;
}

/* Milestones send nothing. Nor is an empty file staged, or that of a task that is not placed. */
static bool travels(const struct placer *placer, struct task_edge input)
{
    const struct cost_table *costs = placer->costs;

    if (costs->is_milestone[input.task])
        return false;
    return !costs->problem->stages_files ||
           (input.bytes > 0 && placer->tasks[input.task].finish >= 0);
}

/* Inputs from `home` are there already. It may be NO_MACHINE. */
static struct inlet_wait wait_at(const struct placer *placer, int task, int inlet, int home)
{
    const struct cost_table *costs = placer->costs;
    struct task_edges inputs = costs->inputs[task];
    struct inlet_wait wait = { release_of(placer, task), NO_MACHINE, 0 };

    for (const struct task_edge *edge = inputs.at; edge < inputs.at + inputs.count; edge++) {
        const struct placement *sender = &placer->tasks[edge->task];
        double until = sender->finish, way = 0;

        if ((sender->machine != home || home == NO_MACHINE) && travels(placer, *edge))
            way = plan_link_time(link_table_at(&costs->links, sender->machine, inlet), edge->bytes);
        if (costs->problem->stages_files)
            wait.fetching += way;
        else
            until += way;
        if (until > wait.until) {
            wait.until = until;
            wait.sender = sender->machine;
        }
    }
    return wait;
}

struct lane_need placer_need(const struct placer *placer, int task, int machine)
{
    struct inlet_wait wait = wait_at(placer, task, placer->costs->links.inlets[machine], machine);

    return (struct lane_need){ wait.until,
                               cost_table_time(placer->costs, task, machine) + wait.fetching };
}

static void spare_local_fetches(struct placer *placer, int task, const double *times)
{
    const struct link_table *links = &placer->costs->links;
    struct task_edges inputs = placer->costs->inputs[task];

    for (const struct task_edge *edge = inputs.at; edge < inputs.at + inputs.count; edge++) {
        int home = placer->tasks[edge->task].machine;

        if (home != NO_MACHINE && travels(placer, *edge)) {
            struct plan_link link = link_table_at(links, home, links->inlets[home]);
            double length = placer->needs[home].length - plan_link_time(link, edge->bytes);

            placer->needs[home].length = MAX(length, times[home]);
        }
    }
}

/* Of the machines behind one inlet, only the sender of the last input can be ready sooner. */
const struct lane_need *placer_needs(struct placer *placer, int task)
{
    const struct cost_table *costs = placer->costs;
    const double *times = cost_table_times(costs, task);

    for (int inlet = 0; inlet < costs->links.inlet_count; inlet++)
        placer->waits[inlet] = wait_at(placer, task, inlet, NO_MACHINE);
    for (int machine = 0; machine < costs->machine_count; machine++) {
        int inlet = costs->links.inlets[machine];
        const struct inlet_wait *wait = &placer->waits[inlet];

        placer->needs[machine] = (struct lane_need){
            wait->sender == machine ? wait_at(placer, task, inlet, machine).until : wait->until,
            times[machine] + wait->fetching,
        };
    }
    if (costs->problem->stages_files)
        spare_local_fetches(placer, task, times);
    return placer->needs;
}

int placer_find(struct placer *placer, int task, enum machine_tie tie)
{
    const struct lane_need *needs = placer_needs(placer, task);
    double soonest = INFINITY;
    int best = NO_MACHINE;

    for (int machine = 0; machine < placer->costs->machine_count; machine++) {
        struct lane_need need = needs[machine];
        double finish;

        if (need.length == INFINITY || need.ready + need.length > soonest)
            continue;
        finish =
            timeline_earliest(placer->timeline, machine, need.ready, need.length) + need.length;
        if (finish < soonest || best == NO_MACHINE ||
            (finish == soonest && tie == TIE_TO_LONGEST_WITHOUT &&
             placer->last_turns[machine] < placer->last_turns[best])) {
            soonest = finish;
            best = machine;
        }
    }
    return best;
}

/* Putting */

static void record(struct placer *placer, int task, struct placement at)
{
    placer->tasks[task] = at;
    placer->makespan = MAX(placer->makespan, at.finish);
    placer->sequence[placer->count++] = task;
}

void placer_put_for(struct placer *placer, int task, int machine, struct lane_need need)
{
    double start = timeline_earliest(placer->timeline, machine, need.ready, need.length);
    int lane = timeline_book(placer->timeline, machine, start, need.length, placer->idle_time);

    placer->last_turns[machine] = placer->count;
    record(placer, task, (struct placement){ machine, lane, start, start + need.length });
}

void placer_put(struct placer *placer, int task, int machine)
{
    placer_put_for(placer, task, machine, placer_need(placer, task, machine));
}

bool placer_put_fixed(struct placer *placer, int task)
{
    const struct cost_table *costs = placer->costs;

    if (costs->settled[task]) {
        record(placer, task, *costs->settled[task]);
    } else if (costs->is_milestone[task]) {
        double time = placer_last_input(placer, task);

        record(placer, task, (struct placement){ NO_MACHINE, 0, time, time });
    }
    return !cost_table_is_open(costs, task);
}

void placer_put_soonest(struct placer *placer, int task, enum machine_tie tie)
{
    if (!placer_put_fixed(placer, task))
        placer_put(placer, task, placer_find(placer, task, tie));
}

struct task_plan *placer_plan(const struct placer *placer)
{
    int size = placer->costs->size;
    struct task_key *keys = g_new(struct task_key, size);
    struct task_plan *plan = g_new(struct task_plan, 1);

    g_assert(placer->count == size);
    for (int turn = 0; turn < size; turn++) {
        int task = placer->sequence[turn];

        keys[task] = (struct task_key){ placer->tasks[task].start, turn };
    }
    *plan = (struct task_plan){
        .tasks = g_memdup2(placer->tasks, size * sizeof *placer->tasks),
        .order = task_order_new(placer->costs, keys),
        .size = size,
        .makespan = placer->makespan,
    };
    g_free(keys);
    return plan;
}
