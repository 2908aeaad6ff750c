#include "mpirank/collective.h"

#include "base/memory.h"
#include "mpirank/await.h"
#include "mpirank/link.h"
#include "mpirank/op.h"

/* A root asks for so many messages at a time, or for fewer if it needs room for large operands. */
enum { BATCH_COUNT = 64, BATCH_BYTES = 1 << 20 };

struct buffer layout_piece(struct layout layout, int rank)
{
    struct buffer piece = layout.first;
    MPI_Aint before = layout.counts ? layout.displacements[rank] : rank * (MPI_Aint)piece.count;

    piece.base += before * piece.type->extent;
    if (layout.counts)
        piece.count = layout.counts[rank];
    if (layout.types)
        piece.type = layout.types[rank];
    return piece;
}

static void copy(struct call *call, struct buffer to, struct buffer from)
{
    call_check_room(call, buffer_size(from), buffer_size(to));
    buffer_copy(to, from);
}

/* From `count` ranks in a row. `own` stands for this rank's message. */
static void receive_batch(struct call *call, const struct buffer *into, int first, int count,
                          struct buffer own, enum collective_tag tag)
{
    struct ompi_request_t requests[BATCH_COUNT];
    MPI_Request started[BATCH_COUNT] = { 0 };
    size_t started_count = 0;

    for (int i = 0; i < count; i++) {
        if (first + i == call->comm->rank) {
            copy(call, into[i], own);
            continue;
        }
        requests[i] = (struct ompi_request_t){ .mode = REQUEST_RECEIVE,
                                               .buffer = into[i],
                                               .comm = call->comm,
                                               .peer = first + i,
                                               .tag = tag };
        request_start(&requests[i]);
        started[started_count++] = &requests[i];
    }
    await_requests(call, started, started_count, RANK_WISH_ALL, true);
    for (size_t i = 0; i < started_count; i++)
        request_finish(call, started[i], MPI_STATUS_IGNORE);
}

void collective_send(const struct call *call, struct buffer buffer, int to, enum collective_tag tag)
{
    request_send(call->comm, buffer, to, tag);
    link_flush();
}

void collective_receive(struct call *call, struct buffer buffer, int from, enum collective_tag tag)
{
    receive_batch(call, &buffer, from, 1, buffer, tag);
}

void collective_spread(const struct call *call, struct layout from, enum collective_tag tag)
{
    for (int rank = 0; rank < call->comm->size; rank++) {
        if (rank != call->comm->rank)
            request_send(call->comm, layout_piece(from, rank), rank, tag);
    }
    link_flush();
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

void collective_collect(struct call *call, struct layout into, struct buffer own,
                        enum collective_tag tag)
{
    struct buffer pieces[BATCH_COUNT];

    for (int first = 0, count; first < call->comm->size; first += count) {
        count = smaller(BATCH_COUNT, call->comm->size - first);
        for (int i = 0; i < count; i++)
            pieces[i] = layout_piece(into, first + i);
        receive_batch(call, pieces, first, count, own, tag);
    }
}

void collective_broadcast(struct call *call, struct buffer buffer, int root,
                          enum collective_tag tag)
{
    if (call->comm->rank != root) {
        collective_receive(call, buffer, root, tag);
        return;
    }
    for (int rank = 0; rank < call->comm->size; rank++) {
        if (rank != root)
            request_send(call->comm, buffer, rank, tag);
    }
    link_flush();
}

void collective_gather(struct call *call, struct layout all, struct buffer own, int root,
                       enum collective_tag tag)
{
    if (call->comm->rank == root)
        collective_collect(call, all, own, tag);
    else
        collective_send(call, own, root, tag);
}

void collective_scatter(struct call *call, struct layout all, struct buffer own, int root,
                        enum collective_tag tag)
{
    if (call->comm->rank == root) {
        collective_spread(call, all, tag);
        copy(call, own, layout_piece(all, root));
    } else {
        collective_receive(call, own, root, tag);
    }
}

/* One of these is all the pieces, without what lies between them. */
static MPI_Datatype new_layout_type(struct layout layout, int size)
{
    struct datatype_part *parts = xp_alloc(size * sizeof *parts);

    for (int rank = 0; rank < size; rank++) {
        struct buffer piece = layout_piece(layout, rank);

        parts[rank] =
            (struct datatype_part){ piece.base - layout.first.base, piece.count, piece.type };
    }
    return datatype_new(parts, size, 1, 0);
}

void collective_allgather(struct call *call, struct layout all, struct buffer own,
                          enum collective_tag tag)
{
    MPI_Datatype whole = new_layout_type(all, call->comm->size);

    collective_gather(call, all, own, 0, tag);
    collective_broadcast(call, buffer_of(all.first.base, 1, whole), 0, tag);
    datatype_release(whole);
}

static void fold(struct call *call, struct buffer result, struct buffer own, MPI_Op op,
                 enum collective_tag tag)
{
    int size = call->comm->size;
    int batch = smaller(smaller(BATCH_COUNT, size), 1 + BATCH_BYTES / (1 + buffer_size(own)));
    struct buffer total = buffer_new(own.count, own.type);
    struct buffer operands[BATCH_COUNT] = { 0 };

    for (int i = 0; i < batch; i++)
        operands[i] = buffer_new(own.count, own.type);
    for (int first = 0, count; first < size; first += count) {
        count = smaller(batch, size - first);
        receive_batch(call, operands, first, count, own, tag);
        for (int i = 0; i < count; i++) {
            struct buffer spent = total;

            if (first + i > 0)
                op_apply(op, total, operands[i]);
            total = operands[i];
            operands[i] = spent;
        }
    }
    buffer_copy(result, total);
    buffer_free(total);
    for (int i = 0; i < batch; i++)
        buffer_free(operands[i]);
}

void collective_reduce(struct call *call, struct buffer result, struct buffer own, MPI_Op op,
                       int root, enum collective_tag tag)
{
    if (call->comm->rank == root)
        fold(call, result, own, op, tag);
    else
        collective_send(call, own, root, tag);
}
