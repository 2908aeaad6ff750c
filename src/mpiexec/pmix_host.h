/* pmix_host.h - the PMIx server through which a host's ranks learn of their job and of each other.
 *
 * libpmix has one server to a process, and calls it on a thread of its own. */
#ifndef XP_MPIEXEC_PMIX_HOST_H
#define XP_MPIEXEC_PMIX_HOST_H

#include "mpiexec/machine.h"

/* It needs no blueprint yet. */
int pmix_host_start(struct machine *machine, struct xp_error *err);
/* Describes the job, and this host's ranks. */
int pmix_host_register(struct machine *machine, struct xp_error *err);
/* Adds what leads the rank to the server. Without that, it would run as a job of its own. */
int pmix_host_environment(char ***environment, const struct rank *rank, struct xp_error *err);

#endif
