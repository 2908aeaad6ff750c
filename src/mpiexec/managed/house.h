/* house.h - runs the processes of a managed job's ranks, as the floor decides. */
#ifndef XP_MPIEXEC_MANAGED_HOUSE_H
#define XP_MPIEXEC_MANAGED_HOUSE_H

#include "mpiexec/machine.h"

extern const struct hosting managed_hosting;

#endif
