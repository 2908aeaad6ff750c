/* ranks.h - creates, signals and reaps one host's ranks, all of which run at once. */
#ifndef XP_MPIEXEC_RANKS_H
#define XP_MPIEXEC_RANKS_H

#include "mpiexec/machine.h"

/* Lists them, once the blueprint has come. */
void ranks_list(struct machine *machine);
/* NULL if it is not this host's. */
struct rank *ranks_find(const struct machine *machine, int64_t number);
/* It may take many turns. It stops once they are asked to end, or at the first that fails, and then
 * tells the global manager why. */
void ranks_start(struct machine *machine, int crowd);
void ranks_signal(const struct machine *machine, int number);
/* For a child that has ended and is not reaped yet. False if it is no rank. */
bool ranks_reap(struct machine *machine, pid_t pid);

#endif
