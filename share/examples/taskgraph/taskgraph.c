/* Acts out a task graph: rank i receives task i's inputs, works for its cost, sends its outputs,
 * and prints a checksum that depends on every byte that led to it.
 *
 *     mpicc -o taskgraph taskgraph.c
 *     ./workload.py gauss 6 >gauss.json
 *     ./workload.py write gauss.json >gauss.work
 *     xmpiexec -managed -n 20 -graph gauss.json ./taskgraph gauss.work
 *
 * -sleep       sleeps for the cost, instead of using a processor
 * -any-source  takes the inputs as they come, with MPI_ANY_SOURCE
 * -ledger FILE appends "start RANK PID" and "end RANK" to the file
 *
 * workload.py describes the file, and has the same arithmetic. */
#include <errno.h>
#include <inttypes.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define USAGE "usage: taskgraph [-sleep] [-any-source] [-ledger FILE] WORKLOAD"

enum { INDEX_LINE_BYTES = 16, TAG = 1, BILLION = 1000 * 1000 * 1000 };

struct options {
    bool sleeps;
    bool any_source;
    const char *ledger;
    const char *workload;
};

struct message {
    int peer;
    int bytes;
};

struct messages {
    struct message *at;
    int count;
};

struct task {
    int64_t cost_ns;
    struct messages inputs;
    struct messages outputs;
};

static void require(bool condition, const char *fault)
{
    if (condition)
        return;
    fprintf(stderr, "taskgraph: %s\n", fault);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);

    require(memory, "out of memory");
    return memory;
}

static struct options read_options(char **words)
{
    struct options options = { 0 };

    for (; words[0] && words[1]; words++) {
        if (strcmp(*words, "-sleep") == 0)
            options.sleeps = true;
        else if (strcmp(*words, "-any-source") == 0)
            options.any_source = true;
        else if (strcmp(*words, "-ledger") == 0)
            options.ledger = *++words;
        else
            require(false, USAGE);
    }
    options.workload = *words;
    require(options.workload, USAGE);
    return options;
}

/* The workload */

static int64_t read_number(FILE *file)
{
    int64_t number = -1;

    require(fscanf(file, "%" SCNd64, &number) == 1 && number >= 0,
            "the file is not a workload; make one with workload.py write");
    return number;
}

static struct messages read_messages(FILE *file)
{
    struct messages messages = { .count = (int)read_number(file) };

    messages.at = allocate(messages.count, sizeof *messages.at);
    for (int i = 0; i < messages.count; i++) {
        messages.at[i].peer = (int)read_number(file);
        messages.at[i].bytes = (int)read_number(file);
    }
    return messages;
}

static struct task read_task(const char *path, int rank, int ranks)
{
    FILE *file = fopen(path, "r");
    struct task task;

    if (!file)
        perror(path);
    require(file, "cannot open the workload");
    require(read_number(file) == ranks, "run as many ranks as the workload's first line says");
    fseek(file, (rank + 1L) * INDEX_LINE_BYTES, SEEK_SET);
    fseek(file, read_number(file), SEEK_SET);
    task.cost_ns = read_number(file);
    task.inputs = read_messages(file);
    task.outputs = read_messages(file);
    fclose(file);
    return task;
}

/* The task */

static uint64_t mix(uint64_t state, uint64_t value)
{
    state = (state ^ value) * UINT64_C(0x9E3779B97F4A7C15) + 1;
    return state ^ (state >> 32);
}

/* A sum, so that the order of arrival does not matter. */
static uint64_t receive_inputs(struct messages inputs, bool any_source)
{
    unsigned char *data;
    uint64_t sum = 0;
    int largest = 0;

    for (int i = 0; i < inputs.count; i++)
        largest = inputs.at[i].bytes > largest ? inputs.at[i].bytes : largest;
    data = allocate(largest, 1);
    for (int i = 0; i < inputs.count; i++) {
        MPI_Status status;
        uint64_t digest;
        int bytes;

        MPI_Recv(data, largest, MPI_BYTE, any_source ? MPI_ANY_SOURCE : inputs.at[i].peer, TAG,
                 MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        digest = mix(0, status.MPI_SOURCE);
        for (int at = 0; at < bytes; at++)
            digest = mix(digest, data[at]);
        sum += digest;
    }
    free(data);
    return sum;
}

static int64_t cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * BILLION + now.tv_nsec;
}

static void burn(int64_t cost_ns)
{
    for (int64_t end = cpu_ns() + cost_ns; cpu_ns() < end;) {
        for (volatile int spin = 0; spin < 10000; spin++)
            continue;
    }
}

static void doze(int64_t cost_ns)
{
    struct timespec left = { cost_ns / BILLION, cost_ns % BILLION };

    while (nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}

/* All at once, since blocking sends could wait for each other in a ring. */
static void send_outputs(struct messages outputs, uint64_t checksum)
{
    MPI_Request *requests = allocate(outputs.count, sizeof(MPI_Request));
    unsigned char **data = allocate(outputs.count, sizeof *data);

    for (int i = 0; i < outputs.count; i++) {
        struct message output = outputs.at[i];
        uint64_t state = mix(checksum, output.peer);

        data[i] = allocate(output.bytes, 1);
        for (int at = 0; at < output.bytes; at++)
            data[i][at] = (unsigned char)(state = mix(state, 0));
        MPI_Isend(data[i], output.bytes, MPI_BYTE, output.peer, TAG, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Waitall(outputs.count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < outputs.count; i++)
        free(data[i]);
    free(data);
    free(requests);
}

static void note(const char *ledger, int rank, bool starts)
{
    FILE *file;

    if (!ledger)
        return;
    file = fopen(ledger, "a");
    require(file, "cannot open the ledger");
    if (starts)
        fprintf(file, "start %d %d\n", rank, (int)getpid());
    else
        fprintf(file, "end %d\n", rank);
    require(fclose(file) == 0, "cannot write the ledger");
}

int main(int argc, char **argv)
{
    struct options options;
    struct task task;
    uint64_t checksum;
    int ranks;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    options = read_options(argv + 1);
    task = read_task(options.workload, rank, ranks);
    note(options.ledger, rank, true);

    checksum = mix(receive_inputs(task.inputs, options.any_source), rank);
    (options.sleeps ? doze : burn)(task.cost_ns);
    send_outputs(task.outputs, checksum);
    printf("rank %d checksum %016" PRIx64 "\n", rank, checksum);
    fflush(stdout);

    note(options.ledger, rank, false);
    free(task.inputs.at);
    free(task.outputs.at);
    MPI_Finalize();
    return 0;
}
