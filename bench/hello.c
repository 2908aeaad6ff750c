/* The least that an MPI program does. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int ranks;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("rank %d of %d\n", rank, ranks);
    MPI_Finalize();
    return 0;
}
