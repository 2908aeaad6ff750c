/* dag_file.h - reads DAGMan's files. */
#ifndef XP_WORKFLOW_DAG_FILE_H
#define XP_WORKFLOW_DAG_FILE_H

#include "workflow/dag_settings.h"
#include "workflow/workflow.h"

/* Whether the first word that is no comment is one of DAGMan's commands. */
bool dag_file_begins(const char *text);
/* Reads the charter's files into the graph, which it does not finish. */
int dag_file_read(struct workflow *workflow, struct dag_settings *settings, struct xp_error *err);
/* Applies a rescue file, which has only DONE and RETRY lines, to the graph. */
int dag_file_read_rescue(struct workflow *workflow, const char *path, struct xp_error *err);

#endif
