/* queue_watch.h - follows what each schedd commits, enters it in the ledger, and checks that no job
 * is lost, queued twice, or given an outcome that is not its one true one. */
#ifndef XP_SIMULATION_QUEUE_WATCH_H
#define XP_SIMULATION_QUEUE_WATCH_H

#include <sqlite3.h>

#include "simulation/os/host.h"
#include "store/db.h"

void queue_watch_begin(struct host *host, sqlite3 *handle);
/* Call it at once after each commit. */
void queue_watch_commit(struct host *host, struct db *db);

#endif
