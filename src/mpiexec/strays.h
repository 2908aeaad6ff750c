/* strays.h - catches ranks that would each run as an MPI job of their own, and seem to succeed.
 *
 * Open MPI that has lost its variables starts a daemon, orted, as its child. MPICH cannot use PMIx,
 * so it is offered a descriptor of its own protocol, on which it gives itself away. */
#ifndef XP_MPIEXEC_STRAYS_H
#define XP_MPIEXEC_STRAYS_H

#include "mpiexec/machine.h"

/* What a rank gets that descriptor as. */
enum { STRAYS_BAIT_FD = 3 };

/* Begins to look among the ranks' descendants. NULL for a job of one rank. */
struct strays *strays_new(struct machine *machine);
/* -1 if there is none. Accepts NULL, as do the next two. */
int strays_bait(const struct strays *strays);
/* For an orphan that has not been reaped yet. */
void strays_inspect(struct strays *strays, pid_t pid);
/* Before it is told that a rank has ended: its daemon may have lived between two looks. */
void strays_inspect_orphans(struct strays *strays);

#endif
