/* jdl.c - finds the jobs of a description: one, one for each parameter, or one for each node. */
#include "submit/jdl.h"

#include <inttypes.h>

#include "config/statements.h"
#include "submit/file_text.h"
#include "submit/jdl_graph.h"
#include "submit/jdl_job.h"
#include "submit/jdl_sandbox.h"

enum type { TYPE_JOB, TYPE_COLLECTION, TYPE_DAG };

static enum type type_of(struct jdl_ad *ad)
{
    static const char *const names[] = { "Job", "Collection", "DAG" };
    const GPtrArray *words = jdl_words(ad, classad_lookup(ad->ad, "Type"));
    const char *word = words->len > 0 ? words->pdata[0] : names[TYPE_JOB];

    if (words->len == 0 && jdl_has(ad, "Nodes") && !jdl_has(ad, "Executable"))
        jdl_fail(ad->jdl, jdl_place(ad, "Nodes"), "Nodes needs Type = \"Collection\" or \"DAG\"");
    for (size_t i = 0; i < G_N_ELEMENTS(names) && words->len <= 1; i++) {
        if (g_ascii_strcasecmp(word, names[i]) == 0)
            return i;
    }
    jdl_fail(ad->jdl, jdl_place(ad, "Type"),
             "Type must be one of Job, Collection and DAG; a kind of job goes in JobType");
    return TYPE_JOB;
}

/* Jobs */

static void refuse_to_run(struct jdl_ad *ad, const char *name, const char *what)
{
    if (ad->jdl->target->is_dry_run)
        jdl_warn(ad, name, "%s cannot run yet, so only a dry run accepts this", what);
    else
        jdl_fail(ad->jdl, jdl_place(ad, name),
                 "%s cannot run yet, so nothing was queued; a dry run checks and shows them", what);
}

static void queue_job(struct jdl_ad *job, unsigned types)
{
    struct jdl *jdl = job->jdl;
    const struct jdl_target *target = jdl->target;
    bool cannot_run = types & JDL_INTERACTIVE;

    jdl_job_translate(job, types);
    if (!jdl->is_dag)
        jdl_sandbox_note_outputs(job);
    if (cannot_run)
        refuse_to_run(job, "JobType", "Interactive jobs");
    if (!jdl->failed)
        jdl->failed = target->queue(target->context, job->place, cannot_run, &jdl->error) < 0;
}

static void queue_with_parameter(const struct jdl_ad *root, unsigned types, const char *parameter)
{
    struct jdl_ad job = jdl_ad_of(root->jdl, root->ad, root->place);

    job.parameter = parameter;
    queue_job(&job, types);
    jdl_ad_clear(&job);
}

static void queue_listed(struct jdl_ad *root, unsigned types, const struct classad_expr *list)
{
    const GPtrArray *words = jdl_words(root, list);

    if (words->len == 0)
        jdl_fail(root->jdl, jdl_place_of(root, list), "Parameters is empty, so there are no jobs");
    if (jdl_has(root, "ParameterStart") || jdl_has(root, "ParameterStep"))
        jdl_warn(root, "Parameters",
                 "ParameterStart and ParameterStep have no effect when Parameters is a list");
    for (guint i = 0; i < words->len && !root->jdl->failed; i++)
        queue_with_parameter(root, types, words->pdata[i]);
}

static void queue_counted(struct jdl_ad *root, unsigned types)
{
    struct place place = jdl_place(root, "Parameters");
    int64_t start = 0;
    int64_t step = 1;
    int64_t end = 0;

    jdl_int(root, "ParameterStart", INT32_MIN, &start);
    jdl_int(root, "ParameterStep", 1, &step);
    jdl_int(root, "Parameters", 0, &end);
    if (end <= start)
        jdl_fail(root->jdl, place,
                 "Parameters is where counting stops, so it must be above ParameterStart, %" PRId64,
                 start);
    if (end - start > SUBMIT_MAX_JOBS * step)
        jdl_fail(root->jdl, place, "a cluster holds at most %d jobs; split the work",
                 SUBMIT_MAX_JOBS);
    for (int64_t number = start; number < end && !root->jdl->failed; number += step) {
        g_autofree char *digits = g_strdup_printf("%" PRId64, number);

        queue_with_parameter(root, types, digits);
    }
}

static void submit_job(struct jdl_ad *root)
{
    const struct classad_expr *parameters = classad_lookup(root->ad, "Parameters");
    unsigned types = jdl_job_types(root);

    if (!(types & JDL_PARAMETRIC)) {
        if (parameters)
            jdl_warn(root, "Parameters", "Parameters needs JobType = \"Parametric\" to count");
        queue_job(root, types);
    } else if (!parameters) {
        jdl_fail(root->jdl, jdl_place(root, "JobType"),
                 "a Parametric job needs Parameters: a number or a list");
    } else if (classad_literal_type(parameters) == CLASSAD_LIST) {
        queue_listed(root, types, parameters);
    } else {
        queue_counted(root, types);
    }
}

/* Nodes */

static const struct classad *read_node_file(struct jdl_ad *node, const char *path)
{
    struct jdl *jdl = node->jdl;
    struct xp_error cause;
    g_autofree char *text = file_text_read(path, &jdl->target->options->around, &cause);
    const struct classad *ad =
        text ? classad_sources_parse(jdl->sources, text, path, &cause) : NULL;

    if (!text) /* for a trial */
        jdl->target->macros->traits |= MACRO_PROVISIONAL;
    if (!ad)
        jdl_fail(jdl, jdl_place(node, "File"), "%s", cause.text);
    return ad;
}

/* NULL if the node is its own description. What a file holds becomes the node's Description, so
 * that other nodes may refer to it. */
static const struct classad *find_description(struct jdl_ad *node, struct classad *ad)
{
    const struct classad_expr *written = classad_lookup(ad, "Description");
    const struct classad *description = written ? classad_expr_ad(written) : NULL;
    const char *path = jdl_string(node, "File");

    if (path && description)
        jdl_fail(node->jdl, node->place, "give the node a File or a Description, not both");
    else if (path && (description = read_node_file(node, path)))
        classad_set_ad(ad, "Description", description);
    return description;
}

/* Returns the node's job with what it inherits, for the caller to unref. */
static struct classad *job_of_node(struct jdl_ad *root, const struct classad_expr *written)
{
    struct classad *ad = classad_expr_ad(written);
    struct classad *job = classad_new();
    const struct classad *description;
    struct jdl_ad node;

    if (!ad) {
        jdl_fail(root->jdl, jdl_place_of(root, written), "a node must be an ad in [ ]");
        return job;
    }
    node = jdl_ad_of(root->jdl, ad, jdl_place_of(root, written));
    if ((description = find_description(&node, ad)))
        classad_update(job, description);
    classad_update(job, ad);
    classad_remove(job, "Description");
    jdl_job_inherit(job, root);
    jdl_ad_clear(&node);
    return job;
}

static void queue_node(struct jdl_ad *job)
{
    unsigned types = jdl_job_types(job);

    if (type_of(job) != TYPE_JOB || types & JDL_PARAMETRIC)
        jdl_fail(job->jdl, job->place,
                 "a node must be one job, not a Parametric job, a Collection or a DAG");
    if (!job->jdl->failed)
        queue_job(job, types);
}

static void submit_collection(struct jdl_ad *root)
{
    const struct classad_expr *nodes = classad_lookup(root->ad, "Nodes");
    const struct classad_expr *written;

    if (jdl_has(root, "Dependencies"))
        jdl_fail(root->jdl, jdl_place(root, "Dependencies"), "Dependencies needs Type = \"DAG\"");
    if (jdl_has(root, "MaxRunningNodes"))
        jdl_warn(root, "MaxRunningNodes", "MaxRunningNodes needs Type = \"DAG\" to count");
    if (!nodes || !classad_expr_member(nodes, 0)) {
        jdl_fail(root->jdl, jdl_place_of(root, nodes),
                 "a Collection needs a list of jobs: Nodes = { [ ... ], [ ... ] };");
        return;
    }
    for (size_t i = 0; !root->jdl->failed && (written = classad_expr_member(nodes, i)); i++) {
        struct classad *ad = job_of_node(root, written);
        struct jdl_ad job = jdl_ad_of(root->jdl, ad, jdl_place_of(root, written));

        queue_node(&job);
        jdl_ad_clear(&job);
        classad_unref(ad);
    }
}

/* Dependencies may stand among the nodes, or beside them. */
static void read_graph(struct jdl_ad *root, const struct classad *nodes, struct jdl_graph *graph)
{
    const struct classad_expr *inner = classad_lookup(nodes, "Dependencies");

    for (size_t i = 0; i < classad_count(nodes) && !root->jdl->failed; i++) {
        const struct classad_expr *written = classad_expr_at(nodes, i);
        struct place place = jdl_place_of(root, written);
        int earlier = classad_sources_find(root->jdl->sources, written)->replaced_line;

        if (earlier)
            jdl_fail(root->jdl, place, "line %d has %s already", earlier,
                     classad_name_at(nodes, i));
        else if (written != inner)
            jdl_graph_add(graph, classad_name_at(nodes, i), place, job_of_node(root, written));
    }
}

static void connect_graph(struct jdl_ad *root, const struct classad *nodes, struct jdl_graph *graph)
{
    if (!root->jdl->failed)
        jdl_graph_connect(graph, root, classad_lookup(nodes, "Dependencies"));
    if (!root->jdl->failed)
        jdl_graph_connect(graph, root, classad_lookup(root->ad, "Dependencies"));
}

static void command_string(struct jdl_ad *job, const char *command, const char *value)
{
    g_autoptr(GString) text = g_string_new(NULL);

    classad_string_print(text, value);
    jdl_expression_command(job, "NodeName", command, text->str);
}

static void note_outputs(struct jdl_ad *job, const struct jdl_node *node G_GNUC_UNUSED)
{
    jdl_sandbox_note_outputs(job);
}

static void show_node(struct jdl_ad *job, const struct jdl_node *node)
{
    command_string(job, ATTRIBUTE_MACRO_PREFIX "DAGNodeName", node->name);
    command_string(job, ATTRIBUTE_MACRO_PREFIX "DAGParentNodeNames",
                   jdl_keep(job, jdl_node_parent_names(node)));
    queue_node(job);
}

/* 0 if it has neither spelling. */
static int count_in(struct jdl_ad *ad, const char *name, const char *older_name)
{
    int64_t count = 0;

    if (!jdl_int(ad, name, 0, &count))
        jdl_int(ad, older_name, 0, &count);
    return (int)MIN(count, INT32_MAX);
}

static void hand_on_node(struct jdl_ad *job, const struct jdl_node *node)
{
    const struct submit_sink *sink = job->jdl->target->sink;
    int retries = count_in(job, "NodeRetryCount", "Node_Retry_Count");
    struct xp_error cause;

    if (sink->dag->add_node(sink->context, node->name, retries, &cause) < 0)
        jdl_fail(job->jdl, node->place, "%s", cause.text);
    queue_node(job);
}

static void begin_dag(struct jdl_ad *root)
{
    struct jdl *jdl = root->jdl;
    const struct submit_sink *sink = jdl->target->sink;
    int most_running = count_in(root, "MaxRunningNodes", "Max_Running_Nodes");

    jdl->is_dag = true;
    if (sink->dag && !jdl->failed)
        jdl->failed = sink->dag->begin(sink->context, most_running, &jdl->error) < 0;
    else if (!jdl->target->is_dry_run)
        jdl_fail(jdl, jdl_place(root, "Type"),
                 "a DAG is submitted on its own with xdag, or as a SUBDAG EXTERNAL");
}

static void visit_nodes(struct jdl *jdl, const struct jdl_graph *graph,
                        void (*visit)(struct jdl_ad *job, const struct jdl_node *node))
{
    for (guint i = 0; i < graph->nodes->len && !jdl->failed; i++) {
        const struct jdl_node *node = graph->nodes->pdata[i];
        struct jdl_ad job = jdl_ad_of(jdl, node->job, node->place);

        visit(&job, node);
        jdl_ad_clear(&job);
    }
}

static void submit_dag(struct jdl_ad *root)
{
    const struct classad_expr *written = classad_lookup(root->ad, "Nodes");
    const struct classad *nodes = written ? classad_expr_ad(written) : NULL;
    struct jdl_graph graph;

    begin_dag(root);
    jdl_graph_init(&graph);
    if (nodes)
        read_graph(root, nodes, &graph);
    if (graph.nodes->len == 0)
        jdl_fail(root->jdl, jdl_place_of(root, written),
                 "a DAG needs named nodes: Nodes = [ a = [ File = \"a.jdl\"; ]; ];");
    visit_nodes(root->jdl, &graph, note_outputs);
    if (root->jdl->target->sink->dag)
        visit_nodes(root->jdl, &graph, hand_on_node);
    connect_graph(root, nodes, &graph);
    if (!root->jdl->target->sink->dag)
        visit_nodes(root->jdl, &graph, show_node);
    jdl_graph_clear(&graph);
}

/* The description */

static void submit_root(struct jdl *jdl, const char *file)
{
    static void (*const submitters[])(struct jdl_ad *) = {
        [TYPE_JOB] = submit_job,
        [TYPE_COLLECTION] = submit_collection,
        [TYPE_DAG] = submit_dag,
    };
    struct jdl_ad root = jdl_ad_of(jdl, jdl->root, (struct place){ .file = file });

    submitters[type_of(&root)](&root);
    jdl_ad_clear(&root);
}

int jdl_submit(const char *text, const char *file, const struct jdl_target *target,
               struct xp_error *err)
{
    struct jdl jdl = {
        .target = target,
        .sources = classad_sources_new(),
        .outputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };

    if ((jdl.root = classad_sources_parse(jdl.sources, text, file, &jdl.error)))
        submit_root(&jdl, file);
    g_hash_table_unref(jdl.warned);
    g_hash_table_unref(jdl.outputs);
    classad_sources_free(jdl.sources);
    return !jdl.root || jdl.failed ? xp_fail(err, "%s", jdl.error.text) : 0;
}
