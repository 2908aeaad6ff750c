/* jdl_dag.h - reads a JDL description of Type "DAG" into a graph. Its nodes' jobs are made at once,
 * since they may refer to each other. */
#ifndef XP_WORKFLOW_JDL_DAG_H
#define XP_WORKFLOW_JDL_DAG_H

#include "workflow/dag_settings.h"
#include "workflow/workflow.h"

/* Does not finish the graph. */
int jdl_dag_read(struct workflow *workflow, const struct config *config,
                 struct dag_settings *settings, struct xp_error *err);

#endif
