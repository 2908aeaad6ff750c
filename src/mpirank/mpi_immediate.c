/* mpi_immediate.c - the collectives that do not block.
 *
 * A rank that computes passes nothing on, so no rank is a relay: each sends at the start to all who
 * need its data, and posts its receives. All ranks start them in one order, so one tag serves. */
#include "base/memory.h"
#include "mpirank/collective.h"
#include "mpirank/link.h"
#include "mpirank/request.h"

static struct ompi_request_t describe(enum request_mode mode, MPI_Comm comm, struct buffer buffer,
                                      int peer)
{
    return (struct ompi_request_t){
        .mode = mode, .buffer = buffer, .comm = comm, .peer = peer, .tag = TAG_IMMEDIATE
    };
}

static MPI_Request start(struct ompi_request_t request)
{
    request_start(&request);
    return request_keep(&request);
}

static MPI_Request start_reduction(MPI_Comm comm, struct buffer result, struct buffer own,
                                   MPI_Op op)
{
    MPI_Request request = start(describe(REQUEST_REDUCTION, comm, result, MPI_PROC_NULL));

    request->state = REQUEST_PENDING;
    request->op = *op;
    request->operands = xp_alloc(comm->size * sizeof *request->operands);
    for (int rank = 0; rank < comm->size; rank++) {
        MPI_Request operand = &request->operands[rank];

        *operand = describe(REQUEST_RECEIVE, comm, buffer_new(own.count, own.type), rank);
        if (rank == comm->rank)
            buffer_copy(operand->buffer, own);
        else
            request_start(operand);
    }
    request_fold(request);
    return request;
}

static int end(struct call *call, MPI_Request *request)
{
    if (!call_ok(call))
        *request = MPI_REQUEST_NULL;
    link_flush();
    return call_end(call);
}

int MPI_Ibcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm,
               MPI_Request *request)
{
    struct call call = call_begin(__func__, comm);
    struct buffer checked = call_buffer(&call, buffer, count, type);

    if (call_check_rank(&call, root, MPI_ERR_ROOT)) {
        if (comm->rank == root)
            collective_broadcast(&call, checked, root, TAG_IMMEDIATE);
        *request = start(
            describe(REQUEST_RECEIVE, comm, checked, comm->rank == root ? MPI_PROC_NULL : root));
    }
    return end(&call, request);
}

int MPI_Ireduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype type, MPI_Op op,
                int root, MPI_Comm comm, MPI_Request *request)
{
    struct call call = call_begin(__func__, comm);
    bool is_root = call.comm->rank == root;
    struct buffer own = call_operand(&call, is_root && sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf,
                                     count, type, op);
    struct buffer result = is_root ? call_buffer(&call, recvbuf, count, type) : own;

    if (call_check_rank(&call, root, MPI_ERR_ROOT))
        *request = is_root ? start_reduction(comm, result, own, op)
                           : start(describe(REQUEST_SEND, comm, own, root));
    return end(&call, request);
}

static int allreduce(const char *name, const void *sendbuf, void *recvbuf, int count,
                     MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request *request)
{
    struct call call = call_begin(name, comm);
    struct buffer own =
        call_operand(&call, sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, count, type, op);
    struct buffer result = call_buffer(&call, recvbuf, count, type);

    if (call_ok(&call)) {
        collective_broadcast(&call, own, comm->rank, TAG_IMMEDIATE);
        *request = start_reduction(comm, result, own, op);
    }
    return end(&call, request);
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    return allreduce(__func__, sendbuf, recvbuf, count, type, op, comm, request);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    static char nothing;

    return allreduce(__func__, MPI_IN_PLACE, &nothing, 0, MPI_BYTE, MPI_BOR, comm, request);
}
