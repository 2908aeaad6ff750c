#include "plan/backup_plan.h"

#include <math.h>

#include "base/text.h"
#include "plan/backup_losses.h"
#include "plan/backup_score.h"
#include "plan/backup_search.h"

static int fail_in_one_line(struct xp_error *err)
{
    if (err)
        xp_one_line(err->text);
    return -1;
}

static int check_machines(const struct cost_table *costs, struct xp_error *err)
{
    const struct plan_problem *problem = costs->problem;

    for (int task = 0; task < costs->size; task++) {
        const double *times = costs->is_milestone[task] ? NULL : cost_table_times(costs, task);
        int count = 0;
        int last = 0;

        for (int machine = 0; times && machine < costs->machine_count && count < 2; machine++) {
            if (isfinite(times[machine])) {
                last = machine;
                count++;
            }
        }
        if (count == 1) {
            xp_fail(err, "task \"%s\" can run only on %s, so its backup has no machine",
                    task_graph_task(problem->graph, task)->name, problem->machines[last].name);
            return fail_in_one_line(err);
        }
    }
    return 0;
}

static struct backup_plan *plan_of(const struct cost_table *costs, struct backup_draft draft)
{
    struct backup_plan *plan = g_new(struct backup_plan, 1);
    struct backup_score score = backup_score_of(costs, draft);
    struct backup_losses losses;

    *plan = (struct backup_plan){
        .primaries = backup_plan_of_copies(costs, draft.primaries),
        .backups = draft.backups,
        .is_strong = g_new(bool, costs->size),
        .worst_case = score.worst_case,
        .reliability_cost = score.primary_risk,
    };
    losses = backup_losses_of(costs, plan);
    for (int task = 0; task < costs->size; task++)
        plan->is_strong[task] = backup_losses_is_strong(&losses, plan, task);
    plan->messages = g_steal_pointer(&losses.messages);
    backup_losses_clear(&losses);
    return plan;
}

struct backup_plan *backup_plan_new(const struct plan_problem *problem, struct plan_options options,
                                    struct xp_error *err)
{
    struct cost_table *costs = cost_table_new(problem, err);
    struct backup_plan *plan = NULL;

    if (costs && check_machines(costs, err) == 0)
        plan = plan_of(costs, backup_search(costs, options));
    cost_table_free(costs);
    return plan;
}

void backup_plan_free(struct backup_plan *plan)
{
    if (!plan)
        return;
    task_plan_free(plan->primaries);
    g_free(plan->backups);
    g_free(plan->is_strong);
    g_array_unref(plan->messages);
    g_free(plan);
}

int backup_plan_check_deadlines(const struct plan_problem *problem, const struct backup_plan *plan,
                                struct xp_error *err)
{
    if (plan_check_deadlines(problem, plan->primaries, err) < 0)
        return -1;
    for (int place = 0; place < plan->primaries->size; place++) {
        int index = plan->primaries->order[place];
        const struct task *task = task_graph_task(problem->graph, index);

        if (plan_is_after(plan->backups[index].finish, task->deadline)) {
            xp_fail(err,
                    "task \"%s\" misses its deadline of %.12g if a machine is lost: its backup "
                    "ends at %.12g",
                    task->name, task->deadline, plan->backups[index].finish);
            return fail_in_one_line(err);
        }
    }
    return 0;
}
