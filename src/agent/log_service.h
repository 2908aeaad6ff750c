/* log_service.h - the schedd's requests to write event logs and to send mail. */
#ifndef XP_AGENT_LOG_SERVICE_H
#define XP_AGENT_LOG_SERVICE_H

#include "agent/agent.h"

conn_message_fn log_service_append;
conn_message_fn log_service_mail;

#endif
