/* nursery.h - a thread from which to start processes, which shares none of the agent's files.
 *
 * A child closes its copy of each file that its parent has open, and on a network file system that
 * waits for the server. So one log that hangs would keep any process from starting. */
#ifndef XP_AGENT_NURSERY_H
#define XP_AGENT_NURSERY_H

#include "wire/loop.h"

struct nursery;

/* Make it before any user's file is opened. It lasts as long as the process. */
struct nursery *nursery_new(void);
/* Calls start(context) there, where only the standard streams are open, and waits for it. */
void nursery_run(struct nursery *nursery, loop_fn *start, void *context);

#endif
