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

int64_t job_run_number(const struct job *job, int attempt)
{
    return job->cluster->id * INT64_C(1000000) + job_id_proc(job->id) * INT64_C(1000) + attempt;
}

bool job_has_exited_with(const struct job *job, int code)
{
    return job->attempt > 0 && job->exited_attempt == job->attempt && job->exit_code == code;
}

/* A managed job's further attempt runs only the ranks that are left. */
bool job_has_succeeded(const struct job *job)
{
    const struct work *work = job->cluster->work;
    const struct job *first = job->cluster->jobs->pdata[0]; /* whose runs a gang's are */

    if (!work->ranks)
        return job_has_exited_with(job, 0);
    return first->succeeded_ranks == (1U << work->ranks) - 1 &&
           (work->kind == WORK_MANAGED || first->ranks_attempt == first->attempt);
}

bool job_is_kept_from_running(const struct job *job)
{
    enum job_status status = job_state_status(job->state);

    return job->state == JOB_RECALLING ||
           (status != JOB_STATUS_IDLE && status != JOB_STATUS_RUNNING);
}
