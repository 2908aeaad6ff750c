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
