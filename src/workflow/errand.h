/* errand.h - what the schedd asks of a workflow's steward. */
#ifndef XP_WORKFLOW_ERRAND_H
#define XP_WORKFLOW_ERRAND_H

#include "workflow/engine.h"
#include "workflow/record.h"

enum { LONGEST_PARENT_NAMES = 2000 }; /* as in DAGMan */

/* The first three are the script_kinds. */
enum errand_kind {
    ERRAND_SUBMIT = SCRIPT_KINDS,
    ERRAND_CANCEL, /* kill its PRE or POST script, which is then reported as usual */
};

enum report_kind { REPORT_START, REPORT_PROGRESS, REPORT_END };

/* Strings are borrowed. */
struct errand {
    int kind;
    int node;
    int cluster;              /* reserved for a submit */
    const char *parent_names; /* NULL if they are too many */
    enum workflow_status status;
    struct node_counts counts;
    struct node_record record;
};

void errand_put(struct frame_buffer *out, const struct errand *errand);
struct errand errand_get(struct frame *in);

#endif
