/* flow_status.h - tells how a flow stands: its tree, its variables, and its result or failure. */
#ifndef XP_TOOLS_FLOW_STATUS_H
#define XP_TOOLS_FLOW_STATUS_H

#include <stdio.h>

#include "client/jobs.h"
#include "workflow/snapshot.h"

/* These three take a flow that has been found, and fetch its outline. */
int flow_status_print(FILE *out, struct client *client, struct snapshot *snapshot,
                      struct xp_error *err);
/* Only its failure, for a flow within a DAG. */
void flow_status_print_failure(FILE *out, int indent, struct client *client,
                               struct snapshot *snapshot);
/* Says so on stderr, and prints its result on stdout. */
int flow_status_note_success(struct client *client, struct snapshot *snapshot,
                             struct xp_error *err);

/* The first few of its jobs that are held. It is an extra, and may fail. */
void flow_status_list_holds(struct client *client, const struct snapshot *snapshot,
                            client_job_fn *take, void *context);

#endif
