#include "simulation/ledger.h"

GPtrArray *ledger_jobs;
static GPtrArray *clusters[MOST_HOSTS];

static void **place_in(GPtrArray **array, int index)
{
    if (!*array)
        *array = g_ptr_array_new();
    if ((guint)index >= (*array)->len)
        g_ptr_array_set_size(*array, index + 1);
    return &(*array)->pdata[index];
}

struct cluster *ledger_cluster(struct host *host, int id)
{
    void **place = place_in(&clusters[host - hosts], id);

    if (!*place)
        *place = g_memdup2(&(struct cluster){ host, .id = id }, sizeof(struct cluster));
    return *place;
}

struct job *ledger_job(struct host *host, job_id id)
{
    struct cluster *cluster = ledger_cluster(host, job_id_cluster(id));
    void **place = place_in(&cluster->jobs, job_id_proc(id));

    if (!*place)
        *place = g_memdup2(&(struct job){ cluster, id, .state = JOB_GONE }, sizeof(struct job));
    return *place;
}

bool job_has_succeeded(const struct job *job)
{
    int ranks = job->cluster->work->ranks;
    const struct job *first = job->cluster->jobs->pdata[0]; /* whose runs a gang's are */

    return ranks ? first->succeeded_ranks == (1U << ranks) - 1 : job->exit_codes & 1;
}
