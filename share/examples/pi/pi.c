/* Finds pi as the area under 4 / (1 + x^2) from 0 to 1. Each rank sums its share of the strips.
 *
 *     mpicc -o pi pi.c
 *     xmpiexec -n 4 ./pi
 *
 * pi.sub and pi.jdl queue the same program, for when nobody waits at a terminal. */
#include <mpi.h>
#include <stdio.h>

enum { STRIPS = 1000000 };

int main(int argc, char **argv)
{
    double share = 0;
    double area;
    int ranks;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int strip = rank; strip < STRIPS; strip += ranks) {
        double x = (strip + 0.5) / STRIPS;

        share += 4 / (1 + x * x) / STRIPS;
    }
    MPI_Allreduce(&share, &area, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks make pi %.9f.\n", ranks, area);
    MPI_Finalize();
    return 0;
}
