/* mpi_comm.c - making, comparing and naming communicators. */
#include "mpirank/call.h"

int MPI_Comm_rank(MPI_Comm comm, int *rank)
{
    struct call call = call_begin(__func__, comm);

    *rank = call.comm->rank;
    return call_end(&call);
}

int MPI_Comm_size(MPI_Comm comm, int *size)
{
    struct call call = call_begin(__func__, comm);

    *size = call.comm->size;
    return call_end(&call);
}
