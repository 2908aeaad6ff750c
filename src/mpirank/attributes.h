/* attributes.h - the values that a program attaches to communicators, with MPI's calls for them. */
#ifndef XP_MPIRANK_ATTRIBUTES_H
#define XP_MPIRANK_ATTRIBUTES_H

#include "mpirank/call.h"

/* Both act on the call's communicator, and run the keys' callbacks. */
void attributes_copy(struct call *call, MPI_Comm to);
void attributes_delete(struct call *call);

#endif
