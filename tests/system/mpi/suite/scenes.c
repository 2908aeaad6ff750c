/* scenes.c - model-written MPI programs for what only managed mode does. The argument names one. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, size;

/* No rank but the root waits for more than the root. Each of the terms rounds the sum. */
static void crowd(void)
{
    int *ranks = calloc(size, sizeof *ranks), misplaced = 0;
    double numerator = rank == 0, term, sum;

    MPI_Bcast(&numerator, 1, MPI_DOUBLE, 0, WORLD);
    term = numerator / (rank + 1);
    MPI_Reduce(&term, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, WORLD);
    MPI_Gather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, 0, WORLD);
    for (int i = 0; i < size; i++)
        misplaced += ranks[i] != i;
    if (rank == 0)
        printf("%a %d\n", sum, misplaced);
    free(ranks);
}

static bool is_first_life(void)
{
    return access("first-life", F_OK) < 0;
}

/* Rank 1's send has left its host, with all that it depends on, when rank 0 answers. */
static void die_once_after_telling(const char *story)
{
    const char *name = is_first_life() ? "first-life" : "second-life";
    FILE *file;

    MPI_Send(story, (int)strlen(story), MPI_CHAR, 0, 9, WORLD);
    MPI_Recv(NULL, 0, MPI_CHAR, 0, 9, WORLD, MPI_STATUS_IGNORE);
    file = fopen(name, "w");
    if (!file || fputs(story, file) < 0 || fclose(file) < 0)
        MPI_Abort(WORLD, 3);
    if (strcmp(name, "first-life") == 0)
        raise(SIGKILL);
}

static void hear_story(void)
{
    static char story[1 << 16];

    MPI_Recv(story, sizeof story, MPI_CHAR, 1, 9, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_CHAR, 1, 9, WORLD);
}

static void post_receives(MPI_Request *requests, int tag)
{
    for (int peer = 0; peer < size; peer++)
        MPI_Irecv(NULL, 0, MPI_INT, peer == 1 ? MPI_PROC_NULL : peer, tag, WORLD, &requests[peer]);
}

/* Writes down all that chance decides about 4 messages from each other rank. */
static void watch_messages(FILE *story)
{
    MPI_Request *requests = calloc(size, sizeof *requests);
    int *indices = calloc(size, sizeof *indices);
    int found, count, polls = 0;
    MPI_Status status;

    for (int i = 1; i < size; i++) {
        for (found = 0; !found; polls++)
            MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, &status);
        MPI_Recv(NULL, 0, MPI_INT, status.MPI_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        fprintf(story, "%d after %d polls at %.9f\n", status.MPI_SOURCE, polls, MPI_Wtime());
        MPI_Probe(MPI_ANY_SOURCE, 1, WORLD, &status);
        MPI_Recv(NULL, 0, MPI_INT, status.MPI_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
        fprintf(story, "probed %d\n", status.MPI_SOURCE);
    }
    post_receives(requests, 2);
    for (int i = 0; i < size; i++) {
        MPI_Waitany(size, requests, &found, MPI_STATUS_IGNORE);
        fprintf(story, "any %d\n", found);
    }
    post_receives(requests, 3);
    for (count = 0; count != MPI_UNDEFINED; polls++) {
        MPI_Testsome(size, requests, &count, indices, MPI_STATUSES_IGNORE);
        for (int i = 0; i < count; i++)
            fprintf(story, "some %d after %d polls\n", indices[i], polls);
    }
    free(requests);
    free(indices);
}

static void watch_sums(FILE *story)
{
    MPI_Request requests[2];
    int sums[2], place, found, polls = 0;

    for (int i = 0; i < 2; i++)
        MPI_Iallreduce(&rank, &sums[i], 1, MPI_INT, MPI_SUM, WORLD, &requests[1 - i]);
    for (int left = 2; left > 0; left -= found) {
        MPI_Testany(2, requests, &place, &found, MPI_STATUS_IGNORE);
        if (found && story)
            fprintf(story, "sum %d is %d after %d polls\n", place, sums[1 - place], polls);
        polls++;
    }
}

static void *read_clock(void *times)
{
    for (int i = 0; i < *(int *)times; i++)
        MPI_Wtime();
    return NULL;
}

/* How the readings of threads interleave differs from life to life, as their number does here. */
static void time_a_thread(void)
{
    int times = is_first_life() ? 1000 : 10;
    pthread_t thread;

    pthread_create(&thread, NULL, read_clock, &times);
    pthread_join(thread, NULL);
}

static void relive(void)
{
    char *text;
    size_t length;
    FILE *story;
    int readings = 0;

    if (rank != 1) {
        for (int tag = 0; tag < 4; tag++) {
            usleep(1000 * ((rank * 7 + tag * 3) % 5));
            MPI_Send(NULL, 0, MPI_INT, 1, tag, WORLD);
        }
        watch_sums(NULL);
        if (rank == 0)
            hear_story();
        return;
    }
    story = open_memstream(&text, &length);
    time_a_thread();
    watch_messages(story);
    watch_sums(story);
    for (double end = MPI_Wtime() + 0.02; MPI_Wtime() < end;)
        readings++;
    fprintf(story, "%d readings\n", readings);
    fclose(story);
    die_once_after_telling(text);
    free(text);
}

static void diverge(void)
{
    int found;

    if (rank == 0) {
        hear_story();
        return;
    }
    if (is_first_life())
        MPI_Wtime();
    else
        MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
    die_once_after_telling("the same");
}

static void unsupported(void)
{
    MPI_Win window;

    printf("last words");
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
}

static void bad_rank(void)
{
    MPI_Send(&rank, 1, MPI_INT, size, 0, WORLD);
}

static void abandon(void)
{
    printf("last words");
    MPI_Abort(WORLD, 42);
}

/* A gigabyte of one int, over and over, has to be packed. */
static void exhaust(void)
{
    MPI_Datatype type;

    setrlimit(RLIMIT_AS, &(struct rlimit){ 256 << 20, 256 << 20 });
    MPI_Type_vector(1 << 28, 1, 0, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Send(&rank, 1, type, 0, 0, WORLD);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = { { "crowd", crowd },       { "relive", relive },
                   { "diverge", diverge },   { "unsupported", unsupported },
                   { "bad-rank", bad_rank }, { "abandon", abandon },
                   { "exhaust", exhaust } };

    if (strcmp(argv[1], "early") == 0)
        MPI_Barrier(WORLD);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    }
    return MPI_Finalize();
}
