/* users.h - what users do, through the library that xpool's commands use. Each is a process on the
 * submit host, which the caller reaps if it waits for it. */
#ifndef XP_SIMULATION_USERS_H
#define XP_SIMULATION_USERS_H

#include "simulation/ledger.h"
#include "simulation/os/process.h"

/* Exits with 0 once the work is acknowledged, which it checks against the disk. */
struct process *user_submit(struct work *work);
/* Holds, releases, vacates, edits or removes the job, or its whole cluster. */
struct process *user_meddle(struct job *job);
/* Releases every job of the host. */
struct process *user_release_all(struct host *host);
/* Drains a machine, or cancels that. */
struct process *user_drain(struct host *host, int mode);

#endif
