/* mpi_run.h - submits xmpiexec's job, and attends to it until it has left the queue. */
#ifndef XP_TOOLS_MPI_RUN_H
#define XP_TOOLS_MPI_RUN_H

#include "tools/mpi_submit.h"

/* Returns the exit status. */
int mpi_run(const struct mpi_request *request);

#endif
