#include "plan/problem.h"

#include <math.h>

struct plan_machine *plan_machines_of_graph(const struct task_graph *graph, int *count)
{
    struct plan_machine *machines = g_new0(struct plan_machine, graph->machines->len);

    *count = (int)graph->machines->len;
    for (int i = 0; i < *count; i++) {
        const struct graph_machine *listed =
            &g_array_index(graph->machines, struct graph_machine, i);

        machines[i] = (struct plan_machine){
            .name = listed->name,
            .site = listed->site,
            .speed = listed->speed,
            .lanes = MAX(listed->slots, 1),
            .failure_rate = listed->failure_rate,
        };
    }
    return machines;
}

/* Of names that differ only in case, the last counts. */
static double listed_time(const struct plan_problem *problem, const struct task *task, int machine)
{
    const char *name = problem->machines[machine].name;

    for (int i = task->first_time + task->time_count - 1; name && i >= task->first_time; i--) {
        const struct machine_time *time =
            &g_array_index(problem->graph->times, struct machine_time, i);

        if (g_ascii_strcasecmp(time->machine, name) == 0)
            return time->seconds;
    }
    return INFINITY;
}

static bool lists_any_machine(const struct plan_problem *problem, const struct task *task)
{
    for (int machine = 0; machine < problem->machine_count; machine++) {
        if (!isinf(listed_time(problem, task, machine)))
            return true;
    }
    return false;
}

double plan_task_time(const struct plan_problem *problem, int task, int machine)
{
    const struct task *given = task_graph_task(problem->graph, task);
    double time;

    if (given->is_milestone)
        return 0;
    if (problem->may_run && !problem->may_run(task, machine, problem->context))
        return INFINITY;
    if (given->time_count > 0) {
        time = listed_time(problem, given, machine);
        if (!isinf(time) || !problem->falls_back_on_mean || lists_any_machine(problem, given))
            return time;
    }
    return given->cost / problem->machines[machine].speed;
}

static const char *site_of(const struct plan_problem *problem, int machine)
{
    return machine == NO_MACHINE ? NULL : problem->machines[machine].site;
}

double plan_edge_time(const struct plan_problem *problem, int from_machine, int to_machine,
                      double bytes)
{
    const struct graph_link *link;

    if (from_machine == to_machine)
        return 0;
    if (to_machine != NO_MACHINE && problem->machines[to_machine].inbound.bandwidth > 0)
        return plan_link_time(problem->machines[to_machine].inbound, bytes);
    link = task_graph_link(problem->graph, site_of(problem, from_machine),
                           site_of(problem, to_machine));
    return plan_link_time((struct plan_link){ link->latency, link->bandwidth }, bytes);
}

static double staging_time(const struct plan_problem *problem, int machine, double bytes)
{
    double bandwidth = problem->machines[machine].inbound.bandwidth;

    return problem->stages_files && bandwidth > 0 ? bytes / bandwidth : 0;
}

double plan_upload_time(const struct plan_problem *problem, int task, int machine)
{
    struct task_edges outputs = task_graph_successors(problem->graph, task);
    double largest = 0;

    for (int i = 0; problem->stages_files && i < outputs.count; i++)
        largest = MAX(largest, outputs.at[i].bytes);
    return staging_time(problem, machine, largest);
}

double plan_outside_time(const struct plan_problem *problem, int task, int machine)
{
    return staging_time(problem, machine, task_graph_task(problem->graph, task)->outside_bytes);
}
