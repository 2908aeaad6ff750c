/* dag_retry.h - runs a node, and all that depend on it, again. */
#ifndef XP_TOOLS_DAG_RETRY_H
#define XP_TOOLS_DAG_RETRY_H

#include "tools/dag_run.h"
#include "workflow/snapshot.h"

/* One that has ended is submitted anew from its files, as `fresh`, which has the options, with what
 * its other nodes have done. Returns an exit status. */
int dag_retry_node(struct client *client, struct snapshot *earlier, const char *node,
                   struct workflow *fresh, const struct config *config, struct dag_run how);

#endif
