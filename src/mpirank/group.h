/* group.h - an ordered set of the world's ranks. It never changes once made. No I/O. */
#ifndef XP_MPIRANK_GROUP_H
#define XP_MPIRANK_GROUP_H

#include <mpi.h>
#include <stdbool.h>

struct ompi_group_t {
    int references; /* 0 for MPI_GROUP_EMPTY */
    int size;
    /* Evenly spaced members, as the world's are, need no list. */
    int first, step;
    int *members;
    int *by_member; /* ranks in the group, in the order of their members */
};

/* Each of these returns a group to release, which is MPI_GROUP_EMPTY if it has no member. */
MPI_Group group_new_range(int first, int size);
/* The members that have these ranks in `group`, in this order. NULL if one is absent or repeated.
 */
MPI_Group group_include(MPI_Group group, const int *ranks, int count);
/* Its first `size` members. */
MPI_Group group_prefix(MPI_Group group, int size);
MPI_Group group_union(MPI_Group a, MPI_Group b);
MPI_Group group_intersection(MPI_Group a, MPI_Group b);
MPI_Group group_difference(MPI_Group a, MPI_Group b);
MPI_Group group_hold(MPI_Group group);
void group_release(MPI_Group group);

/* The world's rank for one of the group's. */
int group_member(MPI_Group group, int rank);
/* The group's rank for one of the world's, or MPI_UNDEFINED. */
int group_rank_of(MPI_Group group, int member);
bool group_contains(MPI_Group whole, MPI_Group part);
/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int group_compare(MPI_Group a, MPI_Group b);

#endif
