/* request.h - one send or receive, from its start to the manager's report of its end.
 *
 * A receive's buffer is written only when the report comes, which is only while it is awaited. */
#ifndef XP_MPIRANK_REQUEST_H
#define XP_MPIRANK_REQUEST_H

#include "base/frame.h"
#include "mpirank/call.h"

/* The manager keeps what nobody has asked for, so buffered and ready sends are standard ones. */
enum request_mode { REQUEST_RECEIVE, REQUEST_SEND, REQUEST_SYNCHRONOUS_SEND, REQUEST_REDUCTION };
enum request_state { REQUEST_INACTIVE, REQUEST_PENDING, REQUEST_COMPLETE };

/* MPI_REQUEST_NULL is all zeros, and so inactive. */
struct ompi_request_t {
    enum request_mode mode;
    struct buffer buffer;
    MPI_Comm comm;
    int peer;
    int tag;

    bool is_persistent;
    enum request_state state;
    int64_t number;
    MPI_Status status;

    /* A pending reduction has a receive for each rank of `comm`, with a buffer of its own. */
    struct ompi_request_t *operands;
    struct ompi_op_t op;
};

/* Writes its frames, without flushing. A standard send is then complete. */
void request_start(MPI_Request request);
/* Writes a standard send, without flushing. */
void request_send(MPI_Comm comm, struct buffer buffer, int to, int tag);
/* Reads the rest of its RANK_COMPLETE frame. */
void request_complete(MPI_Request request, struct frame *in);
/* Completes a reduction whose operands have all come. Does nothing to other requests. */
void request_fold(MPI_Request request);
/* Gives out the status of one that is not pending, and its error, and makes it inactive. */
void request_finish(struct call *call, MPI_Request request, MPI_Status *status);

/* A copy that outlives the call, and holds its type and communicator. */
MPI_Request request_keep(const struct ompi_request_t *request);
void request_free(MPI_Request request);

/* A source, or MPI_ANY_SOURCE, as the manager knows it. */
int request_wire_source(MPI_Comm comm, int source);
/* The status of a receive of nothing. */
MPI_Status status_empty(int source);
/* Accepts MPI_STATUS_IGNORE. */
void status_give(MPI_Status *to, MPI_Status from);

#endif
