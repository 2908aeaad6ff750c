/* actor PLAY: each rank acts those lines of that file that begin with it. RANKS is 3, or 1-7.
 *
 *     RANKS send RANKS BYTES     RANKS sh COMMAND
 *     RANKS recv RANKS           RANKS barrier
 *     RANKS recv-any             RANKS spawn
 *     RANKS send-pid RANKS
 *
 * Each byte of a message is its number among those between the two ranks, and recv checks that. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TAG = 5, MOST_RANKS = 4096, MOST_BYTES = 1 << 20 };

struct range {
    int first;
    int last;
};

static unsigned char message[MOST_BYTES];
static unsigned char sent[MOST_RANKS];
static unsigned char received[MOST_RANKS];

static void fail(const char *fault)
{
    fprintf(stderr, "actor: %s\n", fault);
    MPI_Abort(MPI_COMM_WORLD, 99);
    exit(99);
}

static struct range take_range(char **text)
{
    struct range range;

    range.first = range.last = (int)strtol(*text, text, 10);
    if (**text == '-')
        range.last = (int)strtol(*text + 1, text, 10);
    return range;
}

static void send_to(int peer, int size)
{
    memset(message, sent[peer]++, size);
    MPI_Send(message, size, MPI_BYTE, peer, TAG, MPI_COMM_WORLD);
}

static void receive_from(int peer)
{
    MPI_Status status;
    int size;

    MPI_Recv(message, MOST_BYTES, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &size);
    if (message[0] != received[status.MPI_SOURCE]++ || memcmp(message, message + 1, size - 1) != 0)
        fail("a message is damaged or out of order");
}

static void act_with_peers(const char *verb, char *rest)
{
    struct range peers = take_range(&rest);
    int pid = getpid();

    for (int peer = peers.first; peer <= peers.last; peer++) {
        if (strcmp(verb, "send") == 0)
            send_to(peer, atoi(rest));
        else if (strcmp(verb, "send-pid") == 0)
            MPI_Send(&pid, 1, MPI_INT, peer, TAG + 1, MPI_COMM_WORLD);
        else if (strcmp(verb, "recv") == 0)
            receive_from(peer);
        else
            fail("the play has an unknown verb");
    }
}

static void act(const char *verb, char *rest)
{
    MPI_Comm children;

    if (strcmp(verb, "sh") == 0)
        system(rest);
    else if (strcmp(verb, "recv-any") == 0)
        receive_from(MPI_ANY_SOURCE);
    else if (strcmp(verb, "barrier") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    else if (strcmp(verb, "spawn") == 0)
        MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &children,
                       MPI_ERRCODES_IGNORE);
    else
        act_with_peers(verb, rest);
}

int main(int argc, char **argv)
{
    char line[1024];
    FILE *play;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!(play = fopen(argv[1], "re")))
        fail("cannot open the play");
    while (fgets(line, sizeof line, play)) {
        char *rest = line;
        struct range actors = take_range(&rest);
        char *verb = strtok_r(rest, " \n", &rest);

        if (verb && rank >= actors.first && rank <= actors.last)
            act(verb, rest);
    }
    fclose(play);
    MPI_Finalize();
    return 0;
}
