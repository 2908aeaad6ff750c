/* workflow_jobs.c - the part of workflows.h that follows the nodes' jobs, and changes them. */
#include <string.h>

#include "job/job_attributes.h"
#include "schedd/dispatch.h"
#include "schedd/outbox.h"
#include "schedd/rivals.h"
#include "schedd/workflow_rows.h"
#include "schedd/workflows_internal.h"

struct sweep {
    job_id next;
    struct job_news news;
};

/* Logging */

void workflows_log(struct workflows *workflows, int id, const struct log_entry *entry)
{
    const struct live_workflow *workflow = workflow_find(workflows, id);

    if (workflow)
        outbox_add_unhurried(workflows->schedd->outbox, workflow->cluster->uid, workflow->nodes_log,
                             entry);
}

bool workflows_is_nodes_log(const struct workflows *workflows, int id, const char *path)
{
    const struct live_workflow *workflow = workflow_find(workflows, id);

    return workflow && strcmp(workflow->nodes_log, path) == 0;
}

/* Following */

/* Held jobs are throttled as idle ones are, since a fault that holds one may hold all. */
static void count_jobs(struct live_workflow *workflow, const struct job_counts *change)
{
    engine_count_idle_jobs(workflow->engine, (int)(change->idle + change->held));
    workflow_stir(workflow);
    for (; workflow;
         workflow = workflow_find(workflow->workflows, workflow->cluster->tie.workflow)) {
        workflow->jobs.idle += change->idle;
        workflow->jobs.running += change->running;
        workflow->jobs.held += change->held;
    }
}

/* The job of a sub-workflow does not count once it has begun, since its nodes' jobs do. */
static void count_job(struct live_workflow *workflow, enum job_state state, int change)
{
    enum job_status status = job_state_status(state);

    if (!job_state_is_workflow(state))
        count_jobs(workflow,
                   &(struct job_counts){ .idle = status == JOB_STATUS_IDLE ? change : 0,
                                         .running = status == JOB_STATUS_RUNNING ? change : 0,
                                         .held = status == JOB_STATUS_HELD ? change : 0 });
}

void workflow_count_cluster(struct workflows *workflows, const struct cluster *cluster)
{
    struct live_workflow *workflow = workflow_find(workflows, cluster->tie.workflow);

    if (!workflow)
        return;
    count_jobs(workflow, &cluster->counts);
    if (workflow_job(workflow)->state == JOB_PAUSED)
        workflow_sweep(workflow, cluster->id, ON_HOLD, NULL);
}

void workflows_note_cluster(struct workflows *workflows, const struct cluster *cluster)
{
    struct live_workflow *workflow = workflow_find(workflows, cluster->tie.workflow);

    if (!workflow)
        return;
    engine_submitted(workflow->engine, cluster->tie.node, cluster->id);
    steering_note_cluster(workflow, cluster);
    workflow_count_cluster(workflows, cluster);
    journal_add(workflow, "Node %s is queued as cluster %d",
                graph_node(workflow->graph, cluster->tie.node)->name, cluster->id);
    if (cluster->counts.held > 0)
        engine_job_held(workflow->engine, cluster->tie.node);
}

static int result_of(const struct job_step *step)
{
    int64_t code;

    if (step->to != JOB_COMPLETED)
        return RESULT_REMOVED;
    if (job_succeeded(step->ad))
        return 0;
    if (classad_int_or(step->ad, "ExitBySignal", false))
        return -(int)CLAMP(classad_int_or(step->ad, "ExitSignal", 1), 1, 128);
    code = CLAMP(classad_int_or(step->ad, "ExitCode", 1), 0, INT32_MAX);
    return code ? (int)code : 1; /* success_exit_code was another */
}

static void note_end(struct live_workflow *workflow, const struct job_step *step)
{
    const struct cluster *cluster =
        queue_cluster(workflow->schedd->queue, job_id_cluster(step->id));
    int result = result_of(step);

    if (rivals_end_counts(workflow->schedd, step, result == 0)) {
        flows_note_job_end(workflow, step, result);
        if (result != 0)
            engine_job_failed(workflow->engine, step->tie.node, job_id_proc(step->id), result);
    }
    if (!cluster || job_counts_queued(&cluster->counts) == 0)
        engine_jobs_ended(workflow->engine, step->tie.node);
}

static void note_hold(struct live_workflow *workflow, const struct job_step *step)
{
    g_autofree char *reason = classad_eval_string(step->ad, "HoldReason", NULL);

    journal_add(workflow, "Node %s: job " JOB_ID_FORMAT " is held: %s",
                graph_node(workflow->graph, step->tie.node)->name, JOB_ID_PARTS(step->id),
                reason ? reason : "");
    engine_job_held(workflow->engine, step->tie.node);
}

void workflows_note_job(struct workflows *workflows, const struct job_step *step)
{
    struct live_workflow *workflow = workflow_find(workflows, step->tie.workflow);

    if (!workflow || job_state_is_final(step->from))
        return;
    steering_note_job(workflow, step);
    if (job_state_status(step->from) == job_state_status(step->to) && !job_state_is_final(step->to))
        return;
    count_job(workflow, step->from, -1);
    count_job(workflow, step->to, 1);
    workflow_stir(workflow);
    if (job_state_is_final(step->to))
        note_end(workflow, step);
    else if (job_state_status(step->to) == JOB_STATUS_HELD &&
             workflow_job(workflow)->state != JOB_PAUSED)
        note_hold(workflow, step);
}

/* Sweeping */

/* With no cause, it is what the user did to the workflow. Reports of failures know such a reason by
 * its end, and leave the job out. */
void workflow_sweep(struct live_workflow *workflow, int cluster, enum job_trigger trigger,
                    const char *cause)
{
    struct sweep sweep = { job_id_make(cluster, 0), { trigger, .hold_code = JOB_HELD_BY_USER } };

    sweep.news.reason =
        g_strdup_printf("%s workflow %d%s%s (by user %s)", cause ? "by" : "with", workflow->id,
                        cause ? ": " : "", cause ? cause : "", workflow->cluster->owner);
    g_queue_push_tail(&workflow->workflows->sweeps, g_memdup2(&sweep, sizeof sweep));
}

void workflow_sweep_nodes(struct live_workflow *workflow, enum job_trigger trigger)
{
    for (int i = 0; i < graph_size(workflow->graph); i++) {
        const struct node_progress *progress = &graph_node(workflow->graph, i)->progress;

        if (progress->stage == STAGE_JOBS)
            workflow_sweep(workflow, progress->cluster, trigger, NULL);
    }
}

static void sweep_free(void *sweep)
{
    g_free((char *)((struct sweep *)sweep)->news.reason);
    g_free(sweep);
}

void workflows_drop_sweeps(struct workflows *workflows)
{
    g_queue_clear_full(&workflows->sweeps, sweep_free);
}

/* A job that has ended and was left in the queue is its user's to remove. */
bool workflows_sweep_step(struct workflows *workflows)
{
    struct schedd *schedd = workflows->schedd;
    struct sweep *sweep = g_queue_peek_head(&workflows->sweeps);
    struct job *job = sweep ? queue_job_from(schedd->queue, sweep->next) : NULL;

    if (!job || job->cluster->id != job_id_cluster(sweep->next)) {
        if (sweep)
            sweep_free(g_queue_pop_head(&workflows->sweeps));
        return sweep;
    }
    sweep->next = job->id + 1;
    if (job_state_is_workflow(job->state))
        workflows_change(workflows, job, &sweep->news);
    else if (!job_state_is_final(job->state))
        dispatch_move(schedd->dispatch, job, &sweep->news, false);
    return true;
}

/* What users do */

/* A steward that hangs on a file must not keep the workflow from ending. */
static void unwind(struct live_workflow *workflow, bool was_held)
{
    journal_add(workflow, "The workflow is removed");
    engine_remove(workflow->engine);
    flows_remove(workflow, was_held);
    workflow_rows_store_halt(workflow->schedd->db, workflow->id, engine_halt(workflow->engine),
                             false);
    if (workflow->errands.submits.length > 0)
        errands_start_over(workflow);
}

/* Its nodes' jobs may be held for causes of their own, so a release reaches them in any case. */
bool workflows_change(struct workflows *workflows, struct job *job, const struct job_news *news)
{
    struct live_workflow *workflow = workflow_find(workflows, job->cluster->id);
    bool was_held = job->state == JOB_PAUSED;
    bool has_moved;

    if (news->trigger == ON_FORGET && job->state == JOB_UNWINDING) {
        workflow_give_up(workflow, "the workflow is removed by force, without a rescue file");
        return true;
    }
    has_moved = lifecycle_move(workflows->schedd, job, news);
    workflow_stir(workflow);
    if (has_moved)
        workflow->errands.summonses = 0;
    if (has_moved && news->trigger == ON_REMOVE) {
        unwind(workflow, was_held);
    } else if (has_moved) {
        journal_add(workflow, "The workflow is %s", job->state == JOB_PAUSED ? "held" : "released");
        engine_pause(workflow->engine, job->state == JOB_PAUSED);
    }
    if (news->trigger == ON_RELEASE || (news->trigger == ON_HOLD && job->state == JOB_PAUSED))
        workflow_sweep_nodes(workflow, news->trigger);
    return has_moved || (news->trigger == ON_RELEASE && workflow->jobs.held > 0);
}
