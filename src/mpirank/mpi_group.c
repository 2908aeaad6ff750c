/* mpi_group.c - MPI's calls on groups, none of which sends a message. */
#include <stdlib.h>

#include "base/memory.h"
#include "mpirank/call.h"

static struct call begin(const char *name, MPI_Group group)
{
    struct call call = call_begin(name, MPI_COMM_WORLD);

    call_check_group(&call, group);
    return call;
}

int MPI_Group_size(MPI_Group group, int *size)
{
    struct call call = begin(__func__, group);

    if (call_ok(&call))
        *size = group->size;
    return call_end(&call);
}

int MPI_Group_rank(MPI_Group group, int *rank)
{
    struct call call = begin(__func__, group);

    if (call_ok(&call))
        *rank = group_rank_of(group, MPI_COMM_WORLD->rank);
    return call_end(&call);
}

static bool check_member(struct call *call, MPI_Group group, int rank)
{
    if (rank < 0 || rank >= group->size)
        call_fail(call, MPI_ERR_RANK, "rank %d in a group of %d", rank, group->size);
    return call_ok(call);
}

int MPI_Group_translate_ranks(MPI_Group group1, int n, const int ranks1[], MPI_Group group2,
                              int ranks2[])
{
    struct call call = begin(__func__, group1);

    call_check_group(&call, group2);
    for (int i = 0; i < n && call_ok(&call); i++) {
        if (ranks1[i] == MPI_PROC_NULL)
            ranks2[i] = MPI_PROC_NULL;
        else if (check_member(&call, group1, ranks1[i]))
            ranks2[i] = group_rank_of(group2, group_member(group1, ranks1[i]));
    }
    return call_end(&call);
}

int MPI_Group_compare(MPI_Group group1, MPI_Group group2, int *result)
{
    struct call call = begin(__func__, group1);

    if (call_check_group(&call, group2))
        *result = group_compare(group1, group2);
    return call_end(&call);
}

static int combine(const char *name, MPI_Group operation(MPI_Group, MPI_Group), MPI_Group a,
                   MPI_Group b, MPI_Group *made)
{
    struct call call = begin(name, a);

    if (call_check_group(&call, b))
        *made = operation(a, b);
    return call_end(&call);
}

int MPI_Group_union(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return combine(__func__, group_union, group1, group2, newgroup);
}

int MPI_Group_intersection(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return combine(__func__, group_intersection, group1, group2, newgroup);
}

int MPI_Group_difference(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return combine(__func__, group_difference, group1, group2, newgroup);
}

enum selection { INCLUDE, EXCLUDE };

static void select_ranks(struct call *call, enum selection selection, MPI_Group group,
                         const int *ranks, int count, MPI_Group *made)
{
    MPI_Group listed = call_check_count(call, count) ? group_include(group, ranks, count) : NULL;

    if (!call_check(call, listed, MPI_ERR_RANK,
                    "a rank that is not in the group, or is listed twice"))
        return;
    *made = selection == INCLUDE ? group_hold(listed) : group_difference(group, listed);
    group_release(listed);
}

int MPI_Group_incl(MPI_Group group, int n, const int ranks[], MPI_Group *newgroup)
{
    struct call call = begin(__func__, group);

    select_ranks(&call, INCLUDE, group, ranks, n, newgroup);
    return call_end(&call);
}

int MPI_Group_excl(MPI_Group group, int n, const int ranks[], MPI_Group *newgroup)
{
    struct call call = begin(__func__, group);

    select_ranks(&call, EXCLUDE, group, ranks, n, newgroup);
    return call_end(&call);
}

static int select_ranges(const char *name, enum selection selection, MPI_Group group, int n,
                         int ranges[][3], MPI_Group *made)
{
    struct call call = begin(name, group);
    int *ranks = NULL;
    size_t count = 0;

    for (int i = 0; i < n && call_ok(&call); i++) {
        int first = ranges[i][0], last = ranges[i][1], stride = ranges[i][2];
        int length;

        if (!check_member(&call, group, first) || !check_member(&call, group, last))
            break;
        if (stride == 0 || (stride > 0 ? last < first : last > first)) {
            call_fail(&call, MPI_ERR_ARG, "a stride of %d from %d to %d", stride, first, last);
            break;
        }
        length = (last - first) / stride + 1;
        ranks = xp_realloc(ranks, (count + length) * sizeof *ranks);
        for (int step = 0; step < length; step++)
            ranks[count++] = first + step * stride;
    }
    select_ranks(&call, selection, group, ranks, (int)count, made);
    free(ranks);
    return call_end(&call);
}

int MPI_Group_range_incl(MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return select_ranges(__func__, INCLUDE, group, n, ranges, newgroup);
}

int MPI_Group_range_excl(MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return select_ranges(__func__, EXCLUDE, group, n, ranges, newgroup);
}

int MPI_Group_free(MPI_Group *group)
{
    struct call call = begin(__func__, *group);

    if (call_ok(&call)) {
        group_release(*group);
        *group = MPI_GROUP_NULL;
    }
    return call_end(&call);
}
