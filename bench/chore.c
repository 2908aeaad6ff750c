/* chore burn|sleep MICROSECONDS: a master hands each other rank that chore, and counts the answers.
 * With -DALONE it is no MPI program, and does the chore once. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MILLION = 1000 * 1000 };

static long cpu_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * MILLION + now.tv_nsec / 1000;
}

static void do_chore(char **words)
{
    long us = atol(words[1]);

    if (strcmp(words[0], "sleep") == 0) {
        nanosleep(&(struct timespec){ us / MILLION, us % MILLION * 1000 }, NULL);
        return;
    }
    for (long end = cpu_us() + us; cpu_us() < end;) {
        for (volatile int spin = 0; spin < 10000; spin++)
            continue;
    }
}

#ifdef ALONE

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    do_chore(argv + 1);
    return 0;
}

#else

#include <mpi.h>

static void lead(int workers)
{
    long sum = 0;

    for (int task = 1; task <= workers; task++)
        MPI_Send(&task, 1, MPI_INT, task, 0, MPI_COMM_WORLD);
    for (int done = 0, task; done < workers; done++) {
        if (done == workers / 2)
            puts("halfway");
        MPI_Recv(&task, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        sum += task;
    }
    printf("%ld\n", sum);
}

int main(int argc, char **argv)
{
    int ranks;
    int rank;
    int task;

    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        lead(ranks - 1);
    } else {
        MPI_Recv(&task, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        do_chore(argv + 1);
        MPI_Send(&task, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}

#endif
