#include "tools/dag_retry.h"

#include <stdlib.h>

#include "tools/cli.h"
#include "workflow/activity_dag.h"
#include "workflow/dag_settings.h"
#include "workflow/rescue.h"

static char *tell_count(const char *node, int count)
{
    if (count == 1)
        return g_strdup_printf("running %s again", node);
    return g_strdup_printf("running %s again, and the %d node%s that depend%s on it", node,
                           count - 1, count == 2 ? "" : "s", count == 2 ? "s" : "");
}

static int retry_live(struct client *client, const struct snapshot *snapshot, const char *node,
                      struct dag_run how)
{
    struct xp_error err;
    int count = snapshot_rerun(snapshot, client, node, &err);
    g_autofree char *note = count < 0 ? NULL : tell_count(node, count);

    if (count < 0)
        return cli_fail(&err);
    xp_note("workflow %d: %s", snapshot->id, note);
    return how.waits ? dag_run_wait(client, snapshot->id) : EXIT_SUCCESS;
}

/* A batch's usual name has the id, and is made anew. */
static void take_over_options(struct charter *fresh, const struct snapshot *snapshot)
{
    const struct charter *earlier = &snapshot->charter;
    g_autofree char *id = g_strdup_printf("+%d", snapshot->id);

    charter_set_text(fresh, CHARTER_DIRECTORY, g_strdup(earlier->text[CHARTER_DIRECTORY]));
    charter_set_list(fresh, CHARTER_FILES, g_strdupv(earlier->list[CHARTER_FILES]));
    charter_set_list(fresh, CHARTER_ENVIRONMENT, g_strdupv(earlier->list[CHARTER_ENVIRONMENT]));
    activity_dag_copy_call(fresh, earlier);
    if (!fresh->list[CHARTER_DEFINITIONS][0])
        charter_set_list(fresh, CHARTER_DEFINITIONS, g_strdupv(earlier->list[CHARTER_DEFINITIONS]));
    if (!*fresh->text[CHARTER_BATCH_NAME] &&
        !g_str_has_suffix(earlier->text[CHARTER_BATCH_NAME], id))
        charter_set_text(fresh, CHARTER_BATCH_NAME, g_strdup(earlier->text[CHARTER_BATCH_NAME]));
    for (int i = 0; i < DAG_SETTINGS; i++) {
        if (fresh->number[i] == SETTING_NOT_GIVEN && earlier->number[CHARTER_OPTION_BITS] >> i & 1)
            fresh->number[i] = earlier->number[i];
    }
    fresh->number[CHARTER_USE_DAG_DIR] = earlier->number[CHARTER_USE_DAG_DIR];
    if (fresh->number[CHARTER_PLANNING] == PLANNING_NONE)
        fresh->number[CHARTER_PLANNING] = earlier->number[CHARTER_PLANNING];
    if (fresh->number[CHARTER_PRIORITY] == 0)
        fresh->number[CHARTER_PRIORITY] = earlier->number[CHARTER_PRIORITY];
}

/* Nodes are known by name, since the files may have changed. One that failed stays so. */
static void take_over_progress(struct graph *fresh, const struct snapshot *earlier)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    for (int i = 0; i < graph_size(earlier->graph); i++)
        g_hash_table_insert(by_name, (char *)graph_node(earlier->graph, i)->name,
                            graph_node(earlier->graph, i));
    for (int i = 0; i < graph_size(fresh); i++) {
        struct node *node = graph_node(fresh, i);
        const struct node *before = g_hash_table_lookup(by_name, node->name);

        if (!before || node->kind > NODE_SUBDAG || node->progress.stage != STAGE_FRESH)
            continue;
        node->progress.is_stale = before->progress.is_stale;
        if (before->progress.stage >= STAGE_SUCCEEDED) {
            node->progress = before->progress;
            node->complaint = snapshot_extras(earlier, before)->complaint;
        }
    }
}

/* Returns how many are to run again. */
static int start_over_from(struct graph *graph, int number)
{
    struct node_numbers nodes = graph_dependants(graph, number);

    for (int i = 0; i < nodes.count; i++) {
        struct node *node = graph_node(graph, nodes.at[i]);

        node_note_rerun(node, i == 0);
        node->progress = (struct node_progress){ .cluster = node->progress.cluster,
                                                 .is_stale = node->progress.is_stale };
        node->complaint = NULL;
    }
    g_free(nodes.at);
    return nodes.count;
}

static int check_unblocked(struct graph *graph, int number, struct xp_error *err)
{
    struct engine *engine =
        engine_new(graph, &(struct throttles){ 0 }, (struct halt){ 0 }, NULL, NULL);
    int rc = engine_check_unblocked(engine, number, err);

    engine_free(engine);
    return rc;
}

int dag_retry_node(struct client *client, struct snapshot *earlier, const char *node,
                   struct workflow *fresh, const struct config *config, struct dag_run how)
{
    g_autofree char *folder = g_path_get_dirname(earlier->charter.text[CHARTER_JOURNAL]);
    g_autofree char *note = NULL;
    struct xp_error err;
    int number;

    if (charter_is_flow(&earlier->charter)) {
        xp_fail(&err,
                "%s is a flow, which has no nodes to retry; delete the activity's line from its "
                "rescue file and run it again, or start afresh with -force",
                earlier->charter.list[CHARTER_FILES][0]);
        return cli_fail(&err);
    }
    if (!earlier->has_ended)
        return retry_live(client, earlier, node, how);
    take_over_options(&fresh->charter, earlier);
    if (!fresh->journal_folder)
        fresh->journal_folder = graph_keep(fresh->graph, folder);
    if (snapshot_fetch_nodes(earlier, client, &err) < 0 || workflow_read(fresh, config, &err) < 0 ||
        (number = graph_find(fresh->graph, node, &err)) < 0)
        return cli_fail(&err);
    take_over_progress(fresh->graph, earlier);
    note = tell_count(node, start_over_from(fresh->graph, number));
    if (check_unblocked(fresh->graph, number, &err) < 0)
        return cli_fail(&err);
    rescue_plan(&fresh->charter);
    return dag_run_queue(fresh, note, how);
}
