/* allocation.c - base/memory.h for a process that is the user's: running out ends the job with a
 * reason, where a daemon would abort. */
#include "base/memory.h"

#include <mpi.h>
#include <stdlib.h>

#include "mpirank/fault.h"

static void *or_fault(void *memory, size_t size)
{
    if (!memory)
        fault_raise(RANK_FAULT_ERROR, MPI_ERR_NO_MEM,
                    "ran out of memory in an MPI call that needed %zu bytes", size);
    return memory;
}

void *xp_alloc(size_t size)
{
    return or_fault(calloc(1, size ? size : 1), size);
}

void *xp_realloc(void *memory, size_t size)
{
    return or_fault(realloc(memory, size ? size : 1), size);
}
