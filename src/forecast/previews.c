#include "forecast/previews.h"

#include <string.h>

#include "base/clock.h"
#include "job/job_summary.h"
#include "submit/submit.h"
#include "workflow/errand.h"
#include "workflow/node_jobs.h"

enum {
    MOST_JOBS = 100000,          /* that are counted, of all nodes together */
    MOST_JOBS_WITH_FILES = 8000, /* after their nodes' first */
};

struct reading {
    const struct forecast_request *request;
    struct previews *previews;
    struct disk_view *disk;
    int jobs_left;
    int further_files_left;

    /* Of the node in hand */
    struct preview *preview;
    bool was_cut_short;
};

bool node_takes_time(const struct forecast_request *request, int number)
{
    const struct node *node = graph_node(request->graph, number);

    return node->kind != NODE_JOIN && node->kind != NODE_SERVICE && !node->rules.is_noop &&
           !(request->drops_done && node->progress.stage == STAGE_SUCCEEDED);
}

/* One node */

static void preview_free(void *data)
{
    struct preview *preview = data;

    classad_unref(preview->job);
    job_files_clear(&preview->files);
    g_free(preview);
}

/* Machines' policies read these. */
static struct classad *as_queued(const struct reading *reading, const struct classad *shared)
{
    struct classad *job = classad_copy(shared);

    classad_set_string(job, "Owner", g_get_user_name());
    classad_set_string(job, "User", reading->previews->user);
    classad_set_int(job, "QDate", xp_wall_ms() / 1000);
    classad_set_int(job, "JobStatus", JOB_STATUS_IDLE);
    classad_set_int(job, "NumJobStarts", 0);
    classad_set_int(job, "ProcId", 0);
    return job;
}

static int take_cluster(void *context, const struct classad *shared, struct xp_error *err XP_UNUSED)
{
    struct reading *reading = context;

    reading->preview->job = as_queued(reading, shared);
    return 0;
}

static void add_further_outputs(struct preview *preview, const struct classad *changes)
{
    struct classad *job = classad_copy(changes);

    classad_chain(job, preview->job);
    job_files_add_outputs(&preview->files, job);
    classad_unref(job);
}

static int take_job(void *context, const struct classad *changes, struct xp_error *err)
{
    struct reading *reading = context;

    if (reading->preview->jobs++ == 0)
        return 0;
    if (classad_count(changes) > 0 && reading->further_files_left-- > 0)
        add_further_outputs(reading->preview, changes);
    reading->was_cut_short = reading->jobs_left-- <= 0;
    return reading->was_cut_short ? xp_fail(err, "there are too many jobs to count") : 0;
}

static void ignore_warning(void *context XP_UNUSED, const char *text XP_UNUSED)
{
}

/* What is read from a pipe is lost to the steward. */
static bool is_safe_to_read(const struct charter *charter, const struct node *node)
{
    g_autofree char *directory = node_directory(charter, node);
    g_autofree char *path = path_from(directory, node->recipe->source);

    return node->recipe->form != RECIPE_FILE ||
           (strcmp(node->recipe->source, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

static bool make_jobs(struct reading *reading, int number)
{
    const struct forecast_request *request = reading->request;
    g_autofree char *parent_names =
        graph_parent_names(request->graph, number, LONGEST_PARENT_NAMES);
    const struct node_occasion occasion = {
        .node = graph_node(request->graph, number),
        .charter = request->charter,
        .config = request->config,
        .workflow = request->id,
        .cluster = MAX(graph_node(request->graph, number)->progress.cluster, 1),
        .parent_names = parent_names,
        .is_preview = true,
    };
    const struct node_sink sink = { take_cluster, take_job, ignore_warning, reading };
    struct xp_error err;

    reading->was_cut_short = false;
    return is_safe_to_read(request->charter, occasion.node) &&
           (node_jobs_make(&occasion, &sink, &err) == 0 || reading->was_cut_short) &&
           reading->preview->jobs > 0;
}

/* `like` is that of an earlier node with the same file, or NULL. */
static const struct preview *read_node(struct reading *reading, int number,
                                       const struct preview *like)
{
    const struct node *node = graph_node(reading->request->graph, number);
    struct preview *preview = reading->preview = g_new0(struct preview, 1);

    preview->node = number;
    job_files_init(&preview->files);
    g_ptr_array_add(reading->previews->owned, preview);
    if (!make_jobs(reading, number))
        return NULL;
    if (reading->was_cut_short && like)
        preview->jobs = MAX(preview->jobs, like->jobs);
    classad_set_string(preview->job, "DAGNodeName", node->name);
    classad_set_int(preview->job, "DAGManJobId", reading->request->id);
    job_files_add_outputs(&preview->files, preview->job);
    job_files_add_inputs(&preview->files, preview->job, reading->disk);
    return preview;
}

/* All nodes */

static bool has_jobs(const struct node *node)
{
    return node->recipe && node->kind != NODE_SUBDAG;
}

/* Those that start first have the longest paths below them. */
static int compare_urgency(const void *one, const void *other, void *graph)
{
    const struct node *a = graph_node(graph, *(const int *)one);
    const struct node *b = graph_node(graph, *(const int *)other);
    bool a_is_done = a->progress.stage == STAGE_SUCCEEDED;
    bool b_is_done = b->progress.stage == STAGE_SUCCEEDED;

    return a_is_done != b_is_done ? a_is_done - b_is_done : b->height - a->height;
}

/* Empty for an ad, which no other node has. */
static char *file_key(const struct node *node)
{
    const struct recipe *recipe = node->recipe;

    if (recipe->form == RECIPE_TEXT)
        return g_strdup_printf("%s:%d", recipe->file, recipe->line);
    return recipe->form == RECIPE_FILE ? g_strdup(recipe->source) : g_strdup("");
}

/* Past the chosen ones, each further file is read once, up to as many again. */
static void read_nodes(struct reading *reading, const struct node_numbers *nodes)
{
    struct previews *previews = reading->previews;
    g_autoptr(GHashTable) by_file = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (int i = 0; i < nodes->count; i++) {
        int number = nodes->at[i];
        const struct node *node = graph_node(reading->request->graph, number);
        g_autofree char *key = has_jobs(node) ? file_key(node) : NULL;
        void *like = NULL;
        bool is_known = key && g_hash_table_lookup_extended(by_file, key, NULL, &like);

        if (!key)
            continue;
        if (i >= PREVIEWS_MOST_NODES &&
            (is_known || previews->owned->len >= 2 * PREVIEWS_MOST_NODES)) {
            previews->of[number] = like;
            continue;
        }
        previews->of[number] = read_node(reading, number, like);
        if (*key)
            g_hash_table_insert(by_file, g_steal_pointer(&key), (void *)previews->of[number]);
    }
}

static void read_workflow(struct reading *reading)
{
    const struct graph *graph = reading->request->graph;
    struct node_numbers *chosen = &reading->previews->chosen;

    reading->previews->of = g_new0(const struct preview *, graph_size(graph));
    for (int i = 0; i < graph_size(graph); i++) {
        if (node_takes_time(reading->request, i))
            node_numbers_add(chosen, i);
    }
    g_qsort_with_data(chosen->at, chosen->count, sizeof *chosen->at, compare_urgency,
                      (void *)graph);
    read_nodes(reading, chosen);
    chosen->count = MIN(chosen->count, PREVIEWS_MOST_NODES);
}

static int reserve_any(void *context XP_UNUSED, struct xp_error *err XP_UNUSED)
{
    return 1;
}

static struct classad *make_plain_job(struct reading *reading)
{
    const struct submit_sink sink = { reserve_any,    take_cluster, take_job,
                                      ignore_warning, reading,      NULL };
    const struct submit_options options = {
        .around = { "/", (char *[]){ NULL } },
        .config = reading->request->config,
        .user = g_get_user_name(),
        .text = "executable = /bin/true",
        .cluster = 1,
        .is_preview = true,
    };
    struct preview preview = { 0 };
    struct xp_error err;

    reading->preview = &preview;
    submit_file("a plain job", &options, &sink, &err);
    reading->preview = NULL;
    return preview.job ? preview.job : classad_new();
}

void previews_read(struct previews *previews, const struct forecast_request *request)
{
    struct reading reading = { request, previews, disk_view_new(), MOST_JOBS,
                               .further_files_left = MOST_JOBS_WITH_FILES };

    *previews = (struct previews){
        .user =
            g_strconcat(g_get_user_name(), "@", config_string(request->config, "UID_DOMAIN"), NULL),
        .owned = g_ptr_array_new_with_free_func(preview_free),
    };
    previews->plain_job = make_plain_job(&reading);
    if (request->graph)
        read_workflow(&reading);
    disk_view_free(reading.disk);
}

void previews_clear(struct previews *previews)
{
    g_free(previews->chosen.at);
    g_free(previews->of);
    classad_unref(previews->plain_job);
    g_free(previews->user);
    g_ptr_array_unref(previews->owned);
}

const struct preview *previews_own(const struct previews *previews, int number)
{
    const struct preview *preview = previews->of[number];

    return preview && preview->node == number ? preview : NULL;
}
