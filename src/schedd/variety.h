/* variety.h - in which attributes a cluster's jobs differed when they were submitted.
 *
 * What reads none of them is the same for all such jobs, so their ads need not be looked at. A
 * variety is an ad that has each of those attributes, with no useful value. */
#ifndef XP_SCHEDD_VARIETY_H
#define XP_SCHEDD_VARIETY_H

#include "schedd/queue.h"
#include "schedd/schedd.h"

/* Adds the names that the job has of its own. */
void variety_add(struct classad *variety, const struct classad *job);
/* Stores none that would save little, or be large. */
void variety_store(struct db *db, int cluster, int size, const struct classad *variety);
/* Chained as a job's ad is, or NULL. The caller unrefs it. */
struct classad *variety_load(struct schedd *schedd, const struct cluster *cluster);

/* Whether any of the attributes that the ad has of its own is among what is read of it. */
bool variety_is_read(const struct classad *ad, const struct classad_reads *reads);

#endif
