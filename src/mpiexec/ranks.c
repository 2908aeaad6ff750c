#include "mpiexec/ranks.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "mpiexec/open_mpi.h"
#include "mpiexec/outlets.h"
#include "mpiexec/pmix_calls.h"
#include "mpiexec/pmix_host.h"
#include "mpiexec/rank.h"
#include "mpiexec/strays.h"

static int enrol(struct machine *machine, struct xp_error *err)
{
    const struct layout *layout = machine_layout(machine);
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(struct rank));

    for (int number = 0; number < layout->ranks; number++) {
        if (layout_member_of(layout, number) == machine->manager.member)
            g_array_append_vals(ranks, &(struct rank){ machine, .number = number }, 1);
    }
    machine->rank_count = (int)ranks->len;
    machine->ranks = (struct rank *)g_array_free(ranks, FALSE);
    return pmix_host_register(machine, err) < 0 ? -1 : machine->rank_count;
}

static int compare_numbers(const void *number, const void *rank)
{
    return (*(const int64_t *)number > ((const struct rank *)rank)->number) -
           (*(const int64_t *)number < ((const struct rank *)rank)->number);
}

struct rank *ranks_find(const struct machine *machine, int64_t number)
{
    return bsearch(&number, machine->ranks, machine->rank_count, sizeof(struct rank),
                   compare_numbers);
}

/* Starting */

enum { STARTING_TURN_MS = 100 };

struct starter {
    struct machine *machine;
    struct task *task;
    int crowd;
    struct node_host host;
    struct node_command command; /* of the node whose ranks are being started */
    int next;                    /* among this host's ranks */
};

static int start_rank(struct rank *rank, const struct node_command *command, int crowd)
{
    g_auto(GStrv) environment = open_mpi_environment(g_strdupv(command->environment), rank, crowd);
    struct machine *machine = rank->machine;
    struct xp_error err;

    if (pmix_host_environment(&environment, rank, &err) < 0) {
        machine_send(machine, post_failure(machine->manager.member, OBSTACLE_PROGRAM, &err));
        return -1;
    }
    return rank_start(rank, command, environment, strays_bait(machine->strays));
}

static int start_next(struct starter *starter)
{
    struct machine *machine = starter->machine;
    struct rank *rank = &machine->ranks[starter->next++];
    int node = layout_node_of(machine_layout(machine), rank->number);
    struct xp_error err;

    if (!starter->command.arguments ||
        rank->number == layout_first_rank(machine_layout(machine), node)) {
        node_command_clear(&starter->command);
        if (node_command_make(&starter->command, &starter->host, node, &err) < 0) {
            errno = EINVAL;
            machine_send(machine, post_failure(machine->manager.member, OBSTACLE_PROGRAM, &err));
            return -1;
        }
    }
    return start_rank(rank, &starter->command, starter->crowd);
}

/* On a crowded host, starting them all in one turn would outlast the heartbeat's limit. */
static void start_some(void *context)
{
    struct starter *starter = context;
    const struct machine *machine = starter->machine;
    int64_t until_ms = xp_boot_ms() + STARTING_TURN_MS;

    while (starter->next < machine->rank_count && !machine->is_signalled &&
           start_next(starter) == 0) {
        if (xp_boot_ms() >= until_ms) {
            task_after(starter->task, 0);
            return;
        }
    }
    node_command_clear(&starter->command);
    task_free(starter->task);
    g_free(starter);
}

/* It stops once they are asked to end, or at the first that fails. */
static void start_all(struct machine *machine, int crowd)
{
    struct starter *starter = g_new(struct starter, 1);

    *starter = (struct starter){
        .machine = machine,
        .task = task_new(machine->manager.loop, start_some, starter),
        .crowd = crowd,
        .host = rank_host(machine),
    };
    machine->strays = strays_new(machine);
    start_some(starter);
}

static int take_post(struct machine *machine, struct post *post)
{
    int crowd;

    if (post->kind == POST_GATHERED || post->kind == POST_MODEX_ASK ||
        post->kind == POST_MODEX_ANSWER)
        return pmix_calls_take(post);
    crowd = (int)frame_get_range(&post->fields, 1, INT32_MAX);
    if (post->kind != POST_START || post->fields.bad)
        return -1;
    if (!machine->is_signalled)
        start_all(machine, crowd);
    return 0;
}

/* Ending */

static void signal_all(const struct machine *machine, int number)
{
    for (int i = 0; i < machine->rank_count; i++)
        rank_signal(&machine->ranks[i], number);
}

static bool reap(struct machine *machine, pid_t pid)
{
    struct rank *rank = machine->ranks;
    struct frame_buffer draft;
    int status = 0;

    while (rank < machine->ranks + machine->rank_count && !(rank->is_alive && rank->pid == pid))
        rank++;
    if (rank == machine->ranks + machine->rank_count)
        return false;
    waitpid(pid, &status, 0);
    rank_note_end(rank);
    machine->live_ranks--;
    outlets_drain(rank);
    /* Only these two ends can make a job succeed. */
    if (rank->stage == RANK_UNCONNECTED && (rank->number == 0 || machine->live_ranks == 0))
        strays_inspect_orphans(machine->strays);
    draft = machine_draft(machine, POST_RANK_ENDED, rank->number);
    frame_put_int(&draft, status);
    frame_put_int(&draft, rank->stage);
    machine_send(machine, draft);
    return true;
}

const struct hosting native_hosting = { enrol,      take_post, ranks_find,
                                        signal_all, reap,      .prepare = pmix_host_start };
