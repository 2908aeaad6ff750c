/* mpi_collective.c - the collectives that only move data. */
#include "mpirank/collective.h"

/* A buffer or a layout as the program gave it. It is checked only where it matters. */
struct side {
    const void *base;
    int count;
    MPI_Datatype type;
    bool is_varied;
    const int *counts;
    const int *displacements;
    const MPI_Datatype *types;
};

static struct side even(const void *base, int count, MPI_Datatype type)
{
    return (struct side){ .base = base, .count = count, .type = type };
}

static struct side varied(const void *base, const int *counts, const int *displacements,
                          MPI_Datatype type)
{
    return (struct side){ base, 0, type, true, counts, displacements, NULL };
}

static struct side mixed(const void *base, const int *counts, const int *bytes_before,
                         const MPI_Datatype *types)
{
    return (struct side){ base,         0,    types ? MPI_BYTE : MPI_DATATYPE_NULL, true, counts,
                          bytes_before, types };
}

static struct layout checked_layout(struct call *call, struct side side)
{
    struct layout layout = { call_buffer(call, side.base, side.count, side.type), side.counts,
                             side.displacements, side.types };

    if (side.is_varied && call_check(call, side.counts && side.displacements, MPI_ERR_ARG,
                                     "no counts or no displacements")) {
        for (int rank = 0; rank < call->comm->size; rank++)
            call_buffer(call, side.base, side.counts[rank],
                        side.types ? side.types[rank] : side.type);
    }
    return layout;
}

/* `all` is NULL in a rank that has no layout, and so no place for MPI_IN_PLACE to mean. */
static struct buffer checked_own(struct call *call, struct side own, const struct layout *all)
{
    if (own.base == MPI_IN_PLACE && all && call_ok(call))
        return layout_piece(*all, call->comm->rank);
    return call_buffer(call, own.base, own.count, own.type);
}

int MPI_Barrier(MPI_Comm comm)
{
    struct call call = call_begin(__func__, comm);
    char unused;
    struct buffer nothing = buffer_of(&unused, 0, MPI_BYTE);

    if (call_ok(&call)) {
        collective_gather(&call, (struct layout){ .first = nothing }, nothing, 0, TAG_BARRIER);
        collective_broadcast(&call, nothing, 0, TAG_BARRIER);
    }
    return call_end(&call);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    struct call call = call_begin(__func__, comm);
    struct buffer checked = call_buffer(&call, buffer, count, type);

    if (call_check_rank(&call, root, MPI_ERR_ROOT))
        collective_broadcast(&call, checked, root, TAG_BROADCAST);
    return call_end(&call);
}

static int gather_or_scatter(const char *name, enum collective_tag tag, struct side all,
                             struct side own, int root, MPI_Comm comm)
{
    struct call call = call_begin(name, comm);
    bool is_root = call.comm->rank == root;
    struct layout layout = is_root ? checked_layout(&call, all) : (struct layout){ 0 };
    struct buffer buffer = checked_own(&call, own, is_root ? &layout : NULL);

    if (call_check_rank(&call, root, MPI_ERR_ROOT))
        (tag == TAG_GATHER ? collective_gather : collective_scatter)(&call, layout, buffer, root,
                                                                     tag);
    return call_end(&call);
}

int MPI_Gather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return gather_or_scatter(__func__, TAG_GATHER, even(recvbuf, recvcount, recvtype),
                             even(sendbuf, sendcount, sendtype), root, comm);
}

int MPI_Gatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                MPI_Comm comm)
{
    return gather_or_scatter(__func__, TAG_GATHER, varied(recvbuf, recvcounts, displs, recvtype),
                             even(sendbuf, sendcount, sendtype), root, comm);
}

int MPI_Scatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return gather_or_scatter(__func__, TAG_SCATTER, even(sendbuf, sendcount, sendtype),
                             even(recvbuf, recvcount, recvtype), root, comm);
}

int MPI_Scatterv(const void *sendbuf, const int sendcounts[], const int displs[],
                 MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                 int root, MPI_Comm comm)
{
    return gather_or_scatter(__func__, TAG_SCATTER, varied(sendbuf, sendcounts, displs, sendtype),
                             even(recvbuf, recvcount, recvtype), root, comm);
}

static int allgather(const char *name, struct side own, struct side all, MPI_Comm comm)
{
    struct call call = call_begin(name, comm);
    struct layout layout = checked_layout(&call, all);
    struct buffer buffer = checked_own(&call, own, &layout);

    if (call_ok(&call))
        collective_allgather(&call, layout, buffer, TAG_ALLGATHER);
    return call_end(&call);
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return allgather(__func__, even(sendbuf, sendcount, sendtype),
                     even(recvbuf, recvcount, recvtype), comm);
}

int MPI_Allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                   const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm)
{
    return allgather(__func__, even(sendbuf, sendcount, sendtype),
                     varied(recvbuf, recvcounts, displs, recvtype), comm);
}

/* All is sent before anything is received, so in place needs no copy. */
static int alltoall(const char *name, struct side out, struct side in, MPI_Comm comm)
{
    struct call call = call_begin(name, comm);
    struct layout into = checked_layout(&call, in);
    struct layout from = out.base == MPI_IN_PLACE ? into : checked_layout(&call, out);

    if (call_ok(&call)) {
        collective_spread(&call, from, TAG_ALLTOALL);
        collective_collect(&call, into, layout_piece(from, comm->rank), TAG_ALLTOALL);
    }
    return call_end(&call);
}

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return alltoall(__func__, even(sendbuf, sendcount, sendtype),
                    even(recvbuf, recvcount, recvtype), comm);
}

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                  MPI_Datatype recvtype, MPI_Comm comm)
{
    return alltoall(__func__, varied(sendbuf, sendcounts, sdispls, sendtype),
                    varied(recvbuf, recvcounts, rdispls, recvtype), comm);
}

int MPI_Alltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                  const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm)
{
    return alltoall(__func__, mixed(sendbuf, sendcounts, sdispls, sendtypes),
                    mixed(recvbuf, recvcounts, rdispls, recvtypes), comm);
}
