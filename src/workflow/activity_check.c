#include "workflow/activity_check.h"

#include <errno.h>
#include <string.h>

#include "submit/file_text.h"
#include "workflow/activity_dag.h"
#include "workflow/activity_jobs.h"
#include "workflow/activity_node.h"
#include "workflow/dag_file.h"

struct check {
    const struct workflow *flow;
    const struct config *config;
    GHashTable *warned; /* several activities may share a description */
};

static void warn(void *context, const char *text)
{
    const struct check *check = context;

    if (g_hash_table_add(check->warned, g_strdup(text)))
        check->flow->warn(check->flow->context, text);
}

/* A call like any other */

/* They differ, so that files which are named after them do too. */
static struct classad *stand_in_arguments(const struct flow_activity *activity)
{
    struct classad *arguments = classad_new();

    for (guint i = 0; i < activity->parameters->len; i++)
        classad_set_int(
            arguments, g_array_index(activity->parameters, struct flow_parameter, i).variable->name,
            i + 1);
    return arguments;
}

static int declared_replicas(const struct flow_activity *activity)
{
    const struct flow_expr *option = activity->options[FLOW_REPLICAS];
    double count = 1;

    if (option && classad_expr_is_literal(option->expr))
        classad_expr_real(option->expr, NULL, NULL, &count);
    return count > 1 ? 2 : 1;
}

/* Descriptions */

static bool can_be_read(struct check *check, const struct call_entry *entry)
{
    g_autofree char *path = path_from(check->flow->charter.text[CHARTER_DIRECTORY], entry->source);
    struct xp_error warning;

    if (entry->form == RECIPE_TEXT || g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    place_fail((struct place){ entry->file, entry->line }, &warning,
               "there is no file %.400s yet, so it is not checked", entry->source);
    warn(check, warning.text);
    return false;
}

static int drop_ad(void *context XP_UNUSED, const struct classad *ad XP_UNUSED,
                   struct xp_error *err XP_UNUSED)
{
    return 0;
}

static int check_jobs(struct check *check, const struct node *node, int entry, struct xp_error *err)
{
    const struct node_occasion occasion = {
        node, &check->flow->charter, check->config, .workflow = 1, .cluster = 1, .is_preview = true,
    };

    return activity_jobs_read(&occasion, entry,
                              &(struct node_sink){ drop_ad, drop_ad, warn, check }, err);
}

/* Of all DAGs, only such a one has the arguments in its own text. */
static bool is_jdl(const struct charter *charter)
{
    g_autofree char *text =
        file_text_read(charter->list[CHARTER_FILES][0],
                       &(struct surroundings){ charter->text[CHARTER_DIRECTORY], NULL }, NULL);

    return text && !dag_file_begins(text) && file_text_is_jdl(text);
}

/* It may name files of its own that are still to be written. */
static int read_dag(struct check *check, struct workflow *dag, struct xp_error *err)
{
    struct xp_error cause;

    if (is_jdl(&dag->charter) || workflow_read(dag, check->config, &cause) == 0)
        return 0;
    if (!strstr(cause.text, strerror(ENOENT)))
        return xp_fail(err, "%s", cause.text);
    warn(check, cause.text);
    return 0;
}

static int check_dag(struct check *check, const struct node *node, struct xp_error *err)
{
    const struct charter *outer = &check->flow->charter;
    struct workflow dag;
    int rc;

    workflow_init(&dag, warn, check);
    charter_set_text(&dag.charter, CHARTER_DIRECTORY, g_strdup(outer->text[CHARTER_DIRECTORY]));
    charter_set_list(&dag.charter, CHARTER_ENVIRONMENT,
                     g_strdupv(outer->list[CHARTER_ENVIRONMENT]));
    if ((rc = activity_dag_begin(&dag.charter, outer, node, err)) == 0)
        rc = read_dag(check, &dag, err);
    workflow_clear(&dag);
    return rc;
}

static int check_activity(struct check *check, const struct flow_activity *activity,
                          struct xp_error *err)
{
    struct classad *arguments = stand_in_arguments(activity);
    const struct call_recipe *call;
    struct node node;
    int rc = 0;

    activity_node_init(&node, activity->name,
                       &(struct flow_request){ activity, .arguments = arguments,
                                               .replicas = declared_replicas(activity) });
    call = node.recipe->call;
    for (int i = 0; i < call->entry_count && rc == 0; i++) {
        if (can_be_read(check, &call->entries[i]))
            rc = node.kind == NODE_SUBDAG ? check_dag(check, &node, err)
                                          : check_jobs(check, &node, i, err);
    }
    node_clear(&node);
    classad_unref(arguments);
    return rc;
}

int activity_check_all(const struct flow_program *program, const struct workflow *flow,
                       const struct config *config, struct xp_error *err)
{
    g_autoptr(GHashTable) warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct check check = { flow, config, warned };

    for (guint i = 0; i < program->activities->len; i++) {
        if (check_activity(&check, program->activities->pdata[i], err) < 0)
            return -1;
    }
    return 0;
}
