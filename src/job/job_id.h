/* job_id.h - a job's name, CLUSTER.PROC, packed so that ids sort in the order of submission. */
#ifndef XP_JOB_JOB_ID_H
#define XP_JOB_JOB_ID_H

#include <stdbool.h>
#include <stdint.h>

typedef int64_t job_id;

/* For printf: printf("job " JOB_ID_FORMAT, JOB_ID_PARTS(id)) */
#define JOB_ID_FORMAT "%d.%d"
#define JOB_ID_PARTS(id) job_id_cluster(id), job_id_proc(id)

static inline job_id job_id_make(int cluster, int proc)
{
    return (job_id)((uint64_t)cluster << 32 | (uint32_t)proc);
}

static inline int job_id_cluster(job_id id)
{
    return (int)(id >> 32);
}

static inline int job_id_proc(job_id id)
{
    return (int)(id & INT32_MAX);
}

/* One job, or all of a cluster. Both ends are included. */
struct job_range {
    job_id first;
    job_id last;
};

static inline struct job_range job_range_of_cluster(int cluster)
{
    return (struct job_range){ job_id_make(cluster, 0), job_id_make(cluster, INT32_MAX) };
}

/* Reads "12" or "12.3". */
bool job_range_parse(const char *text, struct job_range *range);

#endif
