/* workflows.h - the workflows that have not ended, each with its engine.
 *
 * One job stands for each in the queue. A node's progress is stored in the turn of the event that
 * changes it, so the commit that ends a parent's job also readies its children. All work on the
 * owner's files goes to the workflow's steward. */
#ifndef XP_SCHEDD_WORKFLOWS_H
#define XP_SCHEDD_WORKFLOWS_H

#include "flow/flow.h"
#include "job/event_text.h"
#include "schedd/lifecycle.h"
#include "schedd/sessions.h"
#include "workflow/charter.h"

struct workflows *workflows_load(struct schedd *schedd);
void workflows_free(struct workflows *workflows);
/* Carries out the engines' orders, for a bounded time. */
void workflows_advance(struct workflows *workflows);
/* Last in each turn. */
void workflows_store(struct workflows *workflows);
/* Begins no more scripts or submits. */
void workflows_drain(struct workflows *workflows);
bool workflows_have_errands(const struct workflows *workflows);

/* Fails if one from the same file is running. */
int workflows_check_new(struct workflows *workflows, uid_t uid, const struct charter *charter,
                        struct xp_error *err);
/* Fails if the flow of that charter could not run. */
struct budget;
int flows_check(struct budget *budget, const struct charter *charter, const struct graph *graph,
                struct xp_error *err);
/* For a cluster that has just been published. Takes over the graph, which is finished. */
void workflows_start(struct workflows *workflows, int id, const struct charter *charter,
                     struct graph *graph, struct flow_past past);

/* These do nothing for a cluster that is no node's, or for the workflow 0. */

/* It has just been published. */
void workflows_note_cluster(struct workflows *workflows, const struct cluster *cluster);
struct job_step {
    job_id id;
    struct cluster_tie tie;
    enum job_state from;
    enum job_state to;
    const struct classad *ad;
};
/* After the queue has stored it. */
void workflows_note_job(struct workflows *workflows, const struct job_step *step);
/* Adds the event to its .nodes.log. */
void workflows_log(struct workflows *workflows, int id, const struct log_entry *entry);
bool workflows_is_nodes_log(const struct workflows *workflows, int id, const char *path);

/* These do nothing unless its workflow is planned. */

/* Adds the plan's attributes to the ad of a node's new cluster. */
void workflows_describe_node(const struct workflows *workflows, const struct cluster_tie *tie,
                             struct classad *ad);
/* The only host that its idle job may take for now, or NULL. */
const char *workflows_planned_host(const struct workflows *workflows,
                                   const struct cluster *cluster);
void workflows_note_sent(struct workflows *workflows, const struct cluster *cluster,
                         const char *host);
void workflows_note_lost_host(struct workflows *workflows, const char *host);

/* How many jobs count against that owner's cap when a node is queued. The jobs that stand for
 * workflows mostly do not, or they could leave their own nodes no room. */
int64_t workflows_count_owned(const struct workflows *workflows, const char *owner);
/* Whether a steward is making a job for that owner, which is interned. */
bool workflows_expect_job(const struct workflows *workflows, const char *owner);

/* These are for the job that stands for a workflow. */

/* A user's change, which reaches its nodes' jobs too. Returns whether it changes anything. */
bool workflows_change(struct workflows *workflows, struct job *job, const struct job_news *news);
/* Sets DAG_NodesDone and its kin. */
void workflows_describe(const struct workflows *workflows, int id, struct classad *ad);
/* Its nodes that have no jobs in the queue, of which those that are still to run count as idle.
 * These two return false if it is no workflow. */
bool workflows_count_unqueued(const struct workflows *workflows, int id, struct job_counts *counts);
/* Those, and the others' jobs. */
bool workflows_count(const struct workflows *workflows, int id, struct job_counts *counts);

/* Handles MSG_FIND_WORKFLOW, MSG_LIST_NODES, MSG_RERUN_NODE, MSG_GET_OUTLINE and
 * MSG_LIST_ANSWERS. */
int workflows_serve(struct session *session, struct frame *in);
/* Handles MSG_GET_PLAN and MSG_SET_PLAN. */
int workflows_serve_plan(struct session *session, struct frame *in);

/* Returns the context for workflows_steward_handler. */
void *workflows_welcome_steward(struct workflows *workflows, struct conn *conn, uid_t uid);
extern const struct conn_handler workflows_steward_handler;

#endif
