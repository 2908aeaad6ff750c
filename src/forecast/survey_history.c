/* survey_history.c - picks the clusters whose jobs tell most, and fetches those by their ids. */
#include "client/jobs.h"
#include "forecast/survey.h"
#include "workflow/snapshot.h"

enum {
    /* Of the same file */
    MOST_WORKFLOWS = 10,
    MOST_NODES_LISTED = 100000, /* no further workflow is listed after so many */
    MOST_CLUSTERS_A_NODE = 3,
    /* Of any kind */
    MOST_RECENT_CLUSTERS = 5000, /* of all users, since no index parts them */
    MOST_CLUSTERS_A_PROGRAM = 16,

    MOST_JOBS_A_CLUSTER = 8,
    CLUSTERS_A_REQUEST = 200,
};

/* How many jobs may be fetched, for each purpose. */
enum purse { FOR_THIS_RUN, FOR_EARLIER_RUNS, FOR_KIN, FOR_SPEEDS, PURSES };
static const int purse_sizes[PURSES] = { 1000, 5000, 1000, 300 };

struct picking {
    const struct forecast_request *request;
    struct survey *survey;
    GArray *ranges;       /* struct job_range */
    GHashTable *node_of;  /* by cluster: its node or NO_NODE, if it has been considered */
    GHashTable *programs; /* how many clusters of each were picked */
    GHashTable *wanted;   /* the programs of the nodes */
    int left[PURSES];
};

/* Returns whether it was picked. */
static bool consider(struct picking *picking, enum purse purse, int cluster, int jobs, int node)
{
    int count = CLAMP(jobs, 1, MOST_JOBS_A_CLUSTER);
    struct job_range range = { job_id_make(cluster, 0), job_id_make(cluster, count - 1) };

    if (cluster == 0 || g_hash_table_contains(picking->node_of, GINT_TO_POINTER(cluster)))
        return false;
    g_hash_table_insert(picking->node_of, GINT_TO_POINTER(cluster), GINT_TO_POINTER(node));
    if (picking->left[purse] <= 0)
        return false;
    picking->left[purse] -= count;
    g_array_append_val(picking->ranges, range);
    return true;
}

/* `run` is the node of some workflow, and `number` the one that has its name now. */
static bool consider_node(struct picking *picking, enum purse purse, const struct node *run,
                          int number)
{
    const struct preview *preview = picking->survey->previews.of[number];

    return run->progress.stage == STAGE_SUCCEEDED &&
           consider(picking, purse, run->progress.cluster, preview ? preview->jobs : 1, number);
}

/* Runs of the same file */

static void pick_from_this_run(struct picking *picking)
{
    const struct graph *graph = picking->request->graph;

    for (int i = graph_size(graph) - 1; i >= 0; i--)
        consider_node(picking, FOR_THIS_RUN, graph_node(graph, i), i);
}

/* `lacking` has the numbers of the chosen nodes by their names, until they have clusters enough. */
static void pick_from_run(struct picking *picking, const struct graph *run, GHashTable *lacking,
                          int *picked)
{
    for (int i = 0; i < graph_size(run); i++) {
        const struct node *node = graph_node(run, i);
        void *found;

        if (g_hash_table_lookup_extended(lacking, node->name, NULL, &found) &&
            consider_node(picking, FOR_EARLIER_RUNS, node, GPOINTER_TO_INT(found)) &&
            ++picked[GPOINTER_TO_INT(found)] == MOST_CLUSTERS_A_NODE)
            g_hash_table_remove(lacking, node->name);
    }
}

/* A workflow may leave the history between two questions, so a failure only ends the search. One
 * of the schedd's shows again at the next question. */
static void pick_from_earlier_runs(struct picking *picking, struct client *client)
{
    const struct forecast_request *request = picking->request;
    const struct node_numbers *chosen = &picking->survey->previews.chosen;
    const char *identity = request->charter->text[CHARTER_IDENTITY];
    g_autoptr(GHashTable) lacking = g_hash_table_new(g_str_hash, g_str_equal);
    int *picked = g_new0(int, graph_size(request->graph));
    int later = request->id;
    int listed = 0;
    bool goes_on = *identity;

    for (int i = 0; i < chosen->count; i++)
        g_hash_table_insert(lacking, (char *)graph_node(request->graph, chosen->at[i])->name,
                            GINT_TO_POINTER(chosen->at[i]));
    for (int runs = 0; goes_on && runs < MOST_WORKFLOWS; runs++) {
        struct snapshot run = { 0 };
        struct xp_error err;

        goes_on = g_hash_table_size(lacking) > 0 && listed < MOST_NODES_LISTED &&
                  picking->left[FOR_EARLIER_RUNS] > 0 &&
                  snapshot_find_before(&run, client, later, identity, &err) > 0 &&
                  snapshot_fetch_nodes(&run, client, &err) == 0;
        if (goes_on) {
            pick_from_run(picking, run.graph, lacking, picked);
            listed += graph_size(run.graph);
            later = run.id;
        }
        snapshot_clear(&run);
    }
    g_free(picked);
}

/* Other jobs */

static void list_wanted_programs(struct picking *picking)
{
    const GPtrArray *previews = picking->survey->previews.owned;

    for (guint i = 0; i < previews->len; i++) {
        const struct preview *preview = previews->pdata[i];
        char *program = preview->job ? classad_eval_string(preview->job, "Cmd", NULL) : NULL;

        if (program)
            g_hash_table_add(picking->wanted, program);
    }
}

static void consider_batch(const struct job_batch *batch, void *context)
{
    struct picking *picking = context;
    int picked = GPOINTER_TO_INT(g_hash_table_lookup(picking->programs, batch->command));
    bool is_kin = g_hash_table_contains(picking->wanted, batch->command);

    if (batch->counts.succeeded > 0 && g_str_equal(batch->owner, g_get_user_name()) &&
        picked < MOST_CLUSTERS_A_PROGRAM &&
        consider(picking, is_kin ? FOR_KIN : FOR_SPEEDS, batch->cluster, batch->last_proc + 1,
                 NO_NODE))
        g_hash_table_insert(picking->programs, g_strdup(batch->command),
                            GINT_TO_POINTER(picked + 1));
}

/* The limit counts only what is selected, so a selection by owner would bound nothing. */
static int pick_from_recent_clusters(struct picking *picking, struct client *client,
                                     struct xp_error *err)
{
    struct job_selection all;
    int rc;

    list_wanted_programs(picking);
    job_selection_init(&all);
    rc = client_list_batches(client, JOB_SOURCE_HISTORY, &all, MOST_RECENT_CLUSTERS, consider_batch,
                             picking, err);
    job_selection_clear(&all);
    return rc;
}

/* Fetching */

static void take_job(const struct classad *job, void *context)
{
    const struct picking *picking = context;
    int id = picking->request->id;
    void *node = GINT_TO_POINTER(NO_NODE);

    g_hash_table_lookup_extended(picking->node_of,
                                 GINT_TO_POINTER(classad_int_or(job, "ClusterId", 0)), NULL, &node);
    history_add(&picking->survey->history, job, GPOINTER_TO_INT(node),
                id != 0 && classad_int_or(job, "DAGManJobId", 0) == id);
}

/* Each page of an answer costs the whole selection again, so selections are kept short. */
static int fetch_jobs(struct picking *picking, struct client *client, struct xp_error *err)
{
    const GArray *ranges = picking->ranges;
    int rc = 0;

    for (guint first = 0; first < ranges->len && rc == 0; first += CLUSTERS_A_REQUEST) {
        struct job_selection some;

        job_selection_init(&some);
        g_array_append_vals(some.ranges, &g_array_index(ranges, struct job_range, first),
                            MIN(ranges->len - first, CLUSTERS_A_REQUEST));
        rc = client_list_jobs(client, JOB_SOURCE_HISTORY, &some, -1, take_job, picking, err);
        job_selection_clear(&some);
    }
    return rc;
}

int survey_ask_history(struct survey *survey, const struct forecast_request *request,
                       struct client *client, struct xp_error *err)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(struct job_range));
    g_autoptr(GHashTable) node_of = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct picking picking = { request, survey, ranges, node_of, programs, .wanted = wanted };

    for (int i = 0; i < PURSES; i++)
        picking.left[i] = purse_sizes[i];
    if (request->graph) {
        pick_from_this_run(&picking);
        pick_from_earlier_runs(&picking, client);
    }
    if (pick_from_recent_clusters(&picking, client, err) < 0)
        return -1;
    return fetch_jobs(&picking, client, err);
}
