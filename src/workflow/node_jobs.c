#include "workflow/node_jobs.h"

#include "config/value_text.h"

#define CHANGES_CLUSTER "changes the executable, but a node's jobs must be one cluster"

struct making {
    const struct node_occasion *occasion;
    const struct node_sink *sink;
    bool has_cluster;
};

char *node_directory(const struct charter *charter, const struct node *node)
{
    const char *own = node->recipe->directory;

    return own && *own ? path_from(charter->text[CHARTER_DIRECTORY], own)
                       : g_strdup(charter->text[CHARTER_DIRECTORY]);
}

int node_priority(const struct charter *charter, const struct node *node)
{
    int64_t sum = (int64_t)charter->number[CHARTER_PRIORITY] + node->rules.priority;

    return (int)CLAMP(sum, INT32_MIN, INT32_MAX);
}

const struct submit_activity *node_jobs_activity(const struct charter *charter,
                                                 struct submit_activity *activity)
{
    *activity = (struct submit_activity){ .folder = charter->text[CHARTER_FLOW_FOLDER],
                                          .arguments = charter->list[CHARTER_ARGUMENTS],
                                          .requirements = charter->text[CHARTER_REQUIREMENTS] };
    return *activity->folder ? activity : NULL;
}

/* Ads */

static int reserve(void *context, struct xp_error *err)
{
    struct making *making = context;
    const struct recipe *recipe = making->occasion->node->recipe;

    if (making->has_cluster && recipe->form == RECIPE_TEXT)
        return place_fail((struct place){ recipe->file, recipe->line }, err,
                          "the description " CHANGES_CLUSTER);
    if (making->has_cluster)
        return xp_fail(err, "%s " CHANGES_CLUSTER, recipe->source);
    making->has_cluster = true;
    return making->occasion->cluster;
}

static int set_cluster(void *context, const struct classad *shared, struct xp_error *err)
{
    const struct making *making = context;
    const struct node_occasion *occasion = making->occasion;
    const struct charter *charter = occasion->charter;
    g_autofree char *log = g_strconcat(charter->text[CHARTER_STEM], NODES_LOG_SUFFIX, NULL);
    struct classad *ad = classad_copy(shared);
    int rc;

    if (!classad_lookup(ad, "JobBatchName"))
        classad_set_string(ad, "JobBatchName", charter->text[CHARTER_BATCH_NAME]);
    if (classad_int_or(ad, "JobPrio", 0) == 0)
        classad_set_int(ad, "JobPrio", node_priority(charter, occasion->node));
    if (occasion->parent_names)
        classad_set_string(ad, "DAGParentNodeNames", occasion->parent_names);
    classad_set_string(ad, "DAGManNodesLog", log);
    classad_set_int(ad, "DAGManNodeRetry", occasion->node->progress.try);
    rc = making->sink->set_cluster(making->sink->context, ad, err);
    classad_unref(ad);
    return rc;
}

static int add_job(void *context, const struct classad *job, struct xp_error *err)
{
    const struct node_sink *sink = ((struct making *)context)->sink;

    return sink->add_job(sink->context, job, err);
}

static void warn(void *context, const char *text)
{
    const struct node_sink *sink = ((struct making *)context)->sink;

    sink->warn(sink->context, text);
}

/* Macros */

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
static char **definitions_of(const struct node_occasion *occasion)
{
    const struct node *node = occasion->node;
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();

    add_text(all, "JOB", node->name);
    add_text(all, "NODE_NAME", node->name);
    add_text(all, "DAG_PARENT_NAMES", occasion->parent_names ? occasion->parent_names : "");
    g_strv_builder_add(all, "DAG_NODE_NAME=$(NODE_NAME)");
    add_number(all, "RETRY", node->progress.try);
    add_number(all, "DAG_STATUS", occasion->status);
    add_number(all, "FAILED_COUNT", occasion->failed_nodes);
    add_number(all, "DAGManJobId", occasion->workflow);
    g_strv_builder_addv(all, (const char **)occasion->charter->list[CHARTER_DEFINITIONS]);
    add_vars(all, node->recipe->definitions, node->name);
    return g_strv_builder_end(all);
}

/* Recipes */

static int read_description(struct making *making, struct xp_error *err)
{
    const struct node_occasion *occasion = making->occasion;
    const struct recipe *recipe = occasion->node->recipe;
    const struct submit_sink sink = { reserve, set_cluster, add_job, warn, making, NULL };
    bool is_inline = recipe->form == RECIPE_TEXT;
    g_autofree char *directory = node_directory(occasion->charter, occasion->node);
    g_auto(GStrv) definitions = definitions_of(occasion);
    g_auto(GStrv) appendices = appendices_of(occasion->node);
    struct submit_activity handed_down;
    const struct submit_options options = {
        .around = { directory, occasion->charter->list[CHARTER_ENVIRONMENT] },
        .config = occasion->config,
        .user = g_get_user_name(),
        .definitions = definitions,
        .appendices = appendices,
        .text = is_inline ? recipe->source : NULL,
        .text_line = recipe->line,
        .cluster = occasion->cluster,
        .are_presets = true,
        .skips_file_checks = occasion->is_preview,
        .is_for_real = true,
        .is_preview = occasion->is_preview,
        .activity = occasion->activity ? occasion->activity
                                       : node_jobs_activity(occasion->charter, &handed_down),
    };

    return submit_file(is_inline ? recipe->file : recipe->source, &options, &sink, err);
}

static int read_ad(struct making *making, struct xp_error *err)
{
    struct classad *ad = classad_parse(making->occasion->node->recipe->source, CLASSAD_NEW, err);
    struct classad *job = classad_new();
    int rc = ad && set_cluster(making, ad, err) == 0 ? add_job(making, job, err) : -1;

    classad_unref(job);
    classad_unref(ad);
    return rc;
}

int node_jobs_make(const struct node_occasion *occasion, const struct node_sink *sink,
                   struct xp_error *err)
{
    const struct node *node = occasion->node;
    struct making making = { occasion, .sink = sink };

    if (node->recipe->form == RECIPE_AD)
        return read_ad(&making, err);
    if (check_vars(node->recipe->definitions, node->name, err) < 0 ||
        check_vars(node->recipe->appendices, node->name, err) < 0)
        return -1;
    return read_description(&making, err);
}
