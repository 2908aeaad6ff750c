#include "plan/backup_score.h"

/* Most runs lose no machine, so the makespan counts for more than the worst case. */
static const double worst_case_weight = 0.5;

static double deadline_of(const struct cost_table *costs, int task)
{
    return task_graph_task(costs->problem->graph, task)->deadline;
}

static double risk_of(const struct cost_table *costs, const struct placement *copies)
{
    double sum = 0;

    for (int task = 0; task < costs->size; task++) {
        const struct placement *at = &copies[task];

        if (at->machine != NO_MACHINE)
            sum += costs->problem->machines[at->machine].failure_rate * (at->finish - at->start);
    }
    return sum;
}

static double latest_end(const struct cost_table *costs, const struct placement *copies)
{
    double latest = 0;

    for (int task = 0; task < costs->size; task++)
        latest = MAX(latest, copies[task].finish);
    return latest;
}

static double lateness_of(const struct cost_table *costs, const struct placement *copies)
{
    double sum = 0;

    for (int task = 0; task < costs->size; task++) {
        if (plan_is_after(copies[task].finish, deadline_of(costs, task)))
            sum += copies[task].finish - deadline_of(costs, task);
    }
    return sum;
}

struct backup_score backup_score_of(const struct cost_table *costs, struct backup_draft draft)
{
    return (struct backup_score){
        .primary_lateness = lateness_of(costs, draft.primaries),
        .backup_lateness = lateness_of(costs, draft.backups),
        .primary_risk = risk_of(costs, draft.primaries),
        .makespan = latest_end(costs, draft.primaries),
        .backup_risk = risk_of(costs, draft.backups),
        .worst_case = latest_end(costs, draft.backups),
    };
}

static int compare_scores(struct backup_score one, struct backup_score other)
{
    int order = backup_compare_sums(one.primary_lateness, other.primary_lateness);

    if (!order)
        order = backup_compare_sums(one.backup_lateness, other.backup_lateness);
    if (!order)
        order = backup_compare_sums(one.primary_risk, other.primary_risk);
    if (!order && !backup_compare_sums(one.makespan, other.makespan))
        order = backup_compare_sums(one.backup_risk, other.backup_risk);
    return order ? order
                 : backup_compare_sums(one.makespan + worst_case_weight * one.worst_case,
                                       other.makespan + worst_case_weight * other.worst_case);
}

bool backup_keep_better(const struct cost_table *costs, struct backup_draft *best,
                        struct backup_draft draft)
{
    bool is_better = !best->primaries || compare_scores(backup_score_of(costs, draft),
                                                        backup_score_of(costs, *best)) < 0;

    backup_draft_clear(is_better ? best : &draft);
    if (is_better)
        *best = draft;
    return is_better;
}
