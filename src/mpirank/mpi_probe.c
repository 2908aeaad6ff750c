/* mpi_probe.c - looking at a message before receiving it. */
#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "mpirank/await.h"

/* A matched probe must keep others from its message, so it receives it at once. */
struct ompi_message_t {
    MPI_Comm comm;
    MPI_Status status;
    char bytes[];
};

static MPI_Message take_message(struct call *call, MPI_Status found)
{
    MPI_Message message;
    struct ompi_request_t request = {
        .mode = REQUEST_RECEIVE, .comm = call->comm, .peer = found.MPI_SOURCE, .tag = found.MPI_TAG
    };

    if (found.MPI_SOURCE == MPI_PROC_NULL)
        return MPI_MESSAGE_NO_PROC;
    message = xp_alloc(sizeof *message + found._ucount);
    message->comm = comm_hold(call->comm);
    request.buffer = buffer_of(message->bytes, found._ucount, MPI_BYTE);
    request_start(&request);
    await_finish(call, &request, &message->status);
    return message;
}

static int probe(const char *name, bool blocks, int source, int tag, MPI_Comm comm, int *flag,
                 MPI_Message *message, MPI_Status *status)
{
    struct call call = call_begin(name, comm);
    MPI_Status found;

    *flag =
        call_check_source(&call, source, tag) && await_message(&call, source, tag, blocks, &found);
    if (*flag)
        status_give(status, found);
    if (message)
        *message = *flag ? take_message(&call, found) : MPI_MESSAGE_NULL;
    return call_end(&call);
}

int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return probe(__func__, true, source, tag, comm, &(int){ 0 }, NULL, status);
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    return probe(__func__, false, source, tag, comm, flag, NULL, status);
}

int MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    return probe(__func__, true, source, tag, comm, &(int){ 0 }, message, status);
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                MPI_Status *status)
{
    return probe(__func__, false, source, tag, comm, flag, message, status);
}

int MPI_Mrecv(void *buf, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status)
{
    MPI_Message taken = *message;
    bool is_real = taken && taken != MPI_MESSAGE_NULL && taken != MPI_MESSAGE_NO_PROC;
    struct call call = call_begin(__func__, is_real ? taken->comm : MPI_COMM_WORLD);
    struct buffer buffer = call_buffer(&call, buf, count, type);
    int error;

    *message = MPI_MESSAGE_NULL;
    if (!is_real) {
        call_check(&call, taken == MPI_MESSAGE_NO_PROC, MPI_ERR_REQUEST, "a null message");
        status_give(status, status_empty(MPI_PROC_NULL));
        return call_end(&call);
    }
    call_check_room(&call, taken->status._ucount, buffer_size(buffer));
    buffer_unpack(buffer, taken->bytes, taken->status._ucount);
    status_give(status, taken->status);
    error = call_end(&call);
    comm_release(taken->comm);
    free(taken);
    return error;
}

static int int_or_undefined(MPI_Count count)
{
    return count < 0 || count > INT_MAX ? MPI_UNDEFINED : (int)count;
}

int MPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (!call_check_type(&call, type))
        return call_end(&call);
    if (type->size == 0)
        *count = 0;
    else if (status->_ucount % type->size != 0)
        *count = MPI_UNDEFINED;
    else
        *count = int_or_undefined(status->_ucount / type->size);
    return call_end(&call);
}

int MPI_Get_elements(const MPI_Status *status, MPI_Datatype type, int *count)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (call_check_type(&call, type))
        *count = int_or_undefined(datatype_count_elements(type, status->_ucount));
    return call_end(&call);
}

int MPI_Get_elements_x(const MPI_Status *status, MPI_Datatype type, MPI_Count *count)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (call_check_type(&call, type)) {
        *count = datatype_count_elements(type, status->_ucount);
        if (*count < 0)
            *count = MPI_UNDEFINED;
    }
    return call_end(&call);
}
