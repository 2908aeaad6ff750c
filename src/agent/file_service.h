/* file_service.h - serves the tunnels that the schedd announces, each on a thread, and puts their
 * questions to the schedd. */
#ifndef XP_AGENT_FILE_SERVICE_H
#define XP_AGENT_FILE_SERVICE_H

#include "agent/agent.h"

/* It lasts as long as the process. */
struct file_service *file_service_new(struct agent *agent);
conn_message_fn file_service_tunnel;
conn_message_fn file_service_vouched;

#endif
