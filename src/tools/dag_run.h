/* dag_run.h - sends a workflow to the pool, and waits for it. */
#ifndef XP_TOOLS_DAG_RUN_H
#define XP_TOOLS_DAG_RUN_H

#include "client/client.h"
#include "workflow/workflow.h"

/* As workflow_init(), for the current directory and environment, with warnings on stderr. */
void dag_run_init(struct workflow *workflow);

/* These return an exit status. */

struct dag_run {
    bool terse;
    bool waits;
};

/* Reads it, resumes from its rescue file, and goes on as the next does. */
int dag_run(struct workflow *workflow, const struct config *config, struct dag_run how);
/* For one that has been read. `note` is said once it is queued, unless it is NULL. */
int dag_run_queue(struct workflow *workflow, const char *note, struct dag_run how);
/* Shows its progress, and then how it ended. */
int dag_run_wait(struct client *client, int id);

#endif
