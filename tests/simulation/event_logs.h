/* event_logs.h - reads the users' event logs as they are synced, and checks that each job is in its
 * log once as submitted and once as ended, and that no event is torn or untrue. */
#ifndef XP_SIMULATION_EVENT_LOGS_H
#define XP_SIMULATION_EVENT_LOGS_H

#include <sys/types.h>

#include "simulation/os/host.h"

/* That of all which the user submits on that host. */
const char *event_log_path(struct host *host, uid_t uid);

#endif
