/* stage_service.h - carries out the startd's orders for sandboxes, each step on a thread. */
#ifndef XP_AGENT_STAGE_SERVICE_H
#define XP_AGENT_STAGE_SERVICE_H

#include "agent/agent.h"

/* It lasts as long as the process. */
struct stage_service *stage_service_new(struct agent *agent);
conn_message_fn stage_service_stage;
conn_message_fn stage_service_unstage;

#endif
