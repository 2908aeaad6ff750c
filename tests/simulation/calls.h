/* calls.h - the truth about each call of an activity, by its place in plot.h. It checks a flow's
 * jobs as they reach the disk. */
#ifndef XP_SIMULATION_CALLS_H
#define XP_SIMULATION_CALLS_H

#include "simulation/ledger.h"
#include "store/db.h"

/* The attribute in which a call's jobs have its place. */
#define CALL_PLACE "CallPlace"

/* These two have just been committed, and belong to a flow. */
void calls_note_cluster(struct cluster *cluster, struct db *db);
void calls_note_outcome(const struct job *job, struct db *db);
/* Counts the parts in which the flows of that host's schedd are. */
void calls_note_crash(const struct host *host);

/* Both speak of all runs of the flow so far. A call has failed once its retries have. */
bool calls_have_given(const struct work *work, const char *place, int64_t value);
bool calls_have_failed(const struct work *work, const char *place);

#endif
