/* node_jobs.h - turns a node's recipe into the ads of its one cluster, with DAGMan's macros and
 * attributes. */
#ifndef XP_WORKFLOW_NODE_JOBS_H
#define XP_WORKFLOW_NODE_JOBS_H

#include "classad/classad.h"
#include "config/config.h"
#include "submit/submit.h"
#include "workflow/charter.h"

/* All is borrowed. */
struct node_occasion {
    const struct node *node; /* with its recipe; no sub-workflow */
    const struct charter *charter;
    const struct config *config;
    int workflow;
    int cluster;
    const char *parent_names; /* NULL if they are too many */
    enum workflow_status status;
    int failed_nodes;
    bool is_preview;                        /* as in submit_options */
    const struct submit_activity *activity; /* NULL for what the charter says */
};

/* As in submit_sink. */
struct node_sink {
    int (*set_cluster)(void *context, const struct classad *shared, struct xp_error *err);
    int (*add_job)(void *context, const struct classad *job, struct xp_error *err);
    void (*warn)(void *context, const char *text);
    void *context;
};

int node_jobs_make(const struct node_occasion *occasion, const struct node_sink *sink,
                   struct xp_error *err);
/* Fills in what a flow has handed down to the DAG, and returns it; NULL if no flow called it. */
const struct submit_activity *node_jobs_activity(const struct charter *charter,
                                                 struct submit_activity *activity);
/* Absolute. Free it with g_free(). */
char *node_directory(const struct charter *charter, const struct node *node);
/* Its own and its workflow's together. */
int node_priority(const struct charter *charter, const struct node *node);

#endif
