#include "steward/node_submit.h"

#include <string.h>

#include "client/submission.h"
#include "config/macros.h"
#include "config/value_text.h"
#include "submit/submit.h"
#include "wire/messages.h"
#include "workflow/rescue.h"

enum { SEND_SIZE = 64 << 10 };

struct making {
    struct steward *steward;
    const struct assignment *assignment;
    bool has_cluster;
};

static int priority_of(const struct making *making)
{
    int64_t sum = (int64_t)making->steward->charter.number[CHARTER_PRIORITY] +
                  making->assignment->node->rules.priority;

    return (int)CLAMP(sum, INT32_MIN, INT32_MAX);
}

static void warn(void *context, const char *text)
{
    steward_remark(((struct making *)context)->steward, "Warning: %s", text);
}

/* Jobs */

static int reserve(void *context, struct xp_error *err)
{
    struct making *making = context;

    if (making->has_cluster)
        return xp_fail(err, "%s changes the executable, but a node's jobs must be one cluster",
                       making->assignment->node->recipe->source);
    making->has_cluster = true;
    return making->assignment->errand.cluster;
}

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
    const struct charter *charter = &making->steward->charter;
    const struct errand *errand = &making->assignment->errand;
    g_autofree char *log = g_strconcat(charter->text[CHARTER_STEM], NODES_LOG_SUFFIX, NULL);
    struct classad *ad = classad_copy(shared);
    int rc;

    if (!classad_lookup(ad, "JobBatchName"))
        classad_set_string(ad, "JobBatchName", charter->text[CHARTER_BATCH_NAME]);
    if (classad_int_or(ad, "JobPrio", 0) == 0)
        classad_set_int(ad, "JobPrio", priority_of(making));
    if (errand->parent_names)
        classad_set_string(ad, "DAGParentNodeNames", errand->parent_names);
    classad_set_string(ad, "DAGManNodesLog", log);
    classad_set_int(ad, "DAGManNodeRetry", errand->record.progress.try);
    frame_put_int(steward_begin(making->steward, MSG_CLUSTER_AD), errand->cluster);
    rc = put_ad(making->steward, ad, err);
    classad_unref(ad);
    return rc;
}

static int add_job(void *context, const struct classad *job, struct xp_error *err)
{
    struct steward *steward = ((struct making *)context)->steward;

    steward_begin(steward, MSG_JOB_AD);
    return put_ad(steward, job, err);
}

static int check_vars(const GPtrArray *vars, const char *node, struct xp_error *err)
{
    g_autofree char *quoted = vars ? submit_quote(node) : NULL;
    size_t length = 0;

    for (guint i = 0; vars && i < vars->len; i++)
        length += value_text_replaced_length(vars->pdata[i], "$(JOB)", quoted);
    if (length > MACROS_MAX_WORK)
        return xp_fail(err, "its VARS are over the limit of %d MiB", MACROS_MAX_WORK >> 20);
    return 0;
}

/* $(JOB) is replaced as text, since macros ignore case and users have ones called `job`. */
static void add_vars(GStrvBuilder *builder, const GPtrArray *vars, const char *node)
{
    g_autofree char *quoted = vars ? submit_quote(node) : NULL;

    for (guint i = 0; vars && i < vars->len; i++) {
        g_autoptr(GString) text = g_string_new(vars->pdata[i]);

        value_text_replace(text, "$(JOB)", quoted);
        g_strv_builder_add(builder, text->str);
    }
}

static char **appendices_of(const struct node *node)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();

    add_vars(all, node->recipe->appendices, node->name);
    return g_strv_builder_end(all);
}

static void add_number(GStrvBuilder *builder, const char *name, int value)
{
    g_autofree char *text = g_strdup_printf("%s=%d", name, value);

    g_strv_builder_add(builder, text);
}

static void add_text(GStrvBuilder *builder, const char *name, const char *value)
{
    g_autofree char *quoted = submit_quote(value);
    g_autofree char *text = g_strconcat(name, "=", quoted, NULL);

    g_strv_builder_add(builder, text);
}

/* DAGMan's macros, and then the user's. */
static char **definitions_of(const struct making *making)
{
    const struct errand *errand = &making->assignment->errand;
    const struct node *node = making->assignment->node;
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();

    add_text(all, "JOB", node->name);
    add_text(all, "NODE_NAME", node->name);
    add_text(all, "DAG_PARENT_NAMES", errand->parent_names ? errand->parent_names : "");
    g_strv_builder_add(all, "DAG_NODE_NAME=$(NODE_NAME)");
    add_number(all, "RETRY", node->progress.try);
    add_number(all, "DAG_STATUS", errand->status);
    add_number(all, "FAILED_COUNT", errand->counts.of[NODE_FAILED]);
    add_number(all, "DAGManJobId", making->steward->id);
    g_strv_builder_addv(all, (const char **)making->steward->charter.list[CHARTER_DEFINITIONS]);
    add_vars(all, node->recipe->definitions, node->name);
    return g_strv_builder_end(all);
}

static int read_description(struct making *making, struct xp_error *err)
{
    const struct recipe *recipe = making->assignment->node->recipe;
    const struct submit_sink sink = { reserve, set_cluster, add_job, warn, making, NULL };
    bool is_inline = recipe->form == RECIPE_TEXT;
    g_auto(GStrv) definitions = definitions_of(making);
    g_auto(GStrv) appendices = appendices_of(making->assignment->node);
    const struct submit_options options = {
        .around = { making->assignment->directory,
                    making->steward->charter.list[CHARTER_ENVIRONMENT] },
        .config = making->steward->config,
        .user = g_get_user_name(),
        .definitions = definitions,
        .appendices = appendices,
        .text = is_inline ? recipe->source : NULL,
        .text_line = recipe->line,
        .cluster = making->assignment->errand.cluster,
        .are_presets = true,
        .is_for_real = true,
    };

    return submit_file(is_inline ? recipe->file : recipe->source, &options, &sink, err);
}

static int submit_description(struct making *making, struct xp_error *err)
{
    const struct node *node = making->assignment->node;

    if (check_vars(node->recipe->definitions, node->name, err) < 0 ||
        check_vars(node->recipe->appendices, node->name, err) < 0)
        return -1;
    return read_description(making, err);
}

static int submit_ad(struct making *making, struct xp_error *err)
{
    struct classad *ad = classad_parse(making->assignment->node->recipe->source, CLASSAD_NEW, err);
    struct classad *job = classad_new();
    int rc = ad && set_cluster(making, ad, err) == 0 ? add_job(making, job, err) : -1;

    classad_unref(job);
    classad_unref(ad);
    return rc;
}

/* A sub-workflow */

static void inherit(struct charter *inner, const struct making *making)
{
    const struct charter *outer = &making->steward->charter;
    const struct node *node = making->assignment->node;

    charter_set_text(inner, CHARTER_DIRECTORY, g_strdup(making->assignment->directory));
    charter_set_text(inner, CHARTER_BATCH_NAME, g_strdup(outer->text[CHARTER_BATCH_NAME]));
    charter_append(inner, CHARTER_FILES, node->recipe->source);
    charter_set_list(inner, CHARTER_ENVIRONMENT, g_strdupv(outer->list[CHARTER_ENVIRONMENT]));
    charter_set_list(inner, CHARTER_DEFINITIONS, g_strdupv(outer->list[CHARTER_DEFINITIONS]));
    inner->number[CHARTER_PRIORITY] = priority_of(making);
    inner->number[CHARTER_USE_DAG_DIR] = outer->number[CHARTER_USE_DAG_DIR];
    inner->number[CHARTER_FORCE] = node->progress.is_stale;
}

static int submit_workflow(struct making *making, struct xp_error *err)
{
    struct steward *steward = making->steward;
    g_autofree char *note = NULL;
    struct workflow workflow;
    int rc;

    workflow_init(&workflow, warn, making);
    inherit(&workflow.charter, making);
    if ((rc = workflow_read(&workflow, steward->config, err)) == 0)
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
    if (node->kind == NODE_SUBDAG)
        return submit_workflow(making, err);
    return node->recipe->form == RECIPE_AD ? submit_ad(making, err)
                                           : submit_description(making, err);
}

void node_submit(struct steward *steward, const struct assignment *assignment)
{
    struct making making = { steward, .assignment = assignment };
    struct xp_error err;
    int rc = submit(&making, &err);

    frame_put_string(steward_begin(steward, MSG_SUBMITTED), rc < 0 ? err.text : "");
}
