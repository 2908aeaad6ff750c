#include "plan/plan.h"

#include "plan/algorithms.h"
#include "plan/best_plan.h"

const char *const plan_algorithm_names[] = {
    [PLAN_BEST] = "best", [PLAN_ROUND_ROBIN] = "round-robin",
    [PLAN_LIST] = "list", [PLAN_HEFT] = "heft",
    [PLAN_PCH] = "pch",   [PLAN_ALGORITHMS] = NULL,
};

const char *const plan_priority_names[] = {
    [PRIORITY_B_LEVEL] = "b-level",   [PRIORITY_T_LEVEL] = "t-level",
    [PRIORITY_LEVEL_SUM] = "sum",     [PRIORITY_CRITICAL_PATH] = "critical-path",
    [PRIORITY_DEADLINE] = "deadline", [PLAN_PRIORITIES] = NULL,
};

static double end_of_taken(const struct plan_problem *problem)
{
    double end = problem->now;

    for (int i = 0; i < problem->taken_count; i++)
        end = MAX(end, problem->taken[i].finish);
    return end;
}

/* A gap can lure a task to a machine that costs its successors more than waiting would have. */
static void end_no_later_than_appended(struct placer *placer, struct plan_options options)
{
    const struct plan_problem *problem = placer->costs->problem;
    struct task_plan *alone = plan_for_empty_machines(problem, options);

    if (alone &&
        plan_is_after(placer->makespan, end_of_taken(problem) - problem->now + alone->makespan))
        plan_by_starts(placer, alone->tasks);
    task_plan_free(alone);
}

static struct task_plan *plan_with(struct placer *placer, struct plan_options options)
{
    switch (options.algorithm) {
    case PLAN_ROUND_ROBIN:
        plan_by_round_robin(placer);
        break;
    case PLAN_LIST:
        plan_by_list(placer, options.priority);
        break;
    case PLAN_HEFT:
        plan_by_heft(placer);
        break;
    case PLAN_PCH:
        plan_by_pch(placer);
        break;
    default:
        return best_plan_new(placer, options.effort > 0 ? options.effort : 1);
    }
    end_no_later_than_appended(placer, options);
    return placer_plan(placer);
}

/* The options count unless there is an earlier plan. */
static struct task_plan *solve(const struct plan_problem *problem, struct plan_options options,
                               const struct task_plan *earlier, struct xp_error *err)
{
    struct cost_table *costs = cost_table_new(problem, err);
    struct placer *placer;
    struct task_plan *plan;

    if (!costs)
        return NULL;
    placer = placer_new(costs);
    if (earlier)
        plan_like(placer, earlier);
    plan = earlier ? placer_plan(placer) : plan_with(placer, options);
    placer_free(placer);
    cost_table_free(costs);
    return plan;
}

struct task_plan *task_plan_new(const struct plan_problem *problem, struct plan_options options,
                                struct xp_error *err)
{
    return solve(problem, options, NULL, err);
}

struct task_plan *plan_for_empty_machines(const struct plan_problem *problem,
                                          struct plan_options options)
{
    struct plan_problem alone = *problem;

    if (problem->taken_count == 0 || problem->settled_count > 0)
        return NULL;
    alone.taken_count = 0;
    return task_plan_new(&alone, options, NULL);
}

struct task_plan *plan_retime(const struct plan_problem *problem, const struct task_plan *earlier,
                              struct xp_error *err)
{
    return solve(problem, (struct plan_options){ 0 }, earlier, err);
}

void task_plan_free(struct task_plan *plan)
{
    if (!plan)
        return;
    g_free(plan->tasks);
    g_free(plan->order);
    g_free(plan);
}
