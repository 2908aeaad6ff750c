#include "mpiexec/ranks.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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

static int start_node(struct machine *machine, struct node_host *host, int node, int crowd)
{
    const struct layout *layout = machine_layout(machine);
    struct node_command command;
    struct xp_error err;
    int rc = node_command_make(&command, host, node, &err);

    errno = EINVAL;
    if (rc < 0)
        fail(machine, OBSTACLE_PROGRAM, &err);
    for (int number = layout_first_rank(layout, node);
         rc == 0 && number < layout_first_rank(layout, node + 1); number++)
        rc = start_rank(ranks_find(machine, number), &command, crowd);
    node_command_clear(&command);
    return rc;
}

void ranks_start(struct machine *machine, int crowd)
{
    const struct layout *layout = machine_layout(machine);
    struct node_host host = {
        .blueprint = &machine->uplink.blueprint,
        .pool_dir = machine->manager.pool_dir,
        .scratch = machine->scratch,
        .is_sandbox = g_strcmp0(getenv("_CONDOR_JOB_IWD"), machine->scratch) == 0,
        .claim = machine->slot,
    };

    machine->strays = strays_new(machine);
    for (int node = 0; node < layout_node_count(layout); node++) {
        if (layout_node(layout, node).member == machine->manager.member &&
            start_node(machine, &host, node, crowd) < 0)
            return;
    }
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
    draft = machine_draft(machine, POST_RANK_ENDED, rank->number);
    frame_put_int(&draft, status);
    frame_put_int(&draft, rank->stage);
    machine_send(machine, draft);
    return true;
}
