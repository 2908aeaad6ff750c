/* backup_validate.c - backup_plan_validate(). The copies that run if a machine is lost at the
 * outset are an ordinary plan, and a later loss calls for some of the same backups. */

#include "base/text.h"
#include "plan/backup_draft.h"
#include "plan/backup_losses.h"

struct audit {
    const struct plan_problem *problem;
    const struct backup_plan *plan;
    const struct cost_table *costs;
    struct backup_losses losses;
};

static const char *name_of(const struct audit *audit, int task)
{
    return task_graph_task(audit->problem->graph, task)->name;
}

static int check_machines(const struct audit *audit, struct xp_error *err)
{
    for (int task = 0; task < audit->costs->size; task++) {
        int machine = audit->plan->backups[task].machine;

        if (audit->costs->is_milestone[task]
                ? machine != NO_MACHINE
                : machine < 0 || machine >= audit->problem->machine_count)
            return xp_fail(err, "task \"%s\": its backup cannot be on machine %d",
                           name_of(audit, task), machine);
    }
    return 0;
}

static int check_backup(const struct audit *audit, int task, struct xp_error *err)
{
    const struct backup_plan *plan = audit->plan;
    struct task_edges inputs = audit->costs->inputs[task];
    struct placement at = plan->backups[task];
    double known = audit->losses.safe[task] + audit->problem->graph->detection_time;

    if (plan_is_after(at.finish, plan->worst_case))
        return xp_fail(err, "its backup ends at %g, after the worst case", at.finish);
    if (plan->is_strong[task] != backup_losses_is_strong(&audit->losses, plan, task))
        return xp_fail(err, "its primary is %s", plan->is_strong[task] ? "not strong" : "strong");
    if (at.machine == NO_MACHINE)
        return 0;
    if (machine_set_has(backup_threats(&audit->losses, task), at.machine))
        return xp_fail(err, "the loss of %s stops both its copies",
                       audit->problem->machines[at.machine].name);
    if (plan_is_after(known, at.start))
        return xp_fail(err, "its backup starts at %g, but may not be called for until %g", at.start,
                       known);
    for (int i = 0; i < inputs.count; i++) {
        const struct placement *from = &plan->primaries->tasks[inputs.at[i].task];

        if (plan_is_after(backup_arrival(audit->costs, from, at.machine, inputs.at[i].bytes),
                          at.start))
            return xp_fail(err, "its backup starts before its input from \"%s\" comes",
                           name_of(audit, inputs.at[i].task));
    }
    return 0;
}

static int check_loss(const struct audit *audit, int lost, struct xp_error *err)
{
    struct placement *copies = g_new(struct placement, audit->costs->size);
    struct task_plan *run;
    int rc;

    for (int task = 0; task < audit->costs->size; task++)
        copies[task] = machine_set_has(backup_threats(&audit->losses, task), lost)
                           ? audit->plan->backups[task]
                           : audit->plan->primaries->tasks[task];
    run = backup_plan_of_copies(audit->costs, copies);
    rc = plan_validate(audit->problem, run, err);
    task_plan_free(run);
    return rc < 0 ? xp_wrap(err, "if %s is lost", audit->problem->machines[lost].name) : 0;
}

static int check_primaries_avoid_backups(const struct audit *audit, struct xp_error *err)
{
    struct plan_problem problem = *audit->problem;

    problem.taken = audit->plan->backups;
    problem.taken_count = audit->costs->size;
    problem.margin = 0;
    if (plan_validate(&problem, audit->plan->primaries, err) < 0)
        return xp_wrap(err, "with the backups as an earlier plan");
    return 0;
}

static int check_messages(const struct audit *audit, struct xp_error *err)
{
    const GArray *listed = audit->plan->messages;
    const GArray *needed = audit->losses.messages;

    for (guint i = 0; i < MAX(listed->len, needed->len); i++) {
        const struct backup_message *has =
            i < listed->len ? &g_array_index(listed, struct backup_message, i) : NULL;
        const struct backup_message *needs =
            i < needed->len ? &g_array_index(needed, struct backup_message, i) : NULL;

        if (!has || !needs || has->from != needs->from || has->to != needs->to ||
            has->is_from_backup != needs->is_from_backup ||
            has->is_to_backup != needs->is_to_backup)
            return xp_fail(
                err, "the messages are not those that losses call for, from number %u on", i + 1);
    }
    return 0;
}

static int check_all(struct audit *audit, struct xp_error *err)
{
    if (check_machines(audit, err) < 0)
        return -1;
    audit->losses = backup_losses_of(audit->costs, audit->plan);
    for (int task = 0; task < audit->costs->size; task++) {
        if (check_backup(audit, task, err) < 0)
            return xp_wrap(err, "task \"%s\"", name_of(audit, task));
    }
    for (int lost = 0; lost < audit->problem->machine_count; lost++) {
        if (check_loss(audit, lost, err) < 0)
            return -1;
    }
    return check_primaries_avoid_backups(audit, err) < 0 ? -1 : check_messages(audit, err);
}

int backup_plan_validate(const struct plan_problem *problem, const struct backup_plan *plan,
                         struct xp_error *err)
{
    struct cost_table *costs =
        plan_validate(problem, plan->primaries, err) == 0 ? cost_table_new(problem, err) : NULL;
    struct audit audit = { problem, plan, .costs = costs };
    int rc = costs ? check_all(&audit, err) : -1;

    if (rc < 0 && err)
        xp_one_line(err->text);
    backup_losses_clear(&audit.losses);
    cost_table_free(costs);
    return rc;
}
