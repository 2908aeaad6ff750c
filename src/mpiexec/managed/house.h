/* house.h - runs the processes of a managed job's ranks, as the floor decides, and carries their
 * frames. */
#ifndef XP_MPIEXEC_MANAGED_HOUSE_H
#define XP_MPIEXEC_MANAGED_HOUSE_H

#include "mpiexec/machine.h"

extern const struct hosting managed_hosting;

#endif
