#include "mpirank/comm.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct ompi_predefined_communicator_t {
    union {
        struct ompi_communicator_t comm;
        char as_in_open_mpi[512];
    };
} ompi_mpi_comm_world, ompi_mpi_comm_self;

/* Each rank's MPI_COMM_SELF has a context of its own, and so have its children. */
enum { WORLD_CONTEXT, FIRST_SELF_CONTEXT };

static void set_up(MPI_Comm comm, MPI_Group group, int rank, int64_t context,
                   MPI_Errhandler errhandler)
{
    *comm = (struct ompi_communicator_t){ .references = 1,
                                          .group = group,
                                          .rank = rank,
                                          .size = group->size,
                                          .context = context,
                                          .errhandler = errhandler_hold(errhandler) };
}

void comm_begin(int rank, int size)
{
    set_up(MPI_COMM_WORLD, group_new_range(0, size), rank, WORLD_CONTEXT, MPI_ERRORS_ARE_FATAL);
    set_up(MPI_COMM_SELF, group_new_range(rank, 1), 0, FIRST_SELF_CONTEXT + rank,
           MPI_ERRORS_ARE_FATAL);
    strcpy(MPI_COMM_WORLD->name, "MPI_COMM_WORLD");
    strcpy(MPI_COMM_SELF->name, "MPI_COMM_SELF");
}

/* The finalizer of SplitMix64: each bit of the result depends on all bits of x. */
static uint64_t scramble(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

int64_t comm_next_context(MPI_Comm parent)
{
    return (int64_t)(scramble(scramble(parent->context) + ++parent->children) >> 1);
}

MPI_Comm comm_new(MPI_Comm parent, MPI_Group group, int64_t context)
{
    int rank = group_rank_of(group, MPI_COMM_WORLD->rank);
    MPI_Comm comm;

    if (rank == MPI_UNDEFINED) {
        group_release(group);
        return MPI_COMM_NULL;
    }
    comm = xp_alloc(sizeof *comm);
    set_up(comm, group, rank, context, parent->errhandler);
    return comm;
}

MPI_Comm comm_hold(MPI_Comm comm)
{
    comm->references++;
    return comm;
}

void comm_release(MPI_Comm comm)
{
    if (--comm->references > 0)
        return;
    group_release(comm->group);
    errhandler_release(comm->errhandler);
    free(comm->grid);
    free(comm);
}

struct grid *grid_new(int dimensions)
{
    struct grid *grid = xp_alloc(sizeof *grid + dimensions * sizeof *grid->axes);

    grid->dimensions = dimensions;
    return grid;
}

MPI_Errhandler errhandler_hold(MPI_Errhandler errhandler)
{
    if (errhandler->references > 0)
        errhandler->references++;
    return errhandler;
}

void errhandler_release(MPI_Errhandler errhandler)
{
    if (errhandler->references > 0 && --errhandler->references == 0)
        free(errhandler);
}
