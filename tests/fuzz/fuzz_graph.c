/* A task graph's JSON, or a WfFormat instance. One that is accepted must get a sound plan from each
 * algorithm, and the first must survive being written. */
#include <math.h>

#include "fuzz/fuzz.h"
#include "plan/backup_plan.h"
#include "plan/wfformat.h"
#include "unit/round_trips.h"

/* Returns NULL if a task can run nowhere. */
static struct task_plan *sound_plan(const struct plan_problem *problem, struct plan_options options)
{
    struct xp_error err = { "" };
    struct task_plan *plan = task_plan_new(problem, options, &err);
    struct plan_measures measures;

    FUZZ_REQUIRE(plan || (*err.text && !problem->falls_back_on_mean), "a refusal");
    if (!plan)
        return NULL;
    FUZZ_REQUIRE(plan_validate(problem, plan, &err) == 0, "%s: %s",
                 plan_algorithm_names[options.algorithm], err.text);
    measures = plan_measure(problem, plan);
    FUZZ_REQUIRE(!plan_is_after(1, measures.slr) && !isnan(measures.speedup), "%g", measures.slr);
    return plan;
}

/* Returns the best plan, or NULL. */
static struct task_plan *try_algorithms(const struct plan_problem *problem,
                                        enum plan_priority priority)
{
    struct task_plan *best = sound_plan(problem, (struct plan_options){ .effort = 0.01 });

    for (enum plan_algorithm each = PLAN_BEST + 1; best && each < PLAN_ALGORITHMS; each++) {
        struct task_plan *plan = sound_plan(problem, (struct plan_options){ each, priority, 0 });

        FUZZ_REQUIRE(best->makespan <= plan->makespan ||
                         plan_check_deadlines(problem, best, NULL) >
                             plan_check_deadlines(problem, plan, NULL),
                     "%s", plan_algorithm_names[each]);
        task_plan_free(plan);
    }
    return best;
}

static void check_backups(struct plan_problem problem)
{
    struct xp_error err = { "" };
    struct backup_plan *plan;

    problem.stages_files = false;
    plan = backup_plan_new(&problem, (struct plan_options){ .effort = 0.002 }, &err);
    FUZZ_REQUIRE(plan ? backup_plan_validate(&problem, plan, &err) == 0 : *err.text, "backups: %s",
                 err.text);
    backup_plan_free(plan);
}

/* Then plans the graph once more, in the gaps. The input's size makes the choices. */
static void check_plans(const struct task_graph *graph, size_t size)
{
    static const struct plan_machine pool[] = {
        { "a", NULL, 1, .lanes = 1 },
        { "b", "east", 2.5, .lanes = 2 },
        { "p1", "west", 0.01, 1, .inbound = { 0.5, 8 } },
    };
    struct plan_problem problem = { .graph = graph, .stages_files = size / 3 % 2 };
    g_autofree struct plan_machine *listed = plan_machines_of_graph(graph, &problem.machine_count);
    struct task_plan *first;

    problem.machines = listed ? listed : pool;
    if (!listed) {
        problem.machine_count = 1 + size % 3;
        problem.falls_back_on_mean = size / 6 % 2;
    }
    if (!(first = try_algorithms(&problem, size % PLAN_PRIORITIES)))
        return;
    check_backups(problem);
    problem.taken = first->tasks;
    problem.taken_count = first->size;
    problem.margin = 0.1;
    task_plan_free(try_algorithms(&problem, size % PLAN_PRIORITIES));
    task_plan_free(first);
}

void fuzz_one(const char *input, size_t size)
{
    g_autofree char *unended = g_memdup2(input, size);
    struct xp_error err = { "" };
    const char *json = size ? unended : "";
    bool is_instance = wfformat_is_instance(json, size);
    struct wfformat_doubts doubts;
    struct task_graph *graph =
        is_instance ? wfformat_read(json, size, &doubts, &err) : task_graph_read(json, size, &err);
    const char *lost = graph && !is_instance ? round_trip_task_graph(graph) : NULL;

    FUZZ_REQUIRE(graph || *err.text, "a refusal");
    FUZZ_REQUIRE(!lost, "%s", lost);
    if (graph)
        check_plans(graph, size);
    task_graph_free(graph);
}
