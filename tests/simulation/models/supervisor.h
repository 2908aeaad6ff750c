/* supervisor.h - a model of a host's supervisor, which starts its daemons again when they end. */
#ifndef XP_SIMULATION_MODELS_SUPERVISOR_H
#define XP_SIMULATION_MODELS_SUPERVISOR_H

#include "simulation/os/process.h"

/* Brings the host up. */
void supervisor_start(struct host *host);
/* Has it send that daemon a frame of base/control.h. */
void supervisor_order(const struct process *daemon, int type, int64_t field);

#endif
