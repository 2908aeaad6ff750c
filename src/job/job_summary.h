/* job_summary.h - jobs as users see them: by status, and counted by batch. */
#ifndef XP_JOB_JOB_SUMMARY_H
#define XP_JOB_JOB_SUMMARY_H

#include "base/frame.h"

/* The values of the attribute JobStatus. */
enum job_status {
    JOB_STATUS_IDLE = 1,
    JOB_STATUS_RUNNING = 2,
    JOB_STATUS_REMOVED = 3,
    JOB_STATUS_COMPLETED = 4,
    JOB_STATUS_HELD = 5,
};

struct job_counts {
    /* In the queue */
    int64_t idle;
    int64_t running;
    int64_t held;
    int64_t removing; /* removed, while its processes are being ended */
    /* In the history */
    int64_t succeeded; /* exit code 0, or its JobSuccessExitCode */
    int64_t failed;    /* another exit code, or a signal */
    int64_t removed;
    /* Those of the history that are left in the queue too, by the status that they have there */
    int64_t left_completed;
    int64_t left_removed;
};

/* One cluster. Strings are borrowed. */
struct job_batch {
    int cluster;
    const char *owner;
    const char *name;    /* JobBatchName, or empty */
    const char *command; /* Cmd */
    int64_t submitted;   /* seconds since the epoch */
    int64_t last_ended;  /* when the latest of its jobs left the queue, or 0 */
    int first_proc;      /* the lowest and highest that are in the queue; for a listing of the */
    int last_proc;       /* history, that were submitted */
    struct job_counts counts;
    bool is_workflow;        /* that is running */
    struct job_counts nodes; /* those of its nodes that have no jobs in the queue */
    int64_t class_id;        /* of its first job in the queue, if that is idle and new; else 0 */
};

int64_t job_counts_queued(const struct job_counts *counts);
int64_t job_counts_ended(const struct job_counts *counts);
void job_counts_add(struct job_counts *sum, const struct job_counts *counts);

void job_counts_put(struct frame_buffer *out, const struct job_counts *counts);
void job_counts_get(struct frame *in, struct job_counts *counts);
void job_batch_put(struct frame_buffer *out, const struct job_batch *batch);
void job_batch_get(struct frame *in, struct job_batch *batch);

#endif
