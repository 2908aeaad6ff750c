#include "steward/node_submit.h"

#include "client/submission.h"
#include "wire/messages.h"
#include "workflow/activity_dag.h"
#include "workflow/activity_jobs.h"
#include "workflow/flow_file.h"
#include "workflow/rescue.h"

enum { SEND_SIZE = 64 << 10 };

struct making {
    struct steward *steward;
    const struct assignment *assignment;
};

static void warn(void *context, const char *text)
{
    steward_remark(((struct making *)context)->steward, "Warning: %s", text);
}

/* Jobs */

static int put_ad(struct steward *steward, const struct classad *ad, struct xp_error *err)
{
    struct frame_buffer *out = &steward->schedd.out;

    if (submission_put_ad(out, ad, err) < 0)
        return -1;
    if (out->size >= SEND_SIZE)
        steward_flush(steward);
    return 0;
}

static int set_cluster(void *context, const struct classad *shared, struct xp_error *err)
{
    const struct making *making = context;

    frame_put_int(steward_begin(making->steward, MSG_CLUSTER_AD),
                  making->assignment->errand.cluster);
    return put_ad(making->steward, shared, err);
}

static int add_job(void *context, const struct classad *job, struct xp_error *err)
{
    struct steward *steward = ((struct making *)context)->steward;

    steward_begin(steward, MSG_JOB_AD);
    return put_ad(steward, job, err);
}

static int submit_jobs(struct making *making, struct xp_error *err)
{
    const struct errand *errand = &making->assignment->errand;
    const struct node_occasion occasion = {
        .node = making->assignment->node,
        .charter = &making->steward->charter,
        .config = making->steward->config,
        .workflow = making->steward->id,
        .cluster = errand->cluster,
        .parent_names = errand->parent_names,
        .status = errand->status,
        .failed_nodes = errand->counts.of[NODE_FAILED],
    };
    const struct node_sink sink = { set_cluster, add_job, warn, making };

    return occasion.node->recipe->call ? activity_jobs_make(&occasion, &sink, err)
                                       : node_jobs_make(&occasion, &sink, err);
}

/* A sub-workflow */

static int inherit(struct charter *inner, const struct making *making, struct xp_error *err)
{
    const struct charter *outer = &making->steward->charter;
    const struct node *node = making->assignment->node;

    charter_set_text(inner, CHARTER_DIRECTORY, g_strdup(making->assignment->directory));
    charter_set_text(inner, CHARTER_BATCH_NAME, g_strdup(outer->text[CHARTER_BATCH_NAME]));
    charter_set_list(inner, CHARTER_ENVIRONMENT, g_strdupv(outer->list[CHARTER_ENVIRONMENT]));
    charter_set_list(inner, CHARTER_DEFINITIONS, g_strdupv(outer->list[CHARTER_DEFINITIONS]));
    inner->number[CHARTER_PRIORITY] = node_priority(outer, node);
    inner->number[CHARTER_USE_DAG_DIR] = outer->number[CHARTER_USE_DAG_DIR];
    if (!flow_file_is_named(node->recipe->source))
        inner->number[CHARTER_PLANNING] = outer->number[CHARTER_PLANNING];
    return activity_dag_begin(inner, outer, node, err);
}

static int submit_workflow(struct making *making, struct xp_error *err)
{
    struct steward *steward = making->steward;
    g_autofree char *note = NULL;
    struct workflow workflow;
    int rc;

    workflow_init(&workflow, warn, making);
    if ((rc = inherit(&workflow.charter, making, err)) == 0 &&
        (rc = workflow_read(&workflow, steward->config, err)) == 0)
        rc = rescue_resume(&workflow, &note, err);
    if (note)
        steward_remark(steward, "Node %s: %s", making->assignment->node->name, note);
    steward_flush(steward);
    if (rc == 0)
        rc = workflow_put(&steward->schedd.out, &workflow, making->assignment->errand.cluster, err);
    if (rc < 0)
        frame_buffer_clear(&steward->schedd.out);
    workflow_clear(&workflow);
    return rc;
}

static int submit(struct making *making, struct xp_error *err)
{
    struct steward *steward = making->steward;
    const struct node *node = making->assignment->node;

    lines_catch_stderr();
    if (!steward->config && !(steward->config = config_load(client_pool_dir(steward->client), err)))
        return -1;
    return node->kind == NODE_SUBDAG ? submit_workflow(making, err) : submit_jobs(making, err);
}

void node_submit(struct steward *steward, const struct assignment *assignment)
{
    struct making making = { steward, .assignment = assignment };
    struct xp_error err;
    int rc = submit(&making, &err);

    frame_put_string(steward_begin(steward, MSG_SUBMITTED), rc < 0 ? err.text : "");
}
