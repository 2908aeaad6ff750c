/* await.h - the questions that a rank asks its manager: which requests are complete, and whether a
 * message waits.
 *
 * Where the answer could be another in another run, it goes into the rank's history before the
 * program sees it, and a later life gets it from there. */
#ifndef XP_MPIRANK_AWAIT_H
#define XP_MPIRANK_AWAIT_H

#include "base/rank_wire.h"
#include "mpirank/request.h"

/* Completes the pending ones among `requests`, as wished. Returns whether the wish is met, as it
 * also is if none is pending. Always flushes. */
bool await_requests(const struct call *call, const MPI_Request *requests, size_t count,
                    enum rank_wish wish, bool blocks);
/* Waits for a request that has been started, and finishes it. */
void await_finish(struct call *call, MPI_Request request, MPI_Status *status);
/* Whether a message waits in the call's communicator; if so, `found` describes it. */
bool await_message(const struct call *call, int source, int tag, bool blocks, MPI_Status *found);
/* Takes a pending receive that the program has freed. Its buffer is filled by the first call that
 * could tell the program that the message has come. */
void await_adopt(MPI_Request request);

#endif
