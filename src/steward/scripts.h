/* scripts.h - the nodes' scripts that are running. Each has a process group, which ends with it.
 *
 * They are global, since a signal's handler must reach them. */
#ifndef XP_STEWARD_SCRIPTS_H
#define XP_STEWARD_SCRIPTS_H

#include <stdnoreturn.h>

#include "steward/steward.h"

/* One that cannot start is reported at once. */
void scripts_start(struct steward *steward, const struct assignment *assignment);
/* The workflow's planner runs as a script does, and is reported with MSG_PLANNED. */
void scripts_start_planner(struct steward *steward);
/* Kills the node's PRE or POST script, if it has one. */
void scripts_cancel(int node);
/* Waits for anything to happen, and reports those that have ended. Returns whether the schedd's
 * connection can be read. */
bool scripts_wait(struct steward *steward);
/* The same until there are descriptors for more work, or the schedd has hung up. */
void scripts_wait_for_room(struct steward *steward);
/* Kills them all, since the next steward runs them again, and exits. */
noreturn void scripts_end_with_process(void);
void scripts_end_on_sigterm(void);

#endif
