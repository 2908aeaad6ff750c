/* cluster_draft.h - one cluster on its way in, from a client or from a workflow's steward.
 *
 * Its jobs, or its workflow's nodes, are stored as they arrive, where nobody looks. */
#ifndef XP_SCHEDD_CLUSTER_DRAFT_H
#define XP_SCHEDD_CLUSTER_DRAFT_H

#include "schedd/queue.h"
#include "schedd/schedd.h"

/* What the clusters of one submit have in common. Starts zeroed. */
struct draft_review {
    int64_t job_count;
    struct xp_error refusal; /* the first; what comes after it is ignored */
    struct xp_error warning;
    int64_t stored_bytes;
    bool lacks_room; /* it was refused only for its owner's other jobs, or a full disk */
};

/* All is borrowed. */
struct draft_origin {
    int id; /* of a cluster that is reserved */
    uid_t uid;
    const char *owner; /* interned */
    struct draft_review *review;
    /* For a node's */
    struct cluster_tie tie;
    const char *node_name;
    int earlier_try; /* a cluster, or 0 */
};

struct cluster_draft *cluster_draft_new(struct schedd *schedd, const struct draft_origin *origin);
/* Drops what it stored, unless that is published. The reservation stays. Accepts NULL. */
void cluster_draft_free(struct cluster_draft *draft);
/* The same for one that an earlier schedd left. */
void cluster_draft_drop_rows(struct db *db, int id);

/* Handles MSG_CHARTER, MSG_CLUSTER_AD, MSG_JOB_AD, MSG_NODE and MSG_ANSWER. Fails if it is out of
 * place. */
int cluster_draft_take(struct cluster_draft *draft, struct frame *in);
int cluster_draft_size(const struct cluster_draft *draft);
/* The last word on whether it may be published, in the same turn. */
void cluster_draft_review(struct cluster_draft *draft);
void cluster_draft_publish(struct cluster_draft *draft);

#endif
