/* activity_dag.h - a DAG that a flow calls, and the sub-DAGs below it. No I/O. */
#ifndef XP_WORKFLOW_ACTIVITY_DAG_H
#define XP_WORKFLOW_ACTIVITY_DAG_H

#include "workflow/charter.h"

/* Gives the charter of a node's sub-workflow its file, and what a flow hands down: from the node's
 * call, or else from the outer charter. Fails if the call asks for what no DAG can do. */
int activity_dag_begin(struct charter *inner, const struct charter *outer, const struct node *node,
                       struct xp_error *err);
/* What a flow has handed down. */
void activity_dag_copy_call(struct charter *to, const struct charter *from);
/* The path, with the charter's arguments or their digest after it, as in "fit.dag.seed=7". Each set
 * of them thus makes another workflow of a file. Free it with g_free(). */
char *activity_dag_tagged(const struct charter *charter, const char *path);

#endif
