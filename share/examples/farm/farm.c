/* farm LIMIT: counts the primes below the limit. Rank 0 gives every other rank a slice.
 *
 * It is a plain MPI program. It suits managed mode because it has no barrier: a worker needs only
 * its slice, and is gone once it has answered, so few are ever alive at a time. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MASTER, TAG };

static bool is_prime(long number)
{
    for (long divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0)
            return false;
    }
    return number >= 2;
}

static void lead(int workers, long limit)
{
    long total = 0;

    for (int i = 0; i < workers; i++) {
        long slice[] = { limit * i / workers, limit * (i + 1) / workers };

        MPI_Send(slice, 2, MPI_LONG, 1 + i, TAG, MPI_COMM_WORLD);
    }
    for (int i = 0; i < workers; i++) {
        long count;

        MPI_Recv(&count, 1, MPI_LONG, MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        total += count;
    }
    printf("%d workers found %ld primes below %ld.\n", workers, total, limit);
}

static void work(void)
{
    long slice[2];
    long count = 0;

    MPI_Recv(slice, 2, MPI_LONG, MASTER, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (long number = slice[0]; number < slice[1]; number++)
        count += is_prime(number);
    MPI_Send(&count, 1, MPI_LONG, MASTER, TAG, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int ranks;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc != 2 || ranks < 2) {
        fputs("usage: farm LIMIT, with at least 2 ranks\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    } else if (rank == MASTER) {
        lead(ranks - 1, atol(argv[1]));
    } else {
        work();
    }
    MPI_Finalize();
    return 0;
}
