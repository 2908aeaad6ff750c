/* keeper.h - holds a sandbox's ranks that have ended, until the submit host has their files.
 *
 * Nothing tells whose a file is, so it sends all that is new, in rounds, with a thread for whatever
 * may block. A rank that has died waits too: what it left half written then arrives before its next
 * life begins, and is not sent again. */
#ifndef XP_MPIEXEC_MANAGED_KEEPER_H
#define XP_MPIEXEC_MANAGED_KEEPER_H

#include "mpiexec/machine.h"

struct keeper;
struct tenant;

/* Unless `is_saved`, its files may be lost, and so it must not count as finished. */
typedef void keeper_release_fn(struct tenant *tenant, bool is_saved, void *context);

/* For a machine manager that has joined. It lasts as long as the process. */
struct keeper *keeper_new(struct machine *machine, keeper_release_fn *release, void *context);
void keeper_hold(struct keeper *keeper, struct tenant *tenant, bool has_finished);
/* Takes POST_PLAN, POST_UNPACKED and POST_MADE. A NULL keeper ignores them. */
int keeper_take_post(struct keeper *keeper, struct post *post);
/* For the end of each turn. The host `is_idle` if no rank has a process. */
void keeper_advance(struct keeper *keeper, bool is_idle);

#endif
