/* run_id.h - names one run of a job, so that a late or repeated message about it is harmless. */
#ifndef XP_JOB_RUN_ID_H
#define XP_JOB_RUN_ID_H

#include <glib.h>

#include "base/frame.h"
#include "job/job_id.h"

struct run_id {
    job_id job;
    int attempt; /* counts from 1 each time that the job is sent out */
    int node;    /* 0, or for a parallel job's machine manager 1 more than its member's index */
};

void run_id_put(struct frame_buffer *out, struct run_id id);
struct run_id run_id_get(struct frame *in);
/* For hash tables whose keys point to a struct run_id. */
guint run_id_hash(const void *id);
gboolean run_id_equal(const void *a, const void *b);

#endif
