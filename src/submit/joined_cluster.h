/* joined_cluster.h - checks a cluster of parallel jobs that run together as one. */
#ifndef XP_SUBMIT_JOINED_CLUSTER_H
#define XP_SUBMIT_JOINED_CLUSTER_H

#include "classad/classad.h"

/* Starts zeroed for each cluster. */
struct joined_cluster {
    int64_t nodes; /* of the jobs that join */
    bool has_others;
};

/* Takes the next job, given as its changes to cluster. Fails if the cluster could not run. */
int joined_cluster_add(struct joined_cluster *joined, const struct classad *cluster,
                       const struct classad *changes, struct xp_error *err);

#endif
