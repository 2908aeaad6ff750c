#include <stdlib.h>

#include "suite.h"

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int request_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

/* The receive is there before the send, as ready mode needs. */
static void expect(int *in, int count, MPI_Request *request)
{
    clear(in, count);
    MPI_Irecv(in, count, MPI_INT, left, MPI_ANY_TAG, WORLD, request);
    MPI_Barrier(WORLD);
}

static void try_mode(const char *mode, blocking_send *send, request_send *immediate,
                     request_send *persistent)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int out[3], in[4];

    fill(out, 3);
    expect(in, 4, &requests[0]);
    send(out, 3, MPI_INT, right, 1, WORLD);
    MPI_Wait(&requests[0], &statuses[0]);
    say_status(mode, &statuses[0], MPI_INT);
    say_ints("blocking", in, 4);

    expect(in, 4, &requests[0]);
    immediate(out, 2, MPI_INT, right, 2, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    say_status(mode, &statuses[0], MPI_INT);
    say_ints("immediate", in, 4);

    MPI_Recv_init(in, 1, MPI_INT, left, 3, WORLD, &requests[0]);
    persistent(out, 1, MPI_INT, right, 3, WORLD, &requests[1]);
    for (int round = 0; round < 2; round++) {
        out[0] += 100;
        MPI_Start(&requests[0]);
        MPI_Barrier(WORLD);
        MPI_Startall(1, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        say_ints("persistent", in, 1);
    }
    MPI_Wait(&requests[0], &statuses[0]);
    say_status("inactive", &statuses[0], MPI_INT);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void try_modes(void)
{
    static char room[8 * MPI_BSEND_OVERHEAD];
    void *detached;
    int detached_size;

    MPI_Buffer_attach(room, sizeof room);
    try_mode("standard", MPI_Send, MPI_Isend, MPI_Send_init);
    try_mode("buffered", MPI_Bsend, MPI_Ibsend, MPI_Bsend_init);
    try_mode("synchronous", MPI_Ssend, MPI_Issend, MPI_Ssend_init);
    try_mode("ready", MPI_Rsend, MPI_Irsend, MPI_Rsend_init);
    MPI_Buffer_detach(&detached, &detached_size);
    say("detached: %d, %d bytes", detached == room, detached_size);
}

/* Around the size at which a message is cut into pieces. */
static void try_sizes(void)
{
    enum { PIECE = 256 << 10, MOST = 3 * PIECE };
    const int sizes[] = { 0, 1, PIECE - 1, PIECE, PIECE + 1, 2 * PIECE, 2 * PIECE + 77 };
    int *out = malloc(MOST), *in = malloc(MOST);
    MPI_Status status;

    fill(out, MOST / sizeof *out);
    clear(in, MOST / sizeof *in);
    for (int i = 0; i < LENGTH(sizes); i++) {
        MPI_Sendrecv(out, sizes[i], MPI_BYTE, right, i, in, MOST, MPI_BYTE, left, i, WORLD,
                     &status);
        say_status("sized", &status, MPI_SHORT);
        say("digest %u", digest(in, sizes[i] + 8));
    }
    MPI_Sendrecv_replace(out, MOST, MPI_BYTE, left, 0, right, 0, WORLD, MPI_STATUS_IGNORE);
    say("replaced %u", digest(out, MOST));
    free(out);
    free(in);
}

static void try_order(void)
{
    const int sent_tags[] = { 5, 6, 5, 7, 6 }, asked_tags[] = { 7, 6, MPI_ANY_TAG, 6, MPI_ANY_TAG };
    MPI_Request requests[5];
    int out[5], in[5];

    fill(out, 5);
    for (int i = 0; i < 5; i++)
        MPI_Isend(&out[i], 1, MPI_INT, right, sent_tags[i], WORLD, &requests[i]);
    for (int i = 0; i < 5; i++)
        MPI_Recv(&in[i], 1, MPI_INT, MPI_ANY_SOURCE, asked_tags[i], WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
    say_ints("in order", in, 5);
}

/* Rank 0 takes the messages as they come, each in the next of 4 ways. */
static void take_any(int way, int *in, MPI_Status *status)
{
    MPI_Message message;
    int found = 0, count;

    if (way == 0)
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, status);
    while (way == 1 && !found)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, status);
    if (way == 2)
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, status);
    while (way == 3 && !found)
        MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &message, status);
    MPI_Get_count(status, MPI_INT, &count);
    if (way < 2)
        MPI_Recv(in, count, MPI_INT, status->MPI_SOURCE, status->MPI_TAG, WORLD, status);
    else
        MPI_Mrecv(in, count, MPI_INT, &message, status);
}

static void try_probes(void)
{
    int out[MOST_RANKS], in[MOST_RANKS], sums[MOST_RANKS] = { 0 }, found;
    MPI_Request requests[4];
    MPI_Status status;

    fill(out, MOST_RANKS);
    for (int i = 0; i < 4; i++)
        MPI_Isend(out, rank + 1, MPI_INT, 0, i, WORLD, &requests[i]);
    for (int i = 0; rank == 0 && i < 4 * size; i++) {
        take_any(i % 4, in, &status);
        sums[status.MPI_SOURCE] =
            2 * sums[status.MPI_SOURCE] + in[status.MPI_SOURCE] + status.MPI_TAG;
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    say_ints("probed", sums, size);
    MPI_Iprobe(left, 99, WORLD, &found, MPI_STATUS_IGNORE);
    say("found what nobody sent: %d", found);
}

static void try_nobody(void)
{
    MPI_Message message;
    MPI_Status status;
    int value = 7;

    MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    say_status("from nobody", &status, MPI_INT);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
    say("a message of nobody's: %d", message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
    say("from %d, still %d", status.MPI_SOURCE, value);
}

void try_messages(void)
{
    try_modes();
    try_sizes();
    try_order();
    MPI_Barrier(WORLD);
    try_probes();
    try_nobody();
}
