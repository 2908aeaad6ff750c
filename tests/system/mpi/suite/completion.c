#include "suite.h"

enum way { WAITANY, TESTANY, WAITSOME, TESTSOME, TESTALL, TEST, WAYS };
enum { REQUESTS = 3 * MOST_RANKS + 1 };

/* Returns how many it completed, or MPI_UNDEFINED once none is left. */
static int complete(enum way way, int count, MPI_Request *requests, int *indices,
                    MPI_Status *statuses)
{
    int done = 1, first = 0;

    switch (way) {
    case WAITANY:
        MPI_Waitany(count, requests, indices, statuses);
        return indices[0] == MPI_UNDEFINED ? MPI_UNDEFINED : 1;
    case TESTANY:
        MPI_Testany(count, requests, indices, &done, statuses);
        return done && indices[0] == MPI_UNDEFINED ? MPI_UNDEFINED : done;
    case WAITSOME:
        MPI_Waitsome(count, requests, &done, indices, statuses);
        return done;
    case TESTSOME:
        MPI_Testsome(count, requests, &done, indices, statuses);
        return done;
    default:
        break;
    }
    while (first < count && requests[first] == MPI_REQUEST_NULL)
        first++;
    if (first == count)
        return MPI_UNDEFINED;
    for (int i = first; i < count; i++)
        indices[i - first] = i;
    if (way == TEST)
        MPI_Test(&requests[first], &done, statuses);
    else
        MPI_Testall(count - first, &requests[first], &done, statuses);
    return way == TESTALL && done ? count - first : done;
}

/* With each rank: a standard or a synchronous send, and a receive. The first request is null. */
static void try_way(enum way way)
{
    MPI_Request requests[REQUESTS] = { MPI_REQUEST_NULL };
    MPI_Status statuses[REQUESTS];
    int out[MOST_RANKS], in[MOST_RANKS], sources[MOST_RANKS], indices[REQUESTS], done, total = 0;

    fill(out, size);
    clear(sources, size);
    for (int peer = 0; peer < size; peer++) {
        (peer % 2 ? MPI_Isend : MPI_Issend)(&out[peer], 1, MPI_INT, peer, way, WORLD,
                                            &requests[1 + 2 * peer]);
        MPI_Irecv(&in[peer], 1, MPI_INT, peer, way, WORLD, &requests[2 + 2 * peer]);
    }
    while ((done = complete(way, 1 + 2 * size, requests, indices, statuses)) != MPI_UNDEFINED) {
        total += done;
        for (int i = 0; i < done; i++) {
            if (indices[i] % 2 == 0)
                sources[indices[i] / 2 - 1] = statuses[i].MPI_SOURCE;
        }
    }
    say("way %d completed %d", way, total);
    say_ints("values", in, size);
    say_ints("sources", sources, size);
}

static void try_cancel(void)
{
    MPI_Request request;
    MPI_Status status;
    int value = -1, flag;

    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 20, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    say("cancelled: %d, with %d", flag, value);

    MPI_Irecv(&value, 1, MPI_INT, left, 21, WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, right, 21, WORLD);
    for (flag = 0; !flag;)
        MPI_Request_get_status(request, &flag, &status);
    say_status("looked at", &status, MPI_INT);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    say("cancelled too late: %d, with %d", flag, value);
}

static void try_synchrony(void)
{
    MPI_Request request;
    int value, flag;

    MPI_Issend(&rank, 1, MPI_INT, right, 22, WORLD, &request);
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Recv(&value, 1, MPI_INT, left, 22, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    say("complete before it was received: %d", flag);
}

/* A later message from the same sender tells that the first has come. */
static void try_freed_requests(void)
{
    static int first = -1;
    MPI_Request receive, send;

    MPI_Irecv(&first, 1, MPI_INT, left, 23, WORLD, &receive);
    MPI_Request_free(&receive);
    MPI_Issend(&rank, 1, MPI_INT, right, 23, WORLD, &send);
    MPI_Request_free(&send);
    MPI_Barrier(WORLD);
    MPI_Sendrecv(NULL, 0, MPI_INT, right, 23, NULL, 0, MPI_INT, left, 23, WORLD, MPI_STATUS_IGNORE);
    say("a freed receive got %d; null: %d", first,
        receive == MPI_REQUEST_NULL && send == MPI_REQUEST_NULL);
}

void try_completion(void)
{
    for (enum way way = 0; way < WAYS; way++)
        try_way(way);
    try_cancel();
    try_synchrony();
    try_freed_requests();
}
