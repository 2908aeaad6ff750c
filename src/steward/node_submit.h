/* node_submit.h - makes a node's jobs, or its sub-workflow, from its files as they are now. */
#ifndef XP_STEWARD_NODE_SUBMIT_H
#define XP_STEWARD_NODE_SUBMIT_H

#include "steward/steward.h"

/* Sends them, and then the answer. */
void node_submit(struct steward *steward, const struct assignment *assignment);

#endif
