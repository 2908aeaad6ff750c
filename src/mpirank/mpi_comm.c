/* mpi_comm.c - making, comparing and naming communicators. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "mpirank/attributes.h"
#include "mpirank/collective.h"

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

int MPI_Comm_group(MPI_Comm comm, MPI_Group *group)
{
    struct call call = call_begin(__func__, comm);

    if (call_ok(&call))
        *group = group_hold(comm->group);
    return call_end(&call);
}

int MPI_Comm_compare(MPI_Comm comm1, MPI_Comm comm2, int *result)
{
    struct call call = call_begin(__func__, comm1);

    if (call_check_comm(&call, comm2)) {
        *result = group_compare(comm1->group, comm2->group);
        if (*result == MPI_IDENT && comm1 != comm2)
            *result = MPI_CONGRUENT;
    }
    return call_end(&call);
}

static int duplicate(const char *name, MPI_Comm comm, MPI_Comm *newcomm)
{
    struct call call = call_begin(name, comm);

    if (!call_ok(&call))
        return call_end(&call);
    *newcomm = comm_new(comm, group_hold(comm->group), comm_next_context(comm));
    if (comm->grid) {
        (*newcomm)->grid = grid_new(comm->grid->dimensions);
        memcpy((*newcomm)->grid->axes, comm->grid->axes,
               comm->grid->dimensions * sizeof(struct axis));
    }
    attributes_copy(&call, *newcomm);
    return call_end(&call);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    return duplicate(__func__, comm, newcomm);
}

int MPI_Comm_dup_with_info(MPI_Comm comm, XP_UNUSED MPI_Info info, MPI_Comm *newcomm)
{
    return duplicate(__func__, comm, newcomm);
}

static bool check_subgroup(struct call *call, MPI_Group group)
{
    return call_check_group(call, group) &&
           call_check(call, group_contains(call->comm->group, group), MPI_ERR_GROUP,
                      "a group with ranks from outside its communicator");
}

int MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm)
{
    struct call call = call_begin(__func__, comm);

    if (check_subgroup(&call, group))
        *newcomm = comm_new(comm, group_hold(group), comm_next_context(comm));
    return call_end(&call);
}

/* Only the group calls this, so the parent's count of children is no use. The first member makes
 * up a context that is its own, and tells the others through the parent's. */
int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, XP_UNUSED int tag, MPI_Comm *newcomm)
{
    struct call call = call_begin(__func__, comm);
    int64_t context = comm_next_context(MPI_COMM_SELF);

    if (!check_subgroup(&call, group))
        return call_end(&call);
    *newcomm = comm_new(comm, group_hold(group), comm->context);
    if (*newcomm != MPI_COMM_NULL) {
        call.comm = *newcomm;
        collective_broadcast(&call, buffer_of(&context, sizeof context, MPI_BYTE), 0,
                             TAG_NEW_CONTEXT);
        (*newcomm)->context = context;
    }
    return call_end(&call);
}

struct choice {
    int color;
    int key;
};

static int compare_by_key(const void *a, const void *b, void *choices)
{
    int rank_a = *(const int *)a, rank_b = *(const int *)b;
    int key_a = ((struct choice *)choices)[rank_a].key,
        key_b = ((struct choice *)choices)[rank_b].key;

    if (key_a != key_b)
        return key_a < key_b ? -1 : 1;
    return rank_a - rank_b;
}

static MPI_Group group_of_color(MPI_Comm comm, struct choice *choices, int color)
{
    int *ranks = xp_alloc(comm->size * sizeof *ranks);
    int count = 0;
    MPI_Group group;

    for (int rank = 0; rank < comm->size && color != MPI_UNDEFINED; rank++) {
        if (choices[rank].color == color)
            ranks[count++] = rank;
    }
    qsort_r(ranks, count, sizeof *ranks, compare_by_key, choices);
    group = group_include(comm->group, ranks, count);
    free(ranks);
    return group;
}

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm)
{
    struct call call = call_begin(__func__, comm);
    struct choice own = { color, key };
    struct choice *choices;

    if (!call_check(&call, color >= 0 || color == MPI_UNDEFINED, MPI_ERR_ARG, "a negative color"))
        return call_end(&call);
    choices = xp_alloc(comm->size * sizeof *choices);
    collective_allgather(&call,
                         (struct layout){ .first = buffer_of(choices, sizeof own, MPI_BYTE) },
                         buffer_of(&own, sizeof own, MPI_BYTE), TAG_NEW_CONTEXT);
    *newcomm = comm_new(comm, group_of_color(comm, choices, color), comm_next_context(comm));
    free(choices);
    return call_end(&call);
}

/* Ranks move and restart one by one, so none can count on sharing anything with another. */
int MPI_Comm_split_type(MPI_Comm comm, int split_type, XP_UNUSED int key, XP_UNUSED MPI_Info info,
                        MPI_Comm *newcomm)
{
    struct call call = call_begin(__func__, comm);
    MPI_Group alone = split_type == MPI_UNDEFINED ? MPI_GROUP_EMPTY : MPI_COMM_SELF->group;

    if (call_ok(&call))
        *newcomm = comm_new(comm, group_hold(alone), comm_next_context(comm));
    return call_end(&call);
}

int MPI_Comm_free(MPI_Comm *comm)
{
    struct call call = call_begin(__func__, *comm);

    if (call_check(&call, *comm != MPI_COMM_WORLD && *comm != MPI_COMM_SELF, MPI_ERR_COMM,
                   "a predefined communicator"))
        attributes_delete(&call);
    if (!call_ok(&call))
        return call_end(&call);
    comm_release(*comm);
    *comm = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

int MPI_Comm_set_name(MPI_Comm comm, const char *name)
{
    struct call call = call_begin(__func__, comm);

    if (call_ok(&call))
        snprintf(comm->name, sizeof comm->name, "%s", name);
    return call_end(&call);
}

int MPI_Comm_get_name(MPI_Comm comm, char *name, int *resultlen)
{
    struct call call = call_begin(__func__, comm);

    *resultlen = snprintf(name, MPI_MAX_OBJECT_NAME, "%s", call.comm->name);
    return call_end(&call);
}

/* No call that managed mode has makes an intercommunicator, or spawns. */

int MPI_Comm_test_inter(MPI_Comm comm, int *flag)
{
    struct call call = call_begin(__func__, comm);

    *flag = 0;
    return call_end(&call);
}

int MPI_Comm_get_parent(MPI_Comm *parent)
{
    *parent = MPI_COMM_NULL;
    return MPI_SUCCESS;
}
