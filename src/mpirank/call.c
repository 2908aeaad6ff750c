#include "mpirank/call.h"

#include <stdarg.h>
#include <stdio.h>

#include "mpirank/fault.h"

enum call_phase call_phase;

#define CLASS(name, meaning) [name] = #name ": " meaning

/* Arrays, since each pointer would cost every rank a relocation. */
static const char error_texts[][56] = {
    CLASS(MPI_SUCCESS, "no error"),
    CLASS(MPI_ERR_BUFFER, "invalid buffer"),
    CLASS(MPI_ERR_COUNT, "invalid count"),
    CLASS(MPI_ERR_TYPE, "invalid datatype"),
    CLASS(MPI_ERR_TAG, "invalid tag"),
    CLASS(MPI_ERR_COMM, "invalid communicator"),
    CLASS(MPI_ERR_RANK, "invalid rank"),
    CLASS(MPI_ERR_REQUEST, "invalid request"),
    CLASS(MPI_ERR_ROOT, "invalid root"),
    CLASS(MPI_ERR_GROUP, "invalid group"),
    CLASS(MPI_ERR_OP, "invalid operation"),
    CLASS(MPI_ERR_TOPOLOGY, "invalid topology"),
    CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    CLASS(MPI_ERR_ARG, "invalid argument"),
    CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    CLASS(MPI_ERR_TRUNCATE, "message truncated"),
    CLASS(MPI_ERR_OTHER, "error of no other class"),
    CLASS(MPI_ERR_INTERN, "internal error"),
    CLASS(MPI_ERR_IN_STATUS, "the statuses have the errors"),
    CLASS(MPI_ERR_PENDING, "request still pending"),
    CLASS(MPI_ERR_INFO_KEY, "invalid info key"),
    CLASS(MPI_ERR_INFO_NOKEY, "no such info key"),
    CLASS(MPI_ERR_INFO_VALUE, "invalid info value"),
    CLASS(MPI_ERR_INFO, "invalid info"),
    CLASS(MPI_ERR_KEYVAL, "invalid attribute key"),
    CLASS(MPI_ERR_NO_MEM, "out of memory"),
};

const char *call_error_text(int error)
{
    if (error < 0 || error > MPI_ERR_LASTCODE)
        return NULL;
    if (error < (int)(sizeof error_texts / sizeof *error_texts) && *error_texts[error])
        return error_texts[error];
    return "an error in a part of MPI that managed mode does not have";
}

struct call call_begin(const char *name, MPI_Comm comm)
{
    struct call call = { .name = name, .comm = MPI_COMM_WORLD };

    if (call_phase != PHASE_RUNNING)
        fault_raise(RANK_FAULT_ERROR, MPI_ERR_OTHER, "called %s %s", name,
                    call_phase == PHASE_BEFORE_INIT ? "before MPI_Init" : "after MPI_Finalize");
    if (call_check_comm(&call, comm))
        call.comm = comm;
    return call;
}

int call_end(struct call *call)
{
    int error = call->error;

    if (error != MPI_SUCCESS && call->comm->errhandler->function)
        call->comm->errhandler->function(&call->comm, &call->error);
    return error;
}

void call_fail(struct call *call, int error, const char *format, ...)
{
    const char *meaning = call_error_text(error);
    char with[256];
    va_list args;

    if (!call_ok(call))
        return;
    call->error = error;
    if (call->comm->errhandler != MPI_ERRORS_ARE_FATAL)
        return;
    va_start(args, format);
    vsnprintf(with, sizeof with, format, args);
    va_end(args);
    fault_raise(RANK_FAULT_ERROR, error, "called %s with %s (%s)", call->name, with,
                meaning ? meaning : "the program's own error");
}

bool call_check_comm(struct call *call, MPI_Comm comm)
{
    return call_check(call, comm && comm->group, MPI_ERR_COMM, "a null communicator");
}

bool call_check_count(struct call *call, int count)
{
    if (count < 0)
        call_fail(call, MPI_ERR_COUNT, "a count of %d", count);
    return call_ok(call);
}

bool call_check_group(struct call *call, MPI_Group group)
{
    return call_check(call, group && group != MPI_GROUP_NULL, MPI_ERR_GROUP, "a null group");
}

bool call_check_type(struct call *call, MPI_Datatype type)
{
    return call_check(call, type && type->is_valid, MPI_ERR_TYPE,
                      "a datatype that is null, or that managed mode does not have");
}

bool call_check_rank(struct call *call, int rank, int error)
{
    if (rank < 0 || rank >= call->comm->size)
        call_fail(call, error, "rank %d in a communicator of %d", rank, call->comm->size);
    return call_ok(call);
}

bool call_check_destination(struct call *call, int rank, int tag)
{
    if (tag < 0)
        call_fail(call, MPI_ERR_TAG, "a tag of %d", tag);
    return rank == MPI_PROC_NULL ? call_ok(call) : call_check_rank(call, rank, MPI_ERR_RANK);
}

bool call_check_source(struct call *call, int rank, int tag)
{
    return call_check_destination(call, rank == MPI_ANY_SOURCE ? 0 : rank,
                                  tag == MPI_ANY_TAG ? 0 : tag);
}

bool call_check_room(struct call *call, size_t size, size_t room)
{
    if (size > room)
        call_fail(call, MPI_ERR_TRUNCATE, "room for %zu bytes, where %zu were needed", room, size);
    return call_ok(call);
}

struct buffer call_buffer(struct call *call, const void *base, int count, MPI_Datatype type)
{
    if (call_check_count(call, count) && call_check_type(call, type) &&
        call_check(call, type->is_committed, MPI_ERR_TYPE, "a datatype that is not committed") &&
        call_check(call, base != MPI_IN_PLACE, MPI_ERR_ARG,
                   "MPI_IN_PLACE where it has no meaning") &&
        call_check(call, base || count == 0 || type->size == 0 || type->true_lower != 0,
                   MPI_ERR_BUFFER, "a null buffer"))
        return buffer_of(base, count, type);
    return buffer_of(NULL, 0, MPI_BYTE);
}

bool call_check_op(struct call *call, MPI_Op op)
{
    return call_check(call, op && op->kind != OP_INVALID, MPI_ERR_OP,
                      "an operation that is not one for reductions");
}

struct buffer call_operand(struct call *call, const void *base, int count, MPI_Datatype type,
                           MPI_Op op)
{
    struct buffer operand = call_buffer(call, base, count, type);

    if (call_check_op(call, op))
        call_check(call, op_suits(op, type), MPI_ERR_OP,
                   "an operation that does not suit its datatype");
    return operand;
}
