/* mpi_reduction.c - reductions, scans and the program's own operations. */
#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "mpirank/collective.h"
#include "mpirank/fault.h"

static const void *input(const void *sendbuf, const void *recvbuf)
{
    return sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf;
}

int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype type, MPI_Op op,
               int root, MPI_Comm comm)
{
    struct call call = call_begin(__func__, comm);
    bool is_root = call.comm->rank == root;
    struct buffer own =
        call_operand(&call, is_root ? input(sendbuf, recvbuf) : sendbuf, count, type, op);
    struct buffer result = is_root ? call_buffer(&call, recvbuf, count, type) : own;

    if (call_check_rank(&call, root, MPI_ERR_ROOT))
        collective_reduce(&call, result, own, op, root, TAG_REDUCE);
    return call_end(&call);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    struct call call = call_begin(__func__, comm);
    struct buffer own = call_operand(&call, input(sendbuf, recvbuf), count, type, op);
    struct buffer result = call_buffer(&call, recvbuf, count, type);

    if (call_ok(&call)) {
        collective_reduce(&call, result, own, op, 0, TAG_ALLREDUCE);
        collective_broadcast(&call, result, 0, TAG_ALLREDUCE);
    }
    return call_end(&call);
}

/* `shares` has the counts, and needs a buffer. */
static void reduce_and_scatter(struct call *call, const void *sendbuf, void *recvbuf,
                               struct layout shares, int64_t total, MPI_Op op)
{
    MPI_Datatype type = shares.first.type;
    int rank = call->comm->rank;
    struct buffer own, share, result;

    call_check(call, total <= INT_MAX, MPI_ERR_COUNT, "counts whose sum is more than an int holds");
    own = call_operand(call, input(sendbuf, recvbuf), (int)total, type, op);
    share = call_buffer(call, recvbuf,
                        shares.counts ? shares.counts[rank] : (int)shares.first.count, type);
    if (!call_ok(call))
        return;
    result = buffer_new(rank == 0 ? total : 0, type);
    shares.first.base = result.base;
    collective_reduce(call, result, own, op, 0, TAG_REDUCE_SCATTER);
    collective_scatter(call, shares, share, 0, TAG_REDUCE_SCATTER);
    buffer_free(result);
}

int MPI_Reduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[],
                       MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    struct call call = call_begin(__func__, comm);
    int *displacements = xp_alloc(call.comm->size * sizeof *displacements);
    int64_t total = 0;

    for (int rank = 0; rank < call.comm->size && call_check_count(&call, recvcounts[rank]);
         rank++) {
        displacements[rank] = (int)total;
        total += recvcounts[rank];
    }
    reduce_and_scatter(&call, sendbuf, recvbuf,
                       (struct layout){ buffer_of(NULL, 0, type), recvcounts, displacements, NULL },
                       total, op);
    free(displacements);
    return call_end(&call);
}

int MPI_Reduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype type,
                             MPI_Op op, MPI_Comm comm)
{
    struct call call = call_begin(__func__, comm);

    if (call_check_count(&call, recvcount))
        reduce_and_scatter(&call, sendbuf, recvbuf,
                           (struct layout){ .first = buffer_of(NULL, recvcount, type) },
                           (int64_t)recvcount * comm->size, op);
    return call_end(&call);
}

/* A chain, in which each rank needs only the one below it. */
static void pass_total_on(struct call *call, struct buffer below, struct buffer total, MPI_Op op)
{
    int rank = call->comm->rank;

    if (rank > 0) {
        collective_receive(call, below, rank - 1, TAG_SCAN);
        op_apply(op, below, total);
    }
    if (rank + 1 < call->comm->size)
        collective_send(call, total, rank + 1, TAG_SCAN);
}

static int scan(const char *name, bool is_inclusive, const void *sendbuf, void *recvbuf, int count,
                MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    struct call call = call_begin(name, comm);
    bool has_result = is_inclusive || call.comm->rank > 0;
    struct buffer own = call_operand(&call, input(sendbuf, recvbuf), count, type, op);
    struct buffer result = has_result ? call_buffer(&call, recvbuf, count, type) : own;
    struct buffer below, total;

    if (!call_ok(&call))
        return call_end(&call);
    below = buffer_new(count, type);
    total = buffer_new(count, type);
    buffer_copy(total, own);
    pass_total_on(&call, below, total, op);
    if (has_result)
        buffer_copy(result, is_inclusive ? total : below);
    buffer_free(below);
    buffer_free(total);
    return call_end(&call);
}

int MPI_Scan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype type, MPI_Op op,
             MPI_Comm comm)
{
    return scan(__func__, true, sendbuf, recvbuf, count, type, op, comm);
}

int MPI_Exscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype type, MPI_Op op,
               MPI_Comm comm)
{
    return scan(__func__, false, sendbuf, recvbuf, count, type, op, comm);
}

int MPI_Reduce_local(const void *inbuf, void *inoutbuf, int count, MPI_Datatype type, MPI_Op op)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);
    struct buffer left = call_operand(&call, inbuf, count, type, op);
    struct buffer right = call_buffer(&call, inoutbuf, count, type);

    if (call_ok(&call))
        op_apply(op, left, right);
    return call_end(&call);
}

int MPI_Op_create(MPI_User_function *function, int commute, MPI_Op *op)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (call_check(&call, function, MPI_ERR_ARG, "no function")) {
        *op = xp_alloc(sizeof **op);
        **op = (struct ompi_op_t){ .kind = OP_USER, .commutes = commute, .function = function };
    }
    return call_end(&call);
}

/* Open MPI's C++ bindings call this after MPI_Op_create. */
EXPORTED void ompi_op_set_cxx_callback(MPI_Op op, MPI_User_function *function);

void ompi_op_set_cxx_callback(MPI_Op op, MPI_User_function *function)
{
    op->cxx_function = function;
}

int MPI_Op_commutative(MPI_Op op, int *commute)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (call_check_op(&call, op))
        *commute = op->commutes;
    return call_end(&call);
}

int MPI_Op_free(MPI_Op *op)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (call_check_op(&call, *op) &&
        call_check(&call, (*op)->kind == OP_USER, MPI_ERR_OP, "a predefined operation")) {
        free(*op);
        *op = MPI_OP_NULL;
    }
    return call_end(&call);
}
