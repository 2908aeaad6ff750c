/* crew SHARE COMMAND: a master and workers, whose every message depends on chance.
 *
 * Each worker asks for SHARE tasks, one by one, and runs the command for each. Both sides print
 * who did a task and when, so a rank that relives its past wrongly contradicts the other. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MASTER, TAG_REQUEST, TAG_TASK, TAG_RESULT };

struct report {
    double task;
    double value;
    double time;
};

enum { REPORT_SIZE = sizeof(struct report) / sizeof(double) };

static void await_by_testing(struct report *report, MPI_Status *status)
{
    MPI_Request request;

    MPI_Irecv(report, REPORT_SIZE, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
              &request);
    for (int is_done = 0; !is_done;)
        MPI_Test(&request, &is_done, status);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* In each of four ways in turn. */
static MPI_Status await_any(int turn, struct report *report)
{
    MPI_Status status = { .MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG };

    if (turn % 4 == 0) {
        await_by_testing(report, &status);
        return status;
    }
    if (turn % 4 == 1)
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    for (int has_come = turn % 4 != 2; !has_come;)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_come, &status);
    MPI_Recv(report, REPORT_SIZE, MPI_DOUBLE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
             &status);
    return status;
}

static void lead(int tasks)
{
    for (int turn = 0, given = 0, done = 0; done < tasks; turn++) {
        struct report report;
        MPI_Status status = await_any(turn, &report);

        if (status.MPI_TAG == TAG_REQUEST) {
            double order[] = { given++, MPI_Wtime() };

            MPI_Send(order, 2, MPI_DOUBLE, status.MPI_SOURCE, TAG_TASK, MPI_COMM_WORLD);
        } else {
            printf("result %d task %.0f value %.0f worker %d time %.6f\n", done++, report.task,
                   report.value, status.MPI_SOURCE, report.time);
        }
    }
}

static void work(int rank, const char *command)
{
    struct report report;
    double order[2];

    MPI_Send(NULL, 0, MPI_DOUBLE, MASTER, TAG_REQUEST, MPI_COMM_WORLD);
    MPI_Recv(order, 2, MPI_DOUBLE, MASTER, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    report = (struct report){ order[0], order[0] * order[0], MPI_Wtime() - order[1] };
    system(command);
    (rank % 2 ? MPI_Ssend : MPI_Send)(&report, REPORT_SIZE, MPI_DOUBLE, MASTER, TAG_RESULT,
                                      MPI_COMM_WORLD);
    printf("task %.0f value %.0f worker %d time %.6f\n", report.task, report.value, rank,
           report.time);
}

int main(int argc, char **argv)
{
    int share = atoi(argv[1]);
    int ranks;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == MASTER)
        lead((ranks - 1) * share);
    for (int i = 0; rank != MASTER && i < share; i++)
        work(rank, argv[2]);
    MPI_Finalize();
    return 0;
}
