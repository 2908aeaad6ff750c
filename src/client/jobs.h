/* jobs.h - listing, changing and waiting for jobs. */
#ifndef XP_CLIENT_JOBS_H
#define XP_CLIENT_JOBS_H

#include "classad/classad.h"
#include "client/client.h"
#include "job/job_selection.h"
#include "job/job_summary.h"

/* Calls `each` with every selected job, up to `limit` (negative for all), in constant memory: the
 * queue in order of id, the history newest first. The ad is borrowed, and chained to its
 * cluster's. */
typedef void client_job_fn(const struct classad *job, void *context);
int client_list_jobs(struct client *client, enum job_source source,
                     const struct job_selection *selection, int64_t limit, client_job_fn *each,
                     void *context, struct xp_error *err);

/* The same for clusters, from counters: those with jobs in the queue, oldest first, or those with
 * jobs in the history, newest first. The selection may name whole clusters and owners only. */
typedef void client_batch_fn(const struct job_batch *batch, void *context);
int client_list_batches(struct client *client, enum job_source source,
                        const struct job_selection *selection, int64_t limit, client_batch_fn *each,
                        void *context, struct xp_error *err);

struct job_change_result {
    int64_t changed;
    int64_t unchanged; /* selected, but already so or in a state that does not allow it */
};

/* Returns once the change is on disk. reason may be NULL. */
int client_change_jobs(struct client *client, enum job_change change,
                       const struct job_selection *selection, const char *reason,
                       struct job_change_result *result, struct xp_error *err);

/* Waits until every job in the ranges has left the queue and its event log says so. Returns 0
 * then, 1 if timeout_ms (negative for none) passed first, and -1 on failure, which includes a
 * range that never held a job. `progress` may be NULL; it is called at once, and then at most ten
 * times a second as the counts change. *counts gets the last ones. */
typedef void client_progress_fn(const struct job_counts *counts, void *context);
int client_wait_jobs(struct client *client, const struct job_range *ranges, size_t range_count,
                     int64_t timeout_ms, client_progress_fn *progress, void *context,
                     struct job_counts *counts, struct xp_error *err);

#endif
