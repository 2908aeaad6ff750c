/* call.h - one call of the program's, and the checks of its arguments.
 *
 * As with a frame, the first failure sticks: an MPI function makes all its checks, acts if
 * call_ok(), and returns call_end(). Under MPI_ERRORS_ARE_FATAL a failure ends the job at once. */
#ifndef XP_MPIRANK_CALL_H
#define XP_MPIRANK_CALL_H

#include "base/error.h"
#include "mpirank/comm.h"
#include "mpirank/datatype.h"
#include "mpirank/op.h"

enum call_phase { PHASE_BEFORE_INIT, PHASE_RUNNING, PHASE_FINALIZED };
extern enum call_phase call_phase;

struct call {
    const char *name;
    MPI_Comm comm; /* whose handler gets the error; MPI_COMM_WORLD in place of a bad one */
    int error;
};

struct call call_begin(const char *name, MPI_Comm comm);
/* Runs the program's error handler, if it is due. Returns the error's class. */
int call_end(struct call *call);

static inline bool call_ok(const struct call *call)
{
    return call->error == MPI_SUCCESS;
}

/* The text continues "called MPI_Send with ...". */
void call_fail(struct call *call, int error, const char *format, ...) XP_PRINTF(3, 4);
/* Such as "MPI_ERR_RANK: invalid rank". NULL if it is not a class. */
const char *call_error_text(int error);

/* Each check returns call_ok(). */
static inline bool call_check(struct call *call, bool holds, int error, const char *with)
{
    if (!holds)
        call_fail(call, error, "%s", with);
    return holds && call_ok(call);
}

bool call_check_comm(struct call *call, MPI_Comm comm);
bool call_check_count(struct call *call, int count);
bool call_check_group(struct call *call, MPI_Group group);
bool call_check_op(struct call *call, MPI_Op op);
bool call_check_type(struct call *call, MPI_Datatype type);
/* `error` is MPI_ERR_RANK or MPI_ERR_ROOT. */
bool call_check_rank(struct call *call, int rank, int error);
bool call_check_destination(struct call *call, int rank, int tag);
/* Allows the wildcards. */
bool call_check_source(struct call *call, int rank, int tag);
/* Checks that there was room for a message. */
bool call_check_room(struct call *call, size_t size, size_t room);
/* A checked buffer, whose type is committed. It is empty if the call has failed. */
struct buffer call_buffer(struct call *call, const void *base, int count, MPI_Datatype type);
/* The same, if the operation suits it. */
struct buffer call_operand(struct call *call, const void *base, int count, MPI_Datatype type,
                           MPI_Op op);

#endif
