#include "workflow/jdl_dag.h"

#include "workflow/node_jobs.h"

struct reading {
    struct workflow *workflow;
    struct dag_settings *settings;
    struct classad *shared;
    bool is_dag;
};

static int begin(void *context, int most_running, struct xp_error *err XP_UNUSED)
{
    struct reading *reading = context;

    reading->is_dag = true;
    if (most_running > 0)
        dag_settings_offer(reading->settings, CHARTER_MAX_JOBS, most_running);
    return 0;
}

static int add_node(void *context, const char *name, int retries, struct xp_error *err)
{
    struct graph *graph = ((struct reading *)context)->workflow->graph;
    int number =
        *name ? graph_add(graph, name, NODE_JOB, err) : xp_fail(err, "a node needs a name");

    if (number >= 0)
        graph_node(graph, number)->rules.retries = retries;
    return MIN(number, 0);
}

static int add_dependency(void *context, const GArray *parents, const GArray *children,
                          struct xp_error *err)
{
    return graph_connect(((struct reading *)context)->workflow->graph,
                         &(struct node_numbers){ (int *)parents->data, (int)parents->len },
                         &(struct node_numbers){ (int *)children->data, (int)children->len }, err);
}

static int reserve(void *context, struct xp_error *err)
{
    const struct reading *reading = context;

    if (reading->is_dag)
        return 1;
    return xp_fail(err, "%s is JDL, but not of Type \"DAG\"; queue it with xsubmit",
                   reading->workflow->charter.list[CHARTER_FILES][0]);
}

static int set_cluster(void *context, const struct classad *shared, struct xp_error *err XP_UNUSED)
{
    struct reading *reading = context;

    classad_unref(reading->shared);
    reading->shared = classad_ref(shared);
    return 0;
}

static int add_job(void *context, const struct classad *changes, struct xp_error *err XP_UNUSED)
{
    const struct reading *reading = context;
    struct graph *graph = reading->workflow->graph;
    struct classad *job = classad_copy(reading->shared);
    struct classad_expr *absent = classad_expr_parse("undefined", CLASSAD_NEW, NULL);
    g_autofree char *text = NULL;
    struct recipe recipe = { .form = RECIPE_AD };

    classad_update(job, changes);
    for (size_t i = 0; i < classad_count(changes); i++) {
        if (classad_expr_equal(classad_expr_at(changes, i), absent))
            classad_remove(job, classad_name_at(changes, i));
    }
    text = classad_to_text(job);
    recipe.source = graph_keep(graph, text);
    graph_node(graph, graph_size(graph) - 1)->recipe = g_memdup2(&recipe, sizeof recipe);
    classad_expr_unref(absent);
    classad_unref(job);
    return 0;
}

static void warn(void *context, const char *text)
{
    const struct workflow *workflow = ((struct reading *)context)->workflow;

    workflow->warn(workflow->context, text);
}

/* A node's files may be made by its parents, so they are not looked for. */
int jdl_dag_read(struct workflow *workflow, const struct config *config,
                 struct dag_settings *settings, struct xp_error *err)
{
    static const struct submit_dag_sink dag = { begin, add_node, add_dependency };
    const struct charter *charter = &workflow->charter;
    struct reading reading = { workflow, .settings = settings };
    const struct submit_sink sink = { reserve, set_cluster, add_job, warn, &reading, &dag };
    struct submit_activity handed_down;
    const struct submit_options options = {
        .around = { charter->text[CHARTER_DIRECTORY], charter->list[CHARTER_ENVIRONMENT] },
        .config = config,
        .user = g_get_user_name(),
        .definitions = charter->list[CHARTER_DEFINITIONS],
        .skips_file_checks = true,
        .is_for_real = true,
        .activity = node_jobs_activity(charter, &handed_down),
    };
    int rc = submit_file(charter->list[CHARTER_FILES][0], &options, &sink, err);

    classad_unref(reading.shared);
    return rc;
}
