/* activity_dag.h - a DAG that a flow calls, and the sub-DAGs below it. No I/O. */
#ifndef XP_WORKFLOW_ACTIVITY_DAG_H
#define XP_WORKFLOW_ACTIVITY_DAG_H

#include "workflow/charter.h"

/* Gives the charter of a node's sub-workflow its file, and what a flow hands down: from the node's
 * call, or else from the outer charter. Fails if the call asks for what no DAG can do. */
int activity_dag_begin(struct charter *inner, const struct charter *outer, const struct node *node,
                       struct xp_error *err);
/* For one that has been read. Each set of arguments makes another workflow of the file, with an
 * identity, logs and rescue files of its own, such as those of "fit.dag.seed=7". */
void activity_dag_name_files(struct charter *charter);

#endif
