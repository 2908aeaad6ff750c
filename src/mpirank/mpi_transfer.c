/* mpi_transfer.c - sends and receives: blocking, immediate and persistent. */
#include "mpirank/await.h"
#include "mpirank/link.h"

static struct {
    void *base;
    int size;
} attached;

static struct ompi_request_t describe(struct call *call, enum request_mode mode, const void *base,
                                      int count, MPI_Datatype type, int peer, int tag)
{
    struct buffer buffer = call_buffer(call, base, count, type);

    if (mode == REQUEST_RECEIVE)
        call_check_source(call, peer, tag);
    else
        call_check_destination(call, peer, tag);
    return (struct ompi_request_t){
        .mode = mode, .buffer = buffer, .comm = call->comm, .peer = peer, .tag = tag
    };
}

static int transfer(const char *name, enum request_mode mode, const void *base, int count,
                    MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Status *status)
{
    struct call call = call_begin(name, comm);
    struct ompi_request_t request = describe(&call, mode, base, count, type, peer, tag);

    if (call_ok(&call)) {
        request_start(&request);
        await_finish(&call, &request, status);
    }
    return call_end(&call);
}

enum request_life { IMMEDIATE, PERSISTENT };

static int make_request(const char *name, enum request_life life, enum request_mode mode,
                        const void *base, int count, MPI_Datatype type, int peer, int tag,
                        MPI_Comm comm, MPI_Request *made)
{
    struct call call = call_begin(name, comm);
    struct ompi_request_t request = describe(&call, mode, base, count, type, peer, tag);

    request.is_persistent = life == PERSISTENT;
    if (call_ok(&call) && life == IMMEDIATE) {
        request_start(&request);
        link_flush();
    }
    *made = call_ok(&call) ? request_keep(&request) : MPI_REQUEST_NULL;
    return call_end(&call);
}

int MPI_Recv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    return transfer(__func__, REQUEST_RECEIVE, buf, count, type, source, tag, comm, status);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return make_request(__func__, IMMEDIATE, REQUEST_RECEIVE, buf, count, type, source, tag, comm,
                        request);
}

int MPI_Recv_init(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    return make_request(__func__, PERSISTENT, REQUEST_RECEIVE, buf, count, type, source, tag, comm,
                        request);
}

/* The three forms of a send in one of MPI's modes. */
#define SENDS(blocking, immediate, persistent, mode)                                               \
    int blocking(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm)  \
    {                                                                                              \
        return transfer(__func__, mode, buf, count, type, dest, tag, comm, MPI_STATUS_IGNORE);     \
    }                                                                                              \
    int immediate(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, \
                  MPI_Request *request)                                                            \
    {                                                                                              \
        return make_request(__func__, IMMEDIATE, mode, buf, count, type, dest, tag, comm,          \
                            request);                                                              \
    }                                                                                              \
    int persistent(const void *buf, int count, MPI_Datatype type, int dest, int tag,               \
                   MPI_Comm comm, MPI_Request *request)                                            \
    {                                                                                              \
        return make_request(__func__, PERSISTENT, mode, buf, count, type, dest, tag, comm,         \
                            request);                                                              \
    }

SENDS(MPI_Send, MPI_Isend, MPI_Send_init, REQUEST_SEND)
SENDS(MPI_Bsend, MPI_Ibsend, MPI_Bsend_init, REQUEST_SEND)
SENDS(MPI_Rsend, MPI_Irsend, MPI_Rsend_init, REQUEST_SEND)
SENDS(MPI_Ssend, MPI_Issend, MPI_Ssend_init, REQUEST_SYNCHRONOUS_SEND)

/* The send is on its way before the receive can write, so the two may share a buffer. */
static int exchange(struct call *call, struct ompi_request_t send, struct ompi_request_t receive,
                    MPI_Status *status)
{
    if (call_ok(call)) {
        request_start(&receive);
        request_start(&send);
        await_finish(call, &receive, status);
    }
    return call_end(call);
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status)
{
    struct call call = call_begin(__func__, comm);
    struct ompi_request_t send =
        describe(&call, REQUEST_SEND, sendbuf, sendcount, sendtype, dest, sendtag);

    return exchange(&call, send,
                    describe(&call, REQUEST_RECEIVE, recvbuf, recvcount, recvtype, source, recvtag),
                    status);
}

int MPI_Sendrecv_replace(void *buf, int count, MPI_Datatype type, int dest, int sendtag, int source,
                         int recvtag, MPI_Comm comm, MPI_Status *status)
{
    struct call call = call_begin(__func__, comm);
    struct ompi_request_t send = describe(&call, REQUEST_SEND, buf, count, type, dest, sendtag);

    return exchange(&call, send,
                    describe(&call, REQUEST_RECEIVE, buf, count, type, source, recvtag), status);
}

/* The manager buffers all sends, so the program's buffer is only kept to be given back. */
int MPI_Buffer_attach(void *buffer, int size)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (call_check(&call, !attached.base, MPI_ERR_BUFFER, "a buffer attached already")) {
        attached.base = buffer;
        attached.size = size;
    }
    return call_end(&call);
}

int MPI_Buffer_detach(void *buffer, int *size)
{
    *(void **)buffer = attached.base;
    *size = attached.size;
    attached.base = NULL;
    attached.size = 0;
    return MPI_SUCCESS;
}
