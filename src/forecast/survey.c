#include "forecast/survey.h"

#include "client/jobs.h"
#include "client/pool.h"
#include "match/explain_pool.h"

enum {
    MOST_BUSY_CLUSTERS = 2000,
    MOST_RUNNING_JOBS = 10000,
    MOST_PASSED_OVER = 1000, /* in a cluster, in the search for its running jobs */
};

void survey_init(struct survey *survey, const struct forecast_request *request)
{
    previews_read(&survey->previews, request);
    history_init(&survey->history);
    survey->slots = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    survey->unplanned_slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void survey_clear(struct survey *survey)
{
    previews_clear(&survey->previews);
    history_clear(&survey->history);
    g_ptr_array_unref(survey->slots);
    g_hash_table_unref(survey->unplanned_slots);
}

static int ask_for_slots(struct survey *survey, bool counts_load, struct client *client,
                         struct xp_error *err)
{
    g_autoptr(GString) constraint = g_string_new(EXPLAIN_POOL_CONSTRAINT);
    GPtrArray *slots;

    if (counts_load)
        classad_string_print(g_string_append(constraint, " || RemoteOwner =?= "),
                             survey->previews.user);
    if (!(slots = client_list_slots(client, constraint->str, err)))
        return -1;
    g_ptr_array_extend_and_steal(survey->slots, slots);
    return 0;
}

/* The user's other jobs. A slot does not tell whose job it runs, and between two of a workflow's
 * it runs none; so it counts as theirs unless another job is found on it. */

struct search {
    const struct forecast_request *request;
    struct survey *survey;
    GHashTable *own_clusters; /* their nodes, by their ids */
    struct job_selection jobs;
    int64_t running;
};

/* It holds its slot throughout, and no plan books that. */
static bool is_service(const struct search *search, int64_t cluster)
{
    const struct node *node = g_hash_table_lookup(search->own_clusters, GINT_TO_POINTER(cluster));

    return node && node->kind == NODE_SERVICE;
}

static void note_batch(const struct job_batch *batch, void *context)
{
    struct search *search = context;
    int64_t last = MIN(batch->first_proc + batch->counts.running + MOST_PASSED_OVER, INT32_MAX);
    struct job_range range = { job_id_make(batch->cluster, batch->first_proc),
                               job_id_make(batch->cluster, (int)last) };

    if (batch->counts.running == 0 || batch->is_workflow ||
        search->jobs.ranges->len == MOST_BUSY_CLUSTERS ||
        (g_hash_table_contains(search->own_clusters, GINT_TO_POINTER(batch->cluster)) &&
         !is_service(search, batch->cluster)))
        return;
    g_array_append_val(search->jobs.ranges, range);
    search->running += batch->counts.running;
}

static bool is_planned(const struct forecast_request *request, int64_t workflow)
{
    for (int i = 0; i < request->planned_count; i++) {
        if (request->planned_workflows[i] == workflow)
            return true;
    }
    return request->id != 0 && workflow == request->id;
}

static void note_job(const struct classad *job, void *context)
{
    const struct search *search = context;
    g_autofree char *slot = classad_eval_string(job, "RemoteHost", NULL);

    if (slot && (!is_planned(search->request, classad_int_or(job, "DAGManJobId", 0)) ||
                 is_service(search, classad_int_or(job, "ClusterId", 0))))
        g_hash_table_add(search->survey->unplanned_slots, g_steal_pointer(&slot));
}

static int ask_for_other_jobs(struct survey *survey, const struct forecast_request *request,
                              struct client *client, struct xp_error *err)
{
    g_autoptr(GHashTable) own_clusters = g_hash_table_new(NULL, NULL);
    struct search search = { request, survey, .own_clusters = own_clusters };
    struct job_selection users;
    int rc;

    for (int i = 0; request->graph && i < graph_size(request->graph); i++) {
        struct node *node = graph_node(request->graph, i);

        g_hash_table_insert(own_clusters, GINT_TO_POINTER(node->progress.cluster), node);
    }
    job_selection_init(&users);
    g_ptr_array_add(users.owners, g_strdup(g_get_user_name()));
    job_selection_init(&search.jobs);
    search.jobs.constraint = g_strdup_printf("JobStatus == %d", JOB_STATUS_RUNNING);
    rc = client_list_batches(client, JOB_SOURCE_QUEUE, &users, -1, note_batch, &search, err);
    if (rc == 0 && search.running > 0)
        rc = client_list_jobs(client, JOB_SOURCE_QUEUE, &search.jobs,
                              MIN(search.running, MOST_RUNNING_JOBS), note_job, &search, err);
    job_selection_clear(&search.jobs);
    job_selection_clear(&users);
    return rc;
}

int survey_ask(struct survey *survey, const struct forecast_request *request, struct client *client,
               struct xp_error *err)
{
    if (survey_ask_history(survey, request, client, err) < 0 ||
        ask_for_slots(survey, request->counts_load, client, err) < 0)
        return -1;
    return request->counts_load ? ask_for_other_jobs(survey, request, client, err) : 0;
}
