#include "mpiexec/ranks.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "mpiexec/child.h"
#include "mpiexec/inlet.h"
#include "mpiexec/node_command.h"
#include "mpiexec/open_mpi.h"
#include "mpiexec/outlets.h"
#include "mpiexec/pmix_host.h"
#include "mpiexec/strays.h"

void ranks_list(struct machine *machine)
{
    const struct layout *layout = machine_layout(machine);
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(struct rank));

    for (int number = 0; number < layout->ranks; number++) {
        if (layout_member_of(layout, number) == machine->manager.member)
            g_array_append_vals(ranks, &(struct rank){ machine, .number = number }, 1);
    }
    machine->rank_count = (int)ranks->len;
    machine->ranks = (struct rank *)g_array_free(ranks, FALSE);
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

static int fail(const struct machine *machine, enum obstacle obstacle, const struct xp_error *err)
{
    machine_send(machine, post_failure(machine->manager.member, obstacle, err));
    return -1;
}

static int fail_to_run(const struct machine *machine, const struct node_command *command)
{
    const char *program = command->arguments[0];
    const char *what = "cannot run";
    int code = errno;
    struct xp_error err;

    if (access(command->directory, X_OK) < 0) {
        xp_fail_errno(&err, "cannot enter the directory %s", command->directory);
        return fail(machine, OBSTACLE_DIRECTORY, &err);
    }
    if (code == ENOENT && access(program, F_OK) == 0)
        what = "cannot find the interpreter (see the #! line) of";
    else if (code == ENOEXEC)
        what = "cannot run (a script needs a #! line)";
    errno = code;
    xp_fail_errno(&err, "%s %s", what, program);
    return fail(machine, OBSTACLE_PROGRAM, &err);
}

static int start_rank(struct rank *rank, const struct node_command *command, int crowd)
{
    struct machine *machine = rank->machine;
    g_auto(GStrv) environment = pmix_host_environment(
        open_mpi_environment(g_strdupv(command->environment), rank, crowd), rank);
    struct child_order order = { command->arguments[0],
                                 command->arguments,
                                 environment,
                                 command->directory,
                                 { -1, -1, -1, strays_bait(machine->strays) } };
    int rc = 0;

    if ((order.fds[0] = inlet_open(rank)) < 0 || (order.fds[1] = outlet_open(rank, 0)) < 0 ||
        (order.fds[2] = outlet_open(rank, 1)) < 0 || (rank->pid = child_start(&order)) < 0)
        rc = fail_to_run(machine, command);
    for (int fd = 0; fd < 3 && order.fds[fd] >= 0; fd++)
        close(order.fds[fd]);
    rank->is_alive = rc == 0;
    machine->live_ranks += rank->is_alive;
    return rc;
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
            return fail(machine, OBSTACLE_PROGRAM, &err);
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

void ranks_start(struct machine *machine, int crowd)
{
    struct starter *starter = g_new(struct starter, 1);

    *starter = (struct starter){
        .machine = machine,
        .task = task_new(machine->manager.loop, start_some, starter),
        .crowd = crowd,
        .host.blueprint = &machine->uplink.blueprint,
        .host.pool_dir = machine->manager.pool_dir,
        .host.scratch = machine->scratch,
        .host.is_sandbox = g_strcmp0(getenv("_CONDOR_JOB_IWD"), machine->scratch) == 0,
        .host.claim = machine->slot,
    };
    machine->strays = strays_new(machine);
    start_some(starter);
}

/* Ending */

void ranks_signal(const struct machine *machine, int number)
{
    for (int i = 0; i < machine->rank_count; i++) {
        const struct rank *rank = &machine->ranks[i];

        if (rank->is_alive &&
            kill(getpgid(rank->pid) == rank->pid ? -rank->pid : rank->pid, number) == 0 &&
            machine->is_signalled)
            kill(rank->pid, SIGCONT);
    }
}

bool ranks_reap(struct machine *machine, pid_t pid)
{
    struct rank *rank = machine->ranks;
    struct frame_buffer draft;
    int status = 0;

    while (rank < machine->ranks + machine->rank_count && !(rank->is_alive && rank->pid == pid))
        rank++;
    if (rank == machine->ranks + machine->rank_count)
        return false;
    waitpid(pid, &status, 0);
    rank->is_alive = false;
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
