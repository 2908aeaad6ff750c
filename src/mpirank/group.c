#include "mpirank/group.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* All zeros, which is a group without members. */
struct ompi_predefined_group_t {
    union {
        struct ompi_group_t group;
        char as_in_open_mpi[256];
    };
} ompi_mpi_group_empty;

static MPI_Group new_spaced(int first, int step, int size)
{
    MPI_Group group;

    if (size == 0)
        return MPI_GROUP_EMPTY;
    group = xp_alloc(sizeof *group);
    *group = (struct ompi_group_t){ .references = 1, .size = size, .first = first, .step = step };
    return group;
}

MPI_Group group_new_range(int first, int size)
{
    return new_spaced(first, 1, size);
}

static int compare_by_member(const void *a, const void *b, void *members)
{
    return ((int *)members)[*(const int *)a] - ((int *)members)[*(const int *)b];
}

static bool is_evenly_spaced(const int *members, int size)
{
    for (int i = 2; i < size; i++) {
        if (members[i] - members[i - 1] != members[1] - members[0])
            return false;
    }
    return size < 2 || members[0] != members[1];
}

/* Takes `members`. NULL if one is repeated. */
static MPI_Group new_listed(int *members, int size)
{
    MPI_Group group =
        new_spaced(size > 0 ? members[0] : 0, size > 1 ? members[1] - members[0] : 1, size);

    if (is_evenly_spaced(members, size)) {
        free(members);
        return group;
    }
    group->members = members;
    group->by_member = xp_alloc(size * sizeof(int));
    for (int i = 0; i < size; i++)
        group->by_member[i] = i;
    qsort_r(group->by_member, size, sizeof(int), compare_by_member, members);
    for (int i = 1; i < size; i++) {
        if (members[group->by_member[i]] == members[group->by_member[i - 1]]) {
            group_release(group);
            return NULL;
        }
    }
    return group;
}

MPI_Group group_include(MPI_Group group, const int *ranks, int count)
{
    int *members = xp_alloc(count * sizeof *members);

    for (int i = 0; i < count; i++) {
        if (ranks[i] < 0 || ranks[i] >= group->size) {
            free(members);
            return NULL;
        }
        members[i] = group_member(group, ranks[i]);
    }
    return new_listed(members, count);
}

MPI_Group group_prefix(MPI_Group group, int size)
{
    if (!group->members)
        return new_spaced(group->first, group->step, size);
    return new_listed(memcpy(xp_alloc(size * sizeof(int)), group->members, size * sizeof(int)),
                      size);
}

/* All of `start`, then those of `from` that are, or are not, in `sieve`. */
static MPI_Group sift(MPI_Group start, MPI_Group from, MPI_Group sieve, bool keeps_those_in)
{
    int *members = xp_alloc(((size_t)start->size + from->size) * sizeof *members);
    int size;

    for (size = 0; size < start->size; size++)
        members[size] = group_member(start, size);
    for (int i = 0; i < from->size; i++) {
        int member = group_member(from, i);

        if ((group_rank_of(sieve, member) != MPI_UNDEFINED) == keeps_those_in)
            members[size++] = member;
    }
    return new_listed(members, size);
}

MPI_Group group_union(MPI_Group a, MPI_Group b)
{
    return sift(a, b, a, false);
}

MPI_Group group_intersection(MPI_Group a, MPI_Group b)
{
    return sift(MPI_GROUP_EMPTY, a, b, true);
}

MPI_Group group_difference(MPI_Group a, MPI_Group b)
{
    return sift(MPI_GROUP_EMPTY, a, b, false);
}

MPI_Group group_hold(MPI_Group group)
{
    if (group->references > 0)
        group->references++;
    return group;
}

void group_release(MPI_Group group)
{
    if (group->references == 0 || --group->references > 0)
        return;
    free(group->members);
    free(group->by_member);
    free(group);
}

int group_member(MPI_Group group, int rank)
{
    return group->members ? group->members[rank] : group->first + rank * group->step;
}

static int search_list(MPI_Group group, int member)
{
    int low = 0, high = group->size - 1;

    while (low < high) {
        int middle = low + (high - low) / 2;

        if (group->members[group->by_member[middle]] < member)
            low = middle + 1;
        else
            high = middle;
    }
    return group->by_member[low];
}

int group_rank_of(MPI_Group group, int member)
{
    int rank;

    if (group->size == 0)
        return MPI_UNDEFINED;
    rank = group->members ? search_list(group, member) : (member - group->first) / group->step;
    return rank >= 0 && rank < group->size && group_member(group, rank) == member ? rank
                                                                                  : MPI_UNDEFINED;
}

bool group_contains(MPI_Group whole, MPI_Group part)
{
    for (int i = 0; i < part->size; i++) {
        if (group_rank_of(whole, group_member(part, i)) == MPI_UNDEFINED)
            return false;
    }
    return true;
}

int group_compare(MPI_Group a, MPI_Group b)
{
    if (a->size != b->size)
        return MPI_UNEQUAL;
    for (int i = 0; i < a->size && a != b; i++) {
        if (group_member(a, i) != group_member(b, i))
            return group_contains(a, b) ? MPI_SIMILAR : MPI_UNEQUAL;
    }
    return MPI_IDENT;
}
