/* retention.h - forgetting the jobs that ended longest ago, a slice in each turn. */
#ifndef XP_SCHEDD_RETENTION_H
#define XP_SCHEDD_RETENTION_H

#include "schedd/schedd.h"

/* Whatever the limits, so that those who wait for a job, or send its submit again, find it. */
enum { RETENTION_LEAST_S = 10 * 60 };

void retention_apply(struct schedd *schedd);
/* Drops what is stored of a cluster, unless the queue or the history has a job of it. */
void retention_review_cluster(struct db *db, int id);

#endif
