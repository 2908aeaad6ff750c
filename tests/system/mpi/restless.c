/* restless abort: prints a line, waits for the file `gate`, and prints another. If SIGTERM comes
 * first, it complains and aborts, as some libraries do.
 * restless poll: rank 0 polls until it hears from rank 1. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t is_asked_to_end;

static void on_signal(int number)
{
    is_asked_to_end = number;
}

static void abort_if_asked(int rank)
{
    signal(SIGTERM, on_signal);
    printf("%d one\n", rank);
    while (!is_asked_to_end && access("gate", F_OK) < 0)
        usleep(10000);
    if (is_asked_to_end) {
        puts("caught");
        MPI_Abort(MPI_COMM_WORLD, 59);
    }
    printf("%d two\n", rank);
}

static void poll_for_rank_1(int rank)
{
    int has_come = 0;

    if (rank == 1)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    while (rank == 0 && !has_come && usleep(10000) == 0)
        MPI_Iprobe(1, 0, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    (strcmp(argv[1], "poll") == 0 ? poll_for_rank_1 : abort_if_asked)(rank);
    MPI_Finalize();
    return 0;
}
