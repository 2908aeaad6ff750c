/* kept.h - the files of an evicted job, which wait in a hidden folder of its directory.
 *
 * Each eviction fills a folder of its own there, which counts only once it is whole. The caller
 * frees the paths. */
#ifndef XP_TRANSFER_KEPT_H
#define XP_TRANSFER_KEPT_H

#include "job/run_id.h"
#include "transfer/plan.h"

/* Where this run's files go. */
char *kept_incoming(const struct plan *plan, struct run_id run);
/* Makes those the ones that count, and deletes older ones. */
int kept_settle(const struct plan *plan, struct run_id run, struct mishap *mishap);
/* Finds the folder that counts, or NULL if there is none. */
int kept_latest(const struct plan *plan, struct run_id run, char **path, struct mishap *mishap);
void kept_discard(const struct plan *plan, struct run_id run);

#endif
