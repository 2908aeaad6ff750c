/* rescue.h - FILE.rescueNNN: what a workflow need not run again. A DAG's is in DAGMan's format,
 * and a flow's in that of flow_rescue.h. */
#ifndef XP_WORKFLOW_RESCUE_H
#define XP_WORKFLOW_RESCUE_H

#include "workflow/snapshot.h"
#include "workflow/workflow.h"

/* Free it with g_free(). */
char *rescue_path(const struct charter *charter, int number);

/* Has the charter say which file is to be written next. */
void rescue_plan(struct charter *charter);
/* Does that too, for a workflow that has been read. If the options allow and there is a file,
 * applies it and returns in *note a sentence on what is skipped; free that with g_free(). */
int rescue_resume(struct workflow *workflow, char **note, struct xp_error *err);

/* These may be repeated. */
/* Renames the files that the workflow's options pass over, so that no later run finds them. */
int rescue_retire(const struct charter *charter, struct xp_error *err);
/* For a DAG, with its nodes. */
int rescue_write(const struct snapshot *snapshot, struct xp_error *err);
int rescue_write_text(const struct charter *charter, const char *text, struct xp_error *err);
/* After a success: notes in the latest file that it has served, so that the next run is whole. */
int rescue_spend(const struct charter *charter, struct xp_error *err);

#endif
