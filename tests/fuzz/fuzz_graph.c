/* A task graph's JSON. One that is accepted must survive being written, and get a sound plan. */
#include <math.h>

#include "fuzz/fuzz.h"
#include "plan/list_plan.h"
#include "unit/round_trips.h"

static void check_plan(const struct task_graph *graph, int machine_count)
{
    static const struct plan_machine machines[] = {
        { "a", NULL, 1, 1 },
        { "b", "east", 2.5, 2 },
        { "p1", "west", 0.01, 1 },
    };
    struct list_plan *plan = list_plan_new(graph, machines, machine_count);

    for (int i = 0; i < task_graph_size(graph); i++) {
        const struct planned_task *task = &plan->tasks[i];
        struct task_edges before = task_graph_predecessors(graph, i);

        FUZZ_REQUIRE(task->machine >= 0 && task->machine < machine_count, "task %d", i);
        FUZZ_REQUIRE(plan->order[task->place] == i && task->start <= task->finish, "task %d", i);
        for (int j = 0; j < before.count; j++) {
            const struct planned_task *other = &plan->tasks[before.at[j].task];

            FUZZ_REQUIRE(other->place < task->place && other->finish <= task->start, "task %d", i);
        }
    }
    FUZZ_REQUIRE(isfinite(plan->makespan), "%g", plan->makespan);
    list_plan_free(plan);
}

void fuzz_one(const char *input, size_t size)
{
    g_autofree char *unended = g_memdup2(input, size);
    struct xp_error err = { "" };
    struct task_graph *graph = task_graph_read(size ? unended : "", size, &err);
    const char *lost = graph ? round_trip_task_graph(graph) : NULL;

    FUZZ_REQUIRE(graph || *err.text, "a refusal");
    FUZZ_REQUIRE(!lost, "%s", lost);
    if (graph)
        check_plan(graph, 1 + size % 3);
    task_graph_free(graph);
}
