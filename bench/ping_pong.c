/* ping_pong BYTES COUNT - prints the seconds that two ranks take to pass COUNT messages to and fro.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void pass(char *message, int bytes, long count, int rank)
{
    for (long turn = 0; turn < count; turn++) {
        if (turn % 2 == rank)
            MPI_Send(message, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(message, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    int bytes = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0;
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    char *message = bytes > 0 ? malloc(bytes) : NULL;
    double began;
    int ranks;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!message || ranks != 2) {
        fputs("usage: ping_pong BYTES COUNT, as two ranks\n", stderr);
        free(message);
        return MPI_Abort(MPI_COMM_WORLD, 2);
    }
    memset(message, rank, bytes);
    pass(message, bytes, count / 10 + 2, rank); /* the first ones also connect the ranks */
    MPI_Barrier(MPI_COMM_WORLD);
    began = MPI_Wtime();
    pass(message, bytes, count, rank);
    if (rank == 0)
        printf("%.9f\n", MPI_Wtime() - began);
    free(message);
    MPI_Finalize();
    return 0;
}
