#include "mpiexec/managed/rank_plan.h"

#include "base/order.h"

/* For each second of the heartbeat limit. Each keeps planning below a sixth of it. */
static const double steps_for_best = 1e6;
static const double steps_for_backups = 1e6;
static const double effort_share = 0.02;
/* A longer limit is no reason to keep the job waiting. */
static const double most_effort = 0.16;

/* As for a workflow on links that are not measured yet. In bytes a second. */
static const double usual_bandwidth = 100e6;

static double limit_s(const struct rank_plan_request *request)
{
    return (double)request->heartbeat_limit_ms / 1000;
}

static struct plan_options best_within(const struct rank_plan_request *request)
{
    return (struct plan_options){ PLAN_BEST,
                                  .effort = MIN(effort_share * limit_s(request), most_effort) };
}

static void warn_of_deadline(struct rank_plan *planned, const struct xp_error *err)
{
    g_ptr_array_add(planned->warnings, g_strdup_printf("%s; the job runs all the same", err->text));
}

/* Some machine can run each task, so this does not fail. */
static void plan_plainly(struct rank_plan *planned, const struct plan_problem *problem,
                         const struct rank_plan_request *request)
{
    double size = task_graph_size(problem->graph) + (double)task_graph_edge_count(problem->graph);
    bool is_small = size * (problem->machine_count + 50) <= steps_for_best * limit_s(request);
    struct xp_error err;

    planned->plan = task_plan_new(
        problem, is_small ? best_within(request) : (struct plan_options){ .algorithm = PLAN_LIST },
        NULL);
    if (plan_check_deadlines(problem, planned->plan, &err) < 0)
        warn_of_deadline(planned, &err);
}

/* Backups */

static struct backup_plan *try_backups(const struct plan_problem *problem,
                                       const struct rank_plan_request *request,
                                       struct xp_error *err)
{
    if (problem->machine_count == 1)
        xp_fail(err, "all its slots are on %s", problem->machines[0].name);
    else if (backup_plan_steps(problem) > steps_for_backups * limit_s(request))
        xp_fail(err, "its graph is too large to plan them on %d hosts within MPI_HEARTBEAT_LIMIT",
                problem->machine_count);
    else
        return backup_plan_new(problem, best_within(request), err);
    return NULL;
}

static void plan_backups(struct rank_plan *planned, const struct plan_problem *problem,
                         const struct rank_plan_request *request)
{
    struct xp_error err;
    struct backup_plan *plan = try_backups(problem, request, &err);

    if (!plan) {
        g_ptr_array_add(
            planned->warnings,
            g_strdup_printf(
                "the job has no backups, as %s; lost ranks will go wherever there is room",
                err.text));
        return;
    }
    if (backup_plan_check_deadlines(problem, plan, &err) < 0)
        warn_of_deadline(planned, &err);
    planned->plan = g_steal_pointer(&plan->primaries);
    planned->backups = g_steal_pointer(&plan->backups);
    backup_plan_free(plan);
}

/* The order */

static int compare_starts(const void *a, const void *b, void *backups)
{
    double left = ((const struct placement *)backups)[*(const int *)a].start;
    double right = ((const struct placement *)backups)[*(const int *)b].start;

    return XP_ORDER(left, right);
}

/* Each backup comes after its own primary, and after all that start no later. */
static void number_copies(struct rank_plan *planned)
{
    const struct task_plan *plan = planned->plan;
    int count = planned->backups ? plan->size : 0;
    g_autofree int *order = g_memdup2(plan->order, count * sizeof(int));

    planned->places = g_new(int, plan->size);
    planned->backup_places = g_new(int, count);
    if (count > 0)
        g_qsort_with_data(order, count, sizeof(int), compare_starts, planned->backups);
    for (int primary = 0, backup = 0, place = 0; place < plan->size + count; place++) {
        if (backup < count &&
            (primary == plan->size ||
             planned->backups[order[backup]].start < plan->tasks[plan->order[primary]].start))
            planned->backup_places[order[backup++]] = place;
        else
            planned->places[plan->order[primary++]] = place;
    }
}

/* The whole */

/* The graph's tasks, with those that have finished as milestones. */
static GArray *tasks_left(const struct rank_plan_request *request)
{
    GArray *tasks = g_array_copy(request->graph->tasks);

    for (guint rank = 0; rank < tasks->len; rank++)
        g_array_index(tasks, struct task, rank).is_milestone |= request->has_finished[rank];
    return tasks;
}

struct rank_plan rank_plan_make(const struct rank_plan_request *request)
{
    g_autoptr(GArray) tasks = tasks_left(request);
    struct task_graph graph = *request->graph;
    struct plan_problem problem = { &graph, request->machines, request->machine_count,
                                    .falls_back_on_mean = true };
    struct rank_plan planned = { .warnings = g_ptr_array_new_with_free_func(g_free) };

    graph.tasks = tasks;
    if (!graph.states_bandwidth && graph.machines->len == 0)
        graph.default_link.bandwidth = usual_bandwidth;
    if (request->wants_backups)
        plan_backups(&planned, &problem, request);
    if (!planned.plan)
        plan_plainly(&planned, &problem, request);
    number_copies(&planned);
    return planned;
}

void rank_plan_clear(struct rank_plan *planned)
{
    task_plan_free(planned->plan);
    g_free(planned->places);
    g_free(planned->backups);
    g_free(planned->backup_places);
    g_clear_pointer(&planned->warnings, g_ptr_array_unref);
}
