/* open_mpi.h - the variables with which Open MPI finds its job, and runs well in it. */
#ifndef XP_MPIEXEC_OPEN_MPI_H
#define XP_MPIEXEC_OPEN_MPI_H

#include "mpiexec/machine.h"

/* As g_environ_setenv(). `crowd` is how many of the job's ranks this computer has. What a job
 * cannot do without replaces what it has; the rest only fills gaps. */
char **open_mpi_environment(char **environment, const struct rank *rank, int crowd);

#endif
