#include "plan/standings.h"

#include <string.h>

#include "base/order.h"

static double lateness_of(const struct placer *placer)
{
    double most = 0;

    for (int task = 0; task < placer->costs->size; task++) {
        double deadline = task_graph_task(placer->costs->problem->graph, task)->deadline;

        if (plan_is_after(placer->tasks[task].finish, deadline))
            most = MAX(most, placer->tasks[task].finish - deadline);
    }
    return most;
}

/* Negative if the leader is better. */
static int compare(const struct leader *leader, double lateness, double makespan)
{
    if (leader->lateness != lateness)
        return leader->lateness < lateness ? -1 : 1;
    return XP_ORDER(leader->plan->makespan, makespan);
}

void standings_offer(struct standings *standings, const struct placer *placer)
{
    double lateness = standings->heeds_deadlines ? lateness_of(placer) : 0;
    struct leader *leaders = standings->leaders;
    int rank = 0, order = -1;

    while (rank < standings->count &&
           (order = compare(&leaders[rank], lateness, placer->makespan)) < 0)
        rank++;
    if (order == 0 || rank == standings->capacity)
        return;
    if (standings->count == standings->capacity)
        task_plan_free(leaders[--standings->count].plan);
    memmove(&leaders[rank + 1], &leaders[rank], (standings->count++ - rank) * sizeof *leaders);
    leaders[rank] = (struct leader){ placer_plan(placer), lateness };
}

struct task_plan *standings_end(struct standings *standings)
{
    for (int rank = 1; rank < standings->count; rank++)
        task_plan_free(standings->leaders[rank].plan);
    return standings->count > 0 ? standings->leaders[0].plan : NULL;
}
