#include "plan/mirror.h"

static void mirror_tasks(struct cost_table *mirrored, const struct cost_table *costs)
{
    int *sorted = g_new(int, costs->size);

    mirrored->inputs = costs->outputs;
    mirrored->outputs = costs->inputs;
    mirrored->is_milestone = g_new(bool, costs->size);
    mirrored->settled = g_new0(const struct placement *, costs->size);
    for (int i = 0; i < costs->size; i++) {
        sorted[i] = costs->sorted[costs->size - 1 - i];
        mirrored->is_milestone[i] = !cost_table_is_open(costs, i);
    }
    mirrored->sorted = sorted;
}

struct mirror *mirror_new(const struct cost_table *costs)
{
    const struct plan_problem *problem = costs->problem;
    struct mirror *mirror = g_new(struct mirror, 1);

    *mirror = (struct mirror){
        .original = costs,
        .costs = *costs,
        .problem = *problem,
        .taken = g_new(struct placement, problem->settled_count + problem->taken_count),
        .releases = g_new(double, costs->size),
    };
    mirror->problem.now = 0;
    mirror->problem.settled_count = mirror->problem.taken_count = 0;
    mirror->problem.taken = mirror->taken;
    mirror->costs.problem = &mirror->problem;
    mirror->costs.links = link_table_turned(&costs->links, costs->machine_count);
    mirror_tasks(&mirror->costs, costs);
    mirror->placer = placer_new(&mirror->costs);
    return mirror;
}

void mirror_free(struct mirror *mirror)
{
    placer_free(mirror->placer);
    g_free((int *)mirror->costs.sorted);
    g_free(mirror->costs.is_milestone);
    g_free(mirror->costs.settled);
    link_table_clear(&mirror->costs.links);
    g_free(mirror->taken);
    g_free(mirror->releases);
    g_free(mirror);
}

static void reflect(struct mirror *mirror, struct placement at, double end)
{
    if (at.machine != NO_MACHINE && at.start < end && at.finish > mirror->original->problem->now)
        mirror->taken[mirror->problem.taken_count++] =
            (struct placement){ at.machine, at.lane, MAX(end - at.finish, 0), end - at.start };
}

void mirror_set_end(struct mirror *mirror, double end, bool heeds_deadlines)
{
    const struct plan_problem *problem = mirror->original->problem;

    mirror->placer->releases = heeds_deadlines ? mirror->releases : NULL;
    for (int task = 0; heeds_deadlines && task < mirror->costs.size; task++)
        mirror->releases[task] = MAX(end - task_graph_task(problem->graph, task)->deadline, 0);
    if (problem->settled_count + problem->taken_count == 0)
        return;
    mirror->problem.taken_count = 0;
    for (int i = 0; i < problem->settled_count; i++)
        reflect(mirror, problem->settled[i].at, end);
    for (int i = 0; i < problem->taken_count; i++)
        reflect(mirror, problem->taken[i], end);
    placer_reread_problem(mirror->placer);
}
