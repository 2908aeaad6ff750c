/* An MPI program for the tests.
 *
 *     probe             checks collectives and a large message, and prints "ok SIZE"
 *     probe DEED RANK   notes each rank's pid in the file pid.RANK, and works until the file "gate"
 *                       exists; then that rank does the deed (crash, abort, exit, fail or none) */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_RANKS = 64, LARGE = 1 << 18, ABORT_CODE = 42, FAILURE = 7 };

static int rank;
static int size;

static bool sum_is_right(void)
{
    int sum = 0;

    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return sum == size * (size - 1) / 2;
}

static bool exchange_is_right(void)
{
    int out[MOST_RANKS];
    int in[MOST_RANKS];
    bool is_right = true;

    for (int peer = 0; peer < size; peer++)
        out[peer] = rank * size + peer;
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
    for (int peer = 0; peer < size; peer++)
        is_right &= in[peer] == peer * size + rank;
    return is_right;
}

static bool ring_is_right(void)
{
    static int numbers[LARGE];
    int before = (rank + size - 1) % size;

    for (int i = 0; i < LARGE; i++)
        numbers[i] = rank + i;
    MPI_Sendrecv_replace(numbers, LARGE, MPI_INT, (rank + 1) % size, 0, before, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    return numbers[0] == before && numbers[LARGE - 1] == before + LARGE - 1;
}

/* MPI must agree with xpool on who shares a host, or shared memory is lost. */
static bool host_is_right(void)
{
    const char *told = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    MPI_Comm host;
    int count;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &count);
    MPI_Comm_free(&host);
    return !told || count == strtol(told, NULL, 10);
}

static void check(void)
{
    int is_right = sum_is_right();
    int are_right = 0;

    is_right &= exchange_is_right();
    is_right &= ring_is_right();
    is_right &= host_is_right();
    MPI_Reduce(&is_right, &are_right, 1, MPI_INT, MPI_LAND, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%s %d\n", are_right ? "ok" : "wrong", size);
}

static void note_pid(void)
{
    char name[32];
    FILE *file;

    snprintf(name, sizeof name, "pid.%d", rank);
    if (!(file = fopen(name, "w")) || fprintf(file, "%d\n", (int)getpid()) < 0 || fclose(file) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void work(const char *deed)
{
    int is_open = 0;

    while (!is_open) {
        usleep(50 * 1000);
        is_open = access("gate", F_OK) == 0;
        MPI_Bcast(&is_open, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    if (strcmp(deed, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(deed, "abort") == 0) {
        puts("bad input");
        MPI_Abort(MPI_COMM_WORLD, ABORT_CODE);
    }
    if (strcmp(deed, "exit") == 0)
        exit(0);
}

int main(int argc, char **argv)
{
    const char *deed;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    deed = argc == 3 && strtol(argv[2], NULL, 10) == rank ? argv[1] : "none";
    if (argc == 3) {
        note_pid();
        work(deed);
    }
    check();
    MPI_Finalize();
    return strcmp(deed, "fail") == 0 ? FAILURE : 0;
}
