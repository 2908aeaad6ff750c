/* dag_status.h - tells how a workflow stands, and for each node that failed, why. */
#ifndef XP_TOOLS_DAG_STATUS_H
#define XP_TOOLS_DAG_STATUS_H

#include <stdio.h>

#include "workflow/snapshot.h"

/* These two take one that has been found, and fetch its nodes, or a flow's outline. */
int dag_status_print(FILE *out, struct client *client, struct snapshot *snapshot,
                     struct xp_error *err);
int dag_status_print_json(struct client *client, struct snapshot *snapshot, struct xp_error *err);
/* For a workflow within another. Returns false if the id is no workflow's. */
bool dag_status_print_failures(FILE *out, int indent, struct client *client, int id);
/* If all of its nodes are done, says so on stderr and returns true. */
bool dag_status_note_success(struct client *client, int id);

#endif
