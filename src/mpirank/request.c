#include "mpirank/request.h"

#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "mpirank/link.h"

_Static_assert(MPI_ANY_TAG == RANK_ANY, "tags go on the wire as they are");

static int64_t last_number;

MPI_Status status_empty(int source)
{
    return (MPI_Status){ .MPI_SOURCE = source, .MPI_TAG = MPI_ANY_TAG };
}

void status_give(MPI_Status *to, MPI_Status from)
{
    if (to != MPI_STATUS_IGNORE)
        *to = from;
}

int request_wire_source(MPI_Comm comm, int source)
{
    return source == MPI_ANY_SOURCE ? RANK_ANY : group_member(comm->group, source);
}

static struct frame_buffer *put_envelope(enum rank_frame type, MPI_Request request)
{
    struct frame_buffer *out = link_begin(type);

    frame_put_int(out, request->number);
    frame_put_int(out, request_wire_source(request->comm, request->peer));
    frame_put_int(out, request->comm->context);
    frame_put_int(out, request->tag);
    return out;
}

static void put_send(MPI_Request request)
{
    struct buffer buffer = request->buffer;
    size_t size = buffer_size(buffer);
    char *packed = buffer.type->is_dense ? NULL : xp_alloc(size);

    if (packed)
        buffer_pack(buffer, packed);
    frame_put_int(put_envelope(RANK_SEND, request), (int64_t)size);
    link_put_message(packed ? packed : buffer_dense_bytes(buffer), size);
    free(packed);
}

void request_start(MPI_Request request)
{
    bool is_awaited = request->mode != REQUEST_SEND && request->peer != MPI_PROC_NULL;

    request->state = is_awaited ? REQUEST_PENDING : REQUEST_COMPLETE;
    request->number = is_awaited ? ++last_number : 0;
    request->status = status_empty(request->peer);
    if (request->peer == MPI_PROC_NULL)
        return;
    if (request->mode == REQUEST_RECEIVE)
        put_envelope(RANK_RECEIVE, request);
    else
        put_send(request);
}

void request_send(MPI_Comm comm, struct buffer buffer, int to, int tag)
{
    request_start(&(struct ompi_request_t){
        .mode = REQUEST_SEND, .buffer = buffer, .comm = comm, .peer = to, .tag = tag });
}

static void fill_buffer(struct buffer buffer, struct frame *in, size_t size)
{
    size_t kept = size < buffer_size(buffer) ? size : buffer_size(buffer);
    char *packed = buffer.type->is_dense ? NULL : xp_alloc(kept);

    link_get_message(in, size, packed ? packed : buffer_dense_bytes(buffer), kept);
    if (packed)
        buffer_unpack(buffer, packed, kept);
    free(packed);
}

void request_complete(MPI_Request request, struct frame *in)
{
    bool is_cancelled = frame_get_int(in);
    int from = frame_get_range(in, INT_MIN, INT_MAX);
    int tag = frame_get_range(in, INT_MIN, INT_MAX);
    size_t size = frame_get_range(in, 0, INT64_MAX);

    request->state = REQUEST_COMPLETE;
    request->status._cancelled = is_cancelled;
    if (is_cancelled || request->mode != REQUEST_RECEIVE)
        return;
    request->status.MPI_SOURCE = group_rank_of(request->comm->group, from);
    request->status.MPI_TAG = tag;
    request->status._ucount = size;
    if (size > buffer_size(request->buffer))
        request->status.MPI_ERROR = MPI_ERR_TRUNCATE;
    fill_buffer(request->buffer, in, size);
}

static bool has_all_operands(MPI_Request request)
{
    for (int rank = 0; rank < request->comm->size; rank++) {
        if (request->operands[rank].state == REQUEST_PENDING)
            return false;
    }
    return true;
}

void request_fold(MPI_Request request)
{
    struct ompi_request_t *operands = request->operands;

    if (!operands || !has_all_operands(request))
        return;
    for (int rank = 1; rank < request->comm->size; rank++)
        op_apply(&request->op, operands[rank - 1].buffer, operands[rank].buffer);
    buffer_copy(request->buffer, operands[request->comm->size - 1].buffer);
    for (int rank = 0; rank < request->comm->size; rank++) {
        if (operands[rank].status.MPI_ERROR != MPI_SUCCESS)
            request->status = operands[rank].status;
        buffer_free(operands[rank].buffer);
    }
    free(operands);
    request->operands = NULL;
    request->state = REQUEST_COMPLETE;
}

void request_finish(struct call *call, MPI_Request request, MPI_Status *status)
{
    if (request->state == REQUEST_INACTIVE) {
        status_give(status, status_empty(MPI_ANY_SOURCE));
        return;
    }
    request->state = REQUEST_INACTIVE;
    status_give(status, request->status);
    if (request->status.MPI_ERROR != MPI_SUCCESS && call_ok(call)) {
        call->comm =
            comm_hold(request->comm); /* for its handler, which runs after the request is freed */
        call_check_room(call, request->status._ucount, buffer_size(request->buffer));
    }
}

MPI_Request request_keep(const struct ompi_request_t *request)
{
    MPI_Request kept = xp_alloc(sizeof *kept);

    *kept = *request;
    datatype_hold(kept->buffer.type);
    comm_hold(kept->comm);
    return kept;
}

void request_free(MPI_Request request)
{
    datatype_release(request->buffer.type);
    comm_release(request->comm);
    free(request);
}
