#include "suite.h"

/* Composes maps x -> a x + b, which does not commute. */
static void compose(void *first, void *second, int *count, MPI_Datatype *type)
{
    int(*f)[2] = first, (*g)[2] = second;

    for (int i = 0; i < *count && *type == MPI_2INT; i++) {
        g[i][1] = (g[i][0] * f[i][1] + g[i][1]) % 1009;
        g[i][0] = g[i][0] * f[i][0] % 1009;
    }
}

/* Several are open at once, with a blocking one among them, and they end in any order. */
static void try_overlapping(void)
{
    int out[2] = { rank + 2, rank + 1 }, results[4][2], indices[5], done = 0;
    MPI_Request requests[5];
    MPI_Op op;

    MPI_Op_create(compose, 0, &op);
    fill(results[0], 2);
    fill(results[1], 2);
    clear(results[2], 2);
    MPI_Ibarrier(WORLD, &requests[4]);
    MPI_Iallreduce(MPI_IN_PLACE, results[0], 2, MPI_INT, MPI_SUM, WORLD, &requests[0]);
    MPI_Ibcast(results[1], 2, MPI_INT, size - 1, WORLD, &requests[1]);
    MPI_Barrier(WORLD);
    MPI_Ireduce(out, results[2], 2, MPI_INT, MPI_MAX, size / 2, WORLD, &requests[2]);
    MPI_Iallreduce(out, results[3], 1, MPI_2INT, op, WORLD, &requests[3]);
    MPI_Waitany(2, &requests[3], indices, MPI_STATUS_IGNORE);
    say("one has ended: %d", requests[3 + indices[0]] == MPI_REQUEST_NULL);
    while (done != MPI_UNDEFINED)
        MPI_Waitsome(LENGTH(requests), requests, &done, indices, MPI_STATUSES_IGNORE);
    for (int i = 0; i < LENGTH(results); i++)
        say_ints("without blocking", results[i], 2);
    MPI_Op_free(&op);
}

/* Rank 0 enters the barrier only after the others have tested it. */
static void try_an_open_barrier(void)
{
    MPI_Request request;
    int done = 0;

    if (rank > 0) {
        MPI_Ibarrier(WORLD, &request);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    } else {
        for (int peer = 1; peer < size; peer++)
            MPI_Recv(NULL, 0, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Ibarrier(WORLD, &request);
    }
    say("passed the barrier early: %d", done);
    while (!done)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

void try_immediate_collectives(void)
{
    try_overlapping();
    try_an_open_barrier();
}
