/* comm.h - communicators. */
#ifndef XP_MPIRANK_COMM_H
#define XP_MPIRANK_COMM_H

#include <stdint.h>

#include "mpirank/group.h"

struct ompi_errhandler_t {
    int references; /* 0 for a predefined one */
    MPI_Comm_errhandler_function *function;
};

struct axis {
    int size;
    bool is_periodic;
};

struct grid {
    int dimensions;
    struct axis axes[];
};

struct ompi_communicator_t {
    int references;
    MPI_Group group; /* NULL for MPI_COMM_NULL, and before MPI_Init */
    int rank;
    int size;
    int64_t context;
    int64_t children;
    MPI_Errhandler errhandler;
    struct grid *grid; /* NULL without a Cartesian topology */
    struct attribute *attributes;
    char name[MPI_MAX_OBJECT_NAME];
};

/* Sets up MPI_COMM_WORLD and MPI_COMM_SELF. */
void comm_begin(int rank, int size);
/* The context of the parent's next child. All its ranks make children in the same order, so they
 * agree without a message. Children of one call share it, but have no member in common. */
int64_t comm_next_context(MPI_Comm parent);
/* Takes `group`. MPI_COMM_NULL if this rank is not in it. */
MPI_Comm comm_new(MPI_Comm parent, MPI_Group group, int64_t context);
MPI_Comm comm_hold(MPI_Comm comm);
void comm_release(MPI_Comm comm);

struct grid *grid_new(int dimensions);

MPI_Errhandler errhandler_hold(MPI_Errhandler errhandler);
void errhandler_release(MPI_Errhandler errhandler);

#endif
