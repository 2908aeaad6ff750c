#include "tools/why_set.h"

#include "client/jobs.h"
#include "job/parallel.h"
#include "match/class_ad.h"
#include "match/explain_set.h"
#include "tools/job_failure.h"

static void keep_job(const struct classad *job, void *jobs)
{
    g_ptr_array_add(jobs, classad_ref(job));
}

static void list_cluster(struct client *client, int cluster, GPtrArray *jobs)
{
    struct job_range range = { job_id_make(cluster, 0), job_id_make(cluster, G_MAXINT) };
    struct job_selection selection;

    job_selection_init(&selection);
    g_array_append_val(selection.ranges, range);
    client_list_jobs(client, JOB_SOURCE_QUEUE, &selection, PARALLEL_MOST_NODES, keep_job, jobs,
                     NULL);
    job_selection_clear(&selection);
}

static void add_by_class(struct set *set, const struct explain_pool *pool, const GPtrArray *jobs)
{
    struct machine_reads machines;
    bool changing;

    machine_reads_init(&machines);
    for (guint i = 0; i < pool->machines->len; i++)
        machine_reads_add_ad(&machines, explain_pool_machine(pool, i)->now, &changing);
    for (guint i = 0; i < jobs->len; i++) {
        struct classad_reads reads;
        struct classad *class;

        classad_reads_init(&reads);
        class = class_ad_make(jobs->pdata[i], &machines, &reads);
        set_add_job(set, jobs->pdata[i], class);
        classad_unref(class);
        classad_reads_clear(&reads);
    }
    machine_reads_clear(&machines);
}

void why_set_amend(struct client *client, const struct explain_pool *pool,
                   const struct classad *job, struct explanation *explanation)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    struct set set = { 0 };

    if (!job_is_parallel(job) ||
        (explanation->verdict != EXPLAIN_STARTING && explanation->verdict != EXPLAIN_BUSY))
        return;
    if (parallel_joins_cluster(job))
        list_cluster(client, job_id_cluster(job_id_of(job)), jobs);
    if (jobs->len > 1)
        add_by_class(&set, pool, jobs);
    else
        set_add_job(&set, job, job);
    explain_set(pool, &set, explanation);
    set_clear(&set);
}
