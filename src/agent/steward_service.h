/* steward_service.h - starts and ends the stewards of the user's workflows. They end with the
 * agent.
 */
#ifndef XP_AGENT_STEWARD_SERVICE_H
#define XP_AGENT_STEWARD_SERVICE_H

#include "agent/agent.h"

/* Handles MSG_STEWARD. */
int steward_service_order(struct frame *in, void *context);

#endif
