/* activity_jobs.h - turns the recipe of a flow's call into the ads of its one cluster. */
#ifndef XP_WORKFLOW_ACTIVITY_JOBS_H
#define XP_WORKFLOW_ACTIVITY_JOBS_H

#include "workflow/node_jobs.h"

/* As node_jobs_make(), for a node whose recipe has a call. With replicas or a catalogue, the jobs
 * are rivals, as job/rivalry.h lays them out. */
int activity_jobs_make(const struct node_occasion *occasion, const struct node_sink *sink,
                       struct xp_error *err);
/* The jobs of one entry, once. In a preview that is a trial, as in struct submit_activity. */
int activity_jobs_read(const struct node_occasion *occasion, int entry,
                       const struct node_sink *sink, struct xp_error *err);
/* What $(FLOW_DIR) gives. Free it with g_free(). */
char *activity_folder(const struct charter *charter, const struct call_entry *entry);

#endif
