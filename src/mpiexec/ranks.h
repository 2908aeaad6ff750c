/* ranks.h - creates, signals and reaps one host's ranks of a native job, all of which run at once.
 */
#ifndef XP_MPIEXEC_RANKS_H
#define XP_MPIEXEC_RANKS_H

#include "mpiexec/machine.h"

extern const struct hosting native_hosting;

/* NULL if it is not this host's. */
struct rank *ranks_find(const struct machine *machine, int64_t number);

#endif
