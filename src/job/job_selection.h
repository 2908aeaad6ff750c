/* job_selection.h - which jobs a request is about. */
#ifndef XP_JOB_JOB_SELECTION_H
#define XP_JOB_JOB_SELECTION_H

#include <glib.h>

#include "base/frame.h"
#include "job/job_id.h"

/* The numbers of both enums are on the wire. */
enum job_source { JOB_SOURCE_QUEUE = 0, JOB_SOURCE_HISTORY = 1 };
enum job_change {
    JOB_CHANGE_REMOVE = 0,
    JOB_CHANGE_HOLD = 1,
    JOB_CHANGE_RELEASE = 2,
    JOB_CHANGE_VACATE = 3,
    JOB_CHANGE_VACATE_FAST = 4,
    JOB_CHANGE_FORGET = 5, /* takes a removed or ended job out of the queue at once */
    JOB_CHANGE_EDIT = 6,   /* in place of a reason, it has an ad of the new attributes */
};

enum { CONSTRAINT_MAX_SIZE = 1 << 20 };

/* A job is selected if it is in a range or belongs to an owner (any job, if neither is given),
 * and is in the batch, and satisfies the constraint. */
struct job_selection {
    GArray *ranges;    /* struct job_range */
    GPtrArray *owners; /* strings, which it frees */
    char *constraint;  /* an expression in new syntax, or NULL; freed with g_free() */
    char *batch_name;  /* as summaries show it, or NULL; likewise */
};

void job_selection_init(struct job_selection *selection);
void job_selection_clear(struct job_selection *selection);
void job_selection_put(struct frame_buffer *out, const struct job_selection *selection);
/* Fills an initialised selection. */
void job_selection_get(struct frame *in, struct job_selection *selection);

#endif
