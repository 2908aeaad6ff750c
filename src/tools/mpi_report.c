#include "tools/mpi_report.h"

#include <stdlib.h>
#include <time.h>

#include "base/text.h"
#include "job/managed.h"
#include "job/parallel.h"
#include "tools/cli.h"
#include "tools/job_failure.h"
#include "tools/lookup.h"
#include "tools/mpi_events.h"
#include "tools/mpi_fit.h"

#define IS_IDLE "JobStatus == 1"
#define IS_HELD "JobStatus == 5"

static struct classad *find(struct client *client, enum job_source source, job_id id,
                            const char *constraint)
{
    return lookup_job(client, source, &(struct job_range){ id, id }, 1, constraint);
}

/* Before it runs */

static void note_no_slot(const struct explain_pool *pool, const struct classad *job)
{
    struct explanation *explanation = mpi_fit_explain_slot(pool, job);
    int cpus = (int)classad_int_or(job, "RequestCpus", 1);

    for (guint i = 0; i < explanation->causes->len; i++)
        xp_note("no machine in the pool can run the job: %s",
                (char *)explanation->causes->pdata[i]);
    if (explanation->causes->len == 0)
        xp_note("no machine in the pool can run the job: %s", explanation->brief);
    if (cpus > 1 && parallel_ranks(job) > parallel_nodes(job) && !job_is_managed(job))
        xp_note("a slot gets a CPU for each of its ranks, unless -cpus gives it fewer to share");
    explanation_free(explanation);
}

static void note_too_few_slots(const struct explain_pool *pool, const struct classad *job, int most)
{
    struct classad *spanning = classad_flatten(job);

    classad_set_string(spanning, MPI_SITES, "many");
    if (mpi_fit_most_slots(pool, spanning) >= parallel_nodes(job))
        xp_note("the job needs %d slots, but no site has room for more than %d; add -sites many",
                parallel_nodes(job), most);
    else
        xp_note("the job needs %d slots, but the pool can form only %d of that size; ask for fewer "
                "or smaller ones, or leave -slots out",
                parallel_nodes(job), most);
    classad_unref(spanning);
}

bool mpi_report_hopeless(struct client *client, job_id id)
{
    struct classad *job = find(client, JOB_SOURCE_QUEUE, id, IS_IDLE);
    struct explain_pool *pool = job ? lookup_machines(client, NULL) : NULL;
    int most = pool ? mpi_fit_most_slots(pool, job) : 0;
    bool is_hopeless = pool && pool->machines->len > 0 && most < parallel_nodes(job);

    if (is_hopeless && most == 0)
        note_no_slot(pool, job);
    else if (is_hopeless)
        note_too_few_slots(pool, job, most);
    explain_pool_free(pool);
    classad_unref(job);
    return is_hopeless;
}

/* A few words, or NULL if nothing is seen to be in its way. */
static char *obstacle(struct client *client, const struct classad *job)
{
    struct explain_pool *pool = lookup_machines(client, NULL);
    struct explanation *explanation = pool ? explain_job(pool, job, time(NULL)) : NULL;
    char *words = NULL;

    if (!explanation)
        return NULL;
    if (explanation->verdict != EXPLAIN_STARTING && explanation->verdict != EXPLAIN_SENT)
        words = g_strdup(explanation->brief);
    explanation_free(explanation);
    explain_pool_free(pool);
    return words;
}

bool mpi_report_waiting(struct client *client, job_id id, bool is_overdue)
{
    struct classad *job = find(client, JOB_SOURCE_QUEUE, id, IS_IDLE);
    g_autofree char *words = job ? obstacle(client, job) : NULL;
    bool is_told = job && (words || is_overdue);

    if (is_told)
        xp_note("job " JOB_ID_FORMAT " is waiting%s%s; 'xqueue -why %d' says more",
                JOB_ID_PARTS(id), words ? ": " : "", words ? words : "", job_id_cluster(id));
    classad_unref(job);
    return is_told;
}

bool mpi_report_hold(struct client *client, job_id id)
{
    struct classad *job = find(client, JOB_SOURCE_QUEUE, id, IS_HELD);
    g_autofree char *reason = job ? classad_eval_string(job, "HoldReason", NULL) : NULL;
    bool is_held = job;

    if (is_held)
        xp_note("job " JOB_ID_FORMAT " was held: %s", JOB_ID_PARTS(id),
                reason ? reason : "for no given reason");
    classad_unref(job);
    return is_held;
}

/* Afterwards */

static int status_of(const struct classad *job)
{
    g_autofree char *cause = job_failure_cause(job);
    g_autofree char *reason = job_failure_reason(job);

    if (classad_int_or(job, "JobStatus", 0) == JOB_STATUS_REMOVED) {
        xp_note("job " JOB_ID_FORMAT " was %s", JOB_ID_PARTS(job_id_of(job)), cause);
        return EXIT_FAILURE;
    }
    if (reason && g_str_has_prefix(reason, "the global manager"))
        xp_note("%s", reason);
    if (classad_int_or(job, "ExitBySignal", false))
        return EXIT_BY_SIGNAL + (int)classad_int_or(job, "ExitSignal", 0);
    return (int)classad_int_or(job, "ExitCode", EXIT_FAILURE);
}

int mpi_report_end(struct client *client, job_id id)
{
    struct classad *job = find(client, JOB_SOURCE_HISTORY, id, NULL);
    int status = job ? status_of(job) : EXIT_FAILURE;

    if (!job)
        xp_note("job " JOB_ID_FORMAT " has ended, but the pool does not say how; try 'xhistory %d'",
                JOB_ID_PARTS(id), job_id_cluster(id));
    classad_unref(job);
    return status;
}

/* The tree */

struct trees {
    int printed;
    struct classad *first; /* of the jobs that were listed */
};

static void print_tree(const struct classad *job, void *context)
{
    struct trees *trees = context;
    g_autofree char *tree = classad_eval_string(job, MPI_TREE, NULL);
    g_auto(GStrv) lines = tree ? g_strsplit(g_strchomp(tree), "\n", -1) : NULL;

    if (!trees->first)
        trees->first = classad_ref(job);
    if (!lines || !*lines)
        return;
    if (trees->printed++ > 0)
        putchar('\n');
    for (char **line = lines; *line; line++) {
        g_autofree char *shown = xp_shown_line(*line);

        puts(shown);
    }
}

static const char *why_no_tree(const struct classad *job)
{
    if (!job_is_parallel(job))
        return "it is not a parallel job";
    switch (classad_int_or(job, "JobStatus", 0)) {
    case JOB_STATUS_IDLE:
        return "it has not started; 'xqueue -why' says why";
    case JOB_STATUS_HELD:
        return "it is held; 'xqueue -why' says why";
    case JOB_STATUS_RUNNING:
        return parallel_joins_cluster(job) && job_id_proc(job_id_of(job)) > 0
                   ? "it runs with its cluster, so name that"
                   : "its managers are still starting";
    default:
        return "it has ended";
    }
}

static int explain_no_tree(struct client *client, struct job_range range,
                           const struct classad *queued)
{
    struct classad *job =
        queued ? classad_ref(queued) : lookup_job(client, JOB_SOURCE_HISTORY, &range, 1, NULL);

    if (job)
        xp_note("job " JOB_ID_FORMAT " has no tree: %s", JOB_ID_PARTS(job_id_of(job)),
                why_no_tree(job));
    else
        xp_note("there is no job " JOB_ID_FORMAT, JOB_ID_PARTS(range.first));
    classad_unref(job);
    return EXIT_FAILURE;
}

int mpi_report_tree(struct client *client, struct job_range range)
{
    struct job_selection selection;
    struct trees trees = { 0 };
    struct xp_error err;
    int status = EXIT_SUCCESS;

    job_selection_init(&selection);
    g_array_append_val(selection.ranges, range);
    if (client_list_jobs(client, JOB_SOURCE_QUEUE, &selection, -1, print_tree, &trees, &err) < 0)
        status = cli_fail(&err);
    else if (trees.printed == 0)
        status = explain_no_tree(client, range, trees.first);
    job_selection_clear(&selection);
    classad_unref(trees.first);
    return status;
}
