/* plan_validate.c - plan_validate(). It works from problem.h alone, and shares no code with the
 * algorithms whose plans it checks. */
#include <math.h>

#include "base/order.h"
#include "base/text.h"
#include "plan/plan.h"

struct audit {
    const struct plan_problem *problem;
    const struct task_plan *plan;

    /* By task */
    const struct placement **settled; /* or NULL */
    bool *has_come;                   /* in the order, so far */
    double *starts;                   /* as they count for the order */
};

static const struct task *task_of(const struct audit *audit, int task)
{
    return task_graph_task(audit->problem->graph, task);
}

static int blame(const struct audit *audit, int task, struct xp_error *err)
{
    return xp_wrap(err, "task \"%s\"", task_of(audit, task)->name);
}

static bool differ(double time, double other)
{
    return plan_is_after(time, other) || plan_is_after(other, time);
}

/* Each task by itself */

static double time_on_lane(const struct audit *audit, int task, int machine)
{
    const struct plan_problem *problem = audit->problem;
    struct task_edges inputs = task_graph_predecessors(problem->graph, task);
    double time = plan_task_time(problem, task, machine) +
                  plan_upload_time(problem, task, machine) +
                  plan_outside_time(problem, task, machine);

    for (int i = 0; problem->stages_files && i < inputs.count; i++) {
        struct task_edge input = inputs.at[i];

        if (input.bytes > 0 && !task_of(audit, input.task)->is_milestone)
            time += plan_edge_time(problem, audit->plan->tasks[input.task].machine, machine,
                                   input.bytes);
    }
    return time;
}

/* Its predecessors have been checked. */
static int check_open_task(const struct audit *audit, int task, struct xp_error *err)
{
    const struct plan_problem *problem = audit->problem;
    struct placement at = audit->plan->tasks[task];
    double time;

    if (at.machine < 0 || at.machine >= problem->machine_count)
        return xp_fail(err, "it has no machine");
    if (at.lane < 0 || at.lane >= problem->machines[at.machine].lanes)
        return xp_fail(err, "%s has no lane %d", problem->machines[at.machine].name, at.lane);
    if (isinf(time = time_on_lane(audit, task, at.machine)))
        return xp_fail(err, "it cannot run on %s", problem->machines[at.machine].name);
    if (differ(at.finish, at.start + time))
        return xp_fail(err, "it takes %g, not %g", time, at.finish - at.start);
    if (plan_is_after(problem->now, at.start))
        return xp_fail(err, "it starts at %g, which is past", at.start);
    return 0;
}

static int check_task(const struct audit *audit, int task, struct xp_error *err)
{
    const struct placement *settled = audit->settled[task], at = audit->plan->tasks[task];

    if (settled) {
        if (at.machine != settled->machine || at.lane != settled->lane ||
            at.start != settled->start || at.finish != settled->finish)
            return xp_fail(err, "it was settled, and has moved");
        return 0;
    }
    if (!(at.start >= 0 && at.finish >= at.start && isfinite(at.finish)))
        return xp_fail(err, "it cannot run from %g to %g", at.start, at.finish);
    if (!task_of(audit, task)->is_milestone)
        return check_open_task(audit, task, err);
    if (at.machine != NO_MACHINE || at.finish != at.start)
        return xp_fail(err, "a milestone takes no machine and no time");
    return 0;
}

static int check_inputs(const struct audit *audit, int task, struct xp_error *err)
{
    struct task_edges inputs = task_graph_predecessors(audit->problem->graph, task);
    const struct placement *at = &audit->plan->tasks[task];

    for (int i = 0; i < inputs.count; i++) {
        const struct task *sender = task_of(audit, inputs.at[i].task);
        const struct placement *from = &audit->plan->tasks[inputs.at[i].task];
        double arrival = from->finish;

        if (!audit->problem->stages_files && !sender->is_milestone &&
            !task_of(audit, task)->is_milestone)
            arrival +=
                plan_edge_time(audit->problem, from->machine, at->machine, inputs.at[i].bytes);
        if (plan_is_after(arrival, at->start))
            return xp_fail(err, "it starts at %g, but its input from \"%s\" comes at %g", at->start,
                           sender->name, arrival);
    }
    return 0;
}

static int check_tasks(const struct audit *audit, struct xp_error *err)
{
    double last = 0;

    for (int place = 0; place < audit->plan->size; place++) {
        int task = audit->problem->graph->sorted[place];

        if (check_task(audit, task, err) < 0 ||
            (!audit->settled[task] && check_inputs(audit, task, err) < 0))
            return blame(audit, task, err);
        last = MAX(last, audit->plan->tasks[task].finish);
    }
    if (!(last == audit->plan->makespan))
        return xp_fail(err, "the makespan is %g, not %g", last, audit->plan->makespan);
    return 0;
}

/* The order. A settled task may have started before a predecessor that is not, and must still come
 * after it; so a task counts as starting no earlier than those before it in the graph. */

static int check_order(const struct audit *audit, struct xp_error *err)
{
    const struct task_plan *plan = audit->plan;
    bool *has_come = audit->has_come;
    double *starts = audit->starts;
    double last_start = 0;

    for (int place = 0; place < plan->size; place++) {
        int task = plan->order[place];
        struct task_edges inputs;

        if (task < 0 || task >= plan->size || has_come[task])
            return xp_fail(err, "the order does not have each task once");
        has_come[task] = true;
        starts[task] = plan->tasks[task].start;
        inputs = task_graph_predecessors(audit->problem->graph, task);
        for (int i = 0; i < inputs.count; i++) {
            if (!has_come[inputs.at[i].task])
                return xp_fail(err, "task \"%s\": the order has it before its input from \"%s\"",
                               task_of(audit, task)->name, task_of(audit, inputs.at[i].task)->name);
            starts[task] = MAX(starts[task], starts[inputs.at[i].task]);
        }
        if (plan_is_after(last_start, starts[task]))
            return xp_fail(err, "task \"%s\": the order has it after one that starts later",
                           task_of(audit, task)->name);
        last_start = starts[task];
    }
    return 0;
}

/* Lanes */

enum { TAKEN = -1 };

struct use {
    struct placement at;
    int task; /* or TAKEN */
};

static int compare_uses(const void *one, const void *other)
{
    const struct placement *a = one, *b = other;

    if (a->machine != b->machine || a->lane != b->lane)
        return a->machine != b->machine ? a->machine - b->machine : a->lane - b->lane;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return XP_ORDER(a->finish, b->finish);
}

static GArray *sorted_uses(const struct audit *audit)
{
    const struct plan_problem *problem = audit->problem;
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(struct use));

    for (int i = -problem->taken_count; i < audit->plan->size; i++) {
        struct use use = { i < 0 ? problem->taken[-i - 1] : audit->plan->tasks[i], MAX(i, TAKEN) };

        if (use.at.machine != NO_MACHINE) {
            use.at.lane %= problem->machines[use.at.machine].lanes;
            g_array_append_val(uses, use);
        }
    }
    g_array_sort(uses, compare_uses);
    return uses;
}

/* What is settled or taken may overlap. */
static bool is_chosen(const struct audit *audit, const struct use *use)
{
    return use->task != TAKEN && !audit->settled[use->task];
}

static int fail_for_overlap(const struct audit *audit, const struct use *chosen,
                            const struct use *other, struct xp_error *err)
{
    const char *machine = audit->problem->machines[chosen->at.machine].name;

    if (other->task == TAKEN)
        xp_fail(err, "it overlaps an earlier plan on %s", machine);
    else
        xp_fail(err, "it overlaps \"%s\" on %s", task_of(audit, other->task)->name, machine);
    return blame(audit, chosen->task, err);
}

static double end_of_margin(const struct audit *audit, const struct use *use)
{
    return use->at.finish + (use->at.finish - use->at.start) * audit->problem->margin;
}

static int check_lane(const struct audit *audit, const struct use *uses, const struct use *end,
                      struct xp_error *err)
{
    /* Of those so far, the ones that reach furthest. */
    const struct use *any = NULL, *chosen = NULL, *with_margin = NULL;

    for (const struct use *use = uses; use < end; use++) {
        const struct use *rival = is_chosen(audit, use) ? any : chosen;

        if (rival && plan_is_after(rival->at.finish, use->at.start))
            return is_chosen(audit, use) ? fail_for_overlap(audit, use, rival, err)
                                         : fail_for_overlap(audit, rival, use, err);
        if (use->task == TAKEN && with_margin &&
            plan_is_after(end_of_margin(audit, with_margin), use->at.start)) {
            xp_fail(err, "it leaves no margin before an earlier plan's start at %g", use->at.start);
            return blame(audit, with_margin->task, err);
        }
        if (!any || use->at.finish > any->at.finish)
            any = use;
        if (!is_chosen(audit, use))
            continue;
        chosen = use;
        if (!with_margin || end_of_margin(audit, use) > end_of_margin(audit, with_margin))
            with_margin = use;
    }
    return 0;
}

static int check_lanes(const struct audit *audit, struct xp_error *err)
{
    g_autoptr(GArray) sorted = sorted_uses(audit);
    const struct use *uses = (const struct use *)sorted->data;

    for (unsigned first = 0, end = 0; first < sorted->len; first = end) {
        while (end < sorted->len && uses[end].at.machine == uses[first].at.machine &&
               uses[end].at.lane == uses[first].at.lane)
            end++;
        if (check_lane(audit, &uses[first], &uses[end], err) < 0)
            return -1;
    }
    return 0;
}

static int check_all(const struct audit *audit, struct xp_error *err)
{
    const struct plan_problem *problem = audit->problem;

    for (int i = 0; i < problem->settled_count; i++)
        audit->settled[problem->settled[i].task] = &problem->settled[i].at;
    if (check_tasks(audit, err) < 0 || check_lanes(audit, err) < 0)
        return -1;
    return check_order(audit, err);
}

int plan_validate(const struct plan_problem *problem, const struct task_plan *plan,
                  struct xp_error *err)
{
    int size = task_graph_size(problem->graph), rc;
    struct audit audit;

    if (plan->size != size)
        return xp_fail(err, "the plan has %d tasks, not %d", plan->size, size);
    audit = (struct audit){ problem, plan, g_new0(const struct placement *, size),
                            g_new0(bool, size), g_new0(double, size) };
    rc = check_all(&audit, err);
    if (rc < 0 && err)
        xp_one_line(err->text);
    g_free(audit.settled);
    g_free(audit.has_come);
    g_free(audit.starts);
    return rc;
}
