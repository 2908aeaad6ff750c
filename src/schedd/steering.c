/* steering.c - the part of workflows.h that has planned workflows follow their plans.
 *
 * The timetable says when a node may be submitted. Its job then waits for its planned host for a
 * moment, in a class that only that host matches. The job's ad is as it would be without a plan,
 * and the matchmaker grants the claim as any other. */
#include "job/job_attributes.h"
#include "schedd/classes.h"
#include "schedd/workflows_internal.h"

static bool holds_back(int number, void *context)
{
    struct live_workflow *workflow = context;

    return route_holds_back(workflow->steering.route, number, schedd_now_ms(workflow->schedd));
}

/* NULL unless that workflow is planned. */
static struct route *route_of(const struct workflows *workflows, const struct cluster_tie *tie)
{
    const struct live_workflow *workflow =
        tie->workflow ? workflow_find(workflows, tie->workflow) : NULL;

    return workflow ? workflow->steering.route : NULL;
}

/* The sub-DAG of a workflow that is not planned would have no place in its owner's order. */
void steering_begin(struct live_workflow *workflow, const struct charter *charter)
{
    const struct cluster *cluster = workflow->cluster;
    struct route *outer = route_of(workflow->workflows, &cluster->tie);

    if (charter->number[CHARTER_PLANNING] == PLANNING_NONE ||
        graph_size(workflow->graph) > ITINERARY_MOST_NODES)
        return;
    if (outer || !cluster->tie.workflow)
        workflow->steering.route = route_open(workflow->workflows->timetable, workflow->id,
                                              cluster->owner, graph_size(workflow->graph), outer);
    if (workflow->steering.route)
        engine_set_gate(workflow->engine, holds_back);
    else
        planners_warn(workflow,
                      "it runs without a plan: too many of its owner's workflows have one");
}

void steering_end(struct live_workflow *workflow)
{
    planners_leave_line(workflow);
    route_close(g_steal_pointer(&workflow->steering.route));
    g_free(workflow->steering.warning);
}

/* Cues */

static void reset(struct live_workflow *workflow, int number)
{
    route_note_reset(workflow->steering.route, number, schedd_now_ms(workflow->schedd));
    if (engine_holds_back(workflow->engine, number))
        holds_back(number, workflow);
}

/* The edit files the job anew. */
static void unsteer(struct live_workflow *workflow, int number)
{
    const struct node *node = graph_node(workflow->graph, number);
    struct job *job = queue_job(workflow->schedd->queue, job_id_make(node->progress.cluster, 0));
    struct classad *edits = classad_new();

    classad_set_text(edits, JOB_PLANNED_SECONDS, "undefined", CLASSAD_NEW, NULL);
    if (job && job->state == JOB_IDLE) {
        journal_add(workflow, "Node %s has not got its planned machine, and takes any", node->name);
        classes_remove(workflow->schedd->classes, job);
        if (!lifecycle_edit(workflow->schedd, job, edits))
            classes_add_cluster(workflow->schedd->classes, job->cluster);
    }
    classad_unref(edits);
}

bool steering_step(struct workflows *workflows)
{
    struct live_workflow *workflow;
    struct cue cue;

    if (!schedd_is_due(workflows->schedd, timetable_due_ms(workflows->timetable)))
        return false;
    if (!timetable_next(workflows->timetable, schedd_now_ms(workflows->schedd), &cue) ||
        !(workflow = workflow_find(workflows, cue.workflow)))
        return true;
    if (cue.kind == CUE_ROUND)
        workflow->steering.round_ms = 0;
    else if (cue.kind == CUE_UNSTEER)
        unsteer(workflow, cue.node);
    else if (!engine_let_go(workflow->engine, cue.node) &&
             engine_state(workflow->engine, cue.node) == NODE_UNREADY)
        reset(workflow, cue.node);
    workflow_stir(workflow);
    return true;
}

/* What becomes of nodes */

/* To the planner, a service is one of the other jobs. */
void steering_note_node(struct live_workflow *workflow, int number)
{
    const struct node *node = graph_node(workflow->graph, number);
    const struct node_progress *progress = &node->progress;
    struct route *route = workflow->steering.route;
    int64_t now_ms = route ? schedd_now_ms(workflow->schedd) : 0;

    if (!route || node->kind == NODE_SERVICE || progress->is_busy ||
        progress->stage == STAGE_SUBMIT)
        return;
    if (progress->stage == STAGE_JOBS)
        route_note_queued(route, number, now_ms);
    else if (progress->stage == STAGE_FRESH && progress->try == 0)
        reset(workflow, number);
    else
        route_note_end(route, number, 0, now_ms);
}

void steering_note_rerun(struct live_workflow *workflow)
{
    for (int i = 0; workflow->steering.route && i < graph_size(workflow->graph); i++) {
        if (engine_state(workflow->engine, i) == NODE_UNREADY)
            reset(workflow, i);
    }
}

/* Only a node of one job is followed, since it alone has one host and one time. */
void steering_note_cluster(struct live_workflow *workflow, const struct cluster *cluster)
{
    if (workflows_planned_host(workflow->workflows, cluster) &&
        (cluster->jobs->len > 1 || cluster->counts.held > 0))
        route_note_end(workflow->steering.route, cluster->tie.node, 0,
                       schedd_now_ms(workflow->schedd));
}

static int64_t run_ms_of(const struct job_step *step)
{
    double seconds = 0;

    if (step->to != JOB_COMPLETED || !job_succeeded(step->ad))
        return 0;
    classad_eval_real(step->ad, "RunSeconds", NULL, &seconds);
    return seconds > 0.001 ? (int64_t)MIN(seconds * 1000, (double)ITINERARY_LATEST_MS) : 1;
}

void steering_note_job(struct live_workflow *workflow, const struct job_step *step)
{
    struct route *route = workflow->steering.route;
    const struct cluster *cluster =
        route ? queue_cluster(workflow->schedd->queue, job_id_cluster(step->id)) : NULL;

    if (!route || (cluster && cluster->jobs->len > 1) || step->to == step->from ||
        step->to == JOB_SENT || job_state_is_workflow(step->to))
        return;
    if (step->to == JOB_RUNNING)
        route_note_start(route, step->tie.node, schedd_now_ms(workflow->schedd));
    else
        route_note_end(route, step->tie.node, run_ms_of(step), schedd_now_ms(workflow->schedd));
}

void workflows_note_sent(struct workflows *workflows, const struct cluster *cluster,
                         const char *host)
{
    struct route *route = route_of(workflows, &cluster->tie);

    if (route && cluster->jobs->len == 1)
        route_note_sent(route, cluster->tie.node, host, schedd_now_ms(workflows->schedd));
}

void workflows_note_lost_host(struct workflows *workflows, const char *host)
{
    timetable_lose_host(workflows->timetable, host);
}

const char *workflows_planned_host(const struct workflows *workflows, const struct cluster *cluster)
{
    const struct route *route = route_of(workflows, &cluster->tie);

    return route ? route_host_for(route, cluster->tie.node, NULL) : NULL;
}

void workflows_describe_node(const struct workflows *workflows, const struct cluster_tie *tie,
                             struct classad *ad)
{
    const struct route *route = route_of(workflows, tie);
    int64_t promised_ms;
    const char *host = route ? route_host_for(route, tie->node, &promised_ms) : NULL;

    if (route && !classad_lookup(ad, "KeepOutputs") &&
        graph_node(workflow_find(workflows, tie->workflow)->graph, tie->node)->children.count > 0)
        classad_set_bool(ad, "KeepOutputs", true);
    if (host) {
        classad_set_string(ad, JOB_PLANNED_MACHINE, host);
        classad_set_real(ad, JOB_PLANNED_SECONDS, (double)promised_ms / 1000);
    }
}
