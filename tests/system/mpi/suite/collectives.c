#include <stdlib.h>

#include "suite.h"

enum { ROOM = 4 * MOST_RANKS };

/* Pieces of 0 to 2, in falling order and with gaps. */
static int counts[MOST_RANKS], places[MOST_RANKS];
static int out[ROOM], in[ROOM];

static void show(const char *title)
{
    say_ints(title, in, 3 * size);
    clear(in, ROOM);
}

static void try_rooted(int root)
{
    int is_root = rank == root;

    MPI_Bcast(is_root ? out : in, 2, MPI_INT, root, WORLD);
    show("Bcast");
    MPI_Gather(out, 2, MPI_INT, is_root ? in : NULL, 1, is_root ? MPI_2INT : MPI_DATATYPE_NULL,
               root, WORLD);
    show("Gather");
    MPI_Gather(is_root ? MPI_IN_PLACE : out, 2, MPI_INT, in, 2, MPI_INT, root, WORLD);
    show("Gather in place");
    MPI_Gatherv(out, counts[rank], MPI_INT, in, is_root ? counts : NULL, is_root ? places : NULL,
                MPI_INT, root, WORLD);
    show("Gatherv");
    MPI_Scatter(is_root ? out : NULL, 3, MPI_INT, in, 3, MPI_INT, root, WORLD);
    show("Scatter");
    MPI_Scatterv(out, counts, places, MPI_INT, in, counts[rank], MPI_INT, root, WORLD);
    show("Scatterv");
    MPI_Scatterv(out, counts, places, MPI_INT, is_root ? MPI_IN_PLACE : in, counts[rank], MPI_INT,
                 root, WORLD);
    show("Scatterv in place");
}

static void try_all_to_all(void)
{
    int mutual[MOST_RANKS];

    MPI_Allgather(out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    show("Allgather");
    MPI_Allgatherv(out, counts[rank], MPI_INT, in, counts, places, MPI_INT, WORLD);
    show("Allgatherv");
    fill(in, ROOM);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, WORLD);
    show("Allgatherv in place");
    MPI_Alltoall(out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    show("Alltoall");
    fill(in, ROOM);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 3, MPI_INT, WORLD);
    show("Alltoall in place");
    for (int peer = 0; peer < size; peer++)
        mutual[peer] = (rank + peer + 1) % 3;
    MPI_Alltoallv(out, mutual, places, MPI_INT, in, mutual, places, MPI_INT, WORLD);
    show("Alltoallv");
}

/* Two ints for each rank, which lie side by side or apart. */
static void try_mixed_types(void)
{
    MPI_Datatype apart, sent[MOST_RANKS], received[MOST_RANKS];
    int ones[MOST_RANKS], bytes_before[MOST_RANKS];

    MPI_Type_vector(2, 1, 2, MPI_INT, &apart);
    MPI_Type_commit(&apart);
    for (int peer = 0; peer < size; peer++) {
        ones[peer] = 1;
        bytes_before[peer] = places[peer] * (int)sizeof(int);
        sent[peer] = peer % 2 ? apart : MPI_2INT;
        received[peer] = peer % 3 ? MPI_2INT : apart;
    }
    MPI_Alltoallw(out, ones, bytes_before, sent, in, ones, bytes_before, received, WORLD);
    show("Alltoallw");
    MPI_Type_free(&apart);
}

/* Each rank's row becomes a column. */
static void try_transposing(void)
{
    MPI_Datatype column, narrow;

    MPI_Type_vector(3, 1, size, MPI_INT, &column);
    MPI_Type_create_resized(column, 0, sizeof(int), &narrow);
    MPI_Type_commit(&narrow);
    MPI_Allgather(out, 3, MPI_INT, in, 1, narrow, WORLD);
    show("transposed");
    MPI_Type_free(&column);
    MPI_Type_free(&narrow);
}

static void try_large(void)
{
    enum { COUNT = 300 * 1000 };
    int *values = malloc(COUNT * sizeof *values);

    fill(values, COUNT);
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, WORLD);
    say("large sum %u", digest(values, COUNT * sizeof *values));
    free(values);
}

/* A receive of anything must not take a collective's message. */
static void try_beside_a_wildcard(void)
{
    MPI_Request request;
    int value;

    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Allgather(&rank, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    MPI_Send(out + 5, 1, MPI_INT, right, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    say("the wildcard got %d", value);
}

void try_collectives(void)
{
    for (int peer = 0; peer < size; peer++) {
        counts[peer] = (peer + 2) % 3;
        places[peer] = 3 * (size - 1 - peer);
    }
    fill(out, ROOM);
    clear(in, ROOM);
    try_rooted(0);
    try_rooted(size / 2);
    try_all_to_all();
    try_mixed_types();
    try_transposing();
    try_large();
    try_beside_a_wildcard();
}
