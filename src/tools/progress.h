/* progress.h - waiting for jobs while telling the user how they fare. */
#ifndef XP_TOOLS_PROGRESS_H
#define XP_TOOLS_PROGRESS_H

#include "client/jobs.h"

/* Waits and returns as client_wait_jobs() does. On stderr it draws a progress bar if that is a
 * terminal, says once why jobs are held and, unless it fails, sums up and names a job that
 * failed. If it is interrupted, it says that the jobs go on. */
int progress_wait(struct client *client, const struct job_range *ranges, size_t range_count,
                  int64_t timeout_ms, struct job_counts *counts, struct xp_error *err);
/* The same for a workflow, whose nodes it counts. It does not sum up. */
int progress_wait_for_workflow(struct client *client, int id, struct job_counts *counts,
                               struct xp_error *err);
/* Tells someone who waits that a job is held, and what they can do. */
void progress_note_hold(job_id id, const char *reason);

#endif
