#include "mpiexec/rank.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "mpiexec/child.h"
#include "mpiexec/inlet.h"
#include "mpiexec/outlets.h"

enum { UNTETHERED_MS = 200 }; /* so that few short ranks pay for it */

struct node_host rank_host(const struct machine *machine)
{
    return (struct node_host){
        .blueprint = &machine->uplink.blueprint,
        .pool_dir = machine->manager.pool_dir,
        .scratch = machine->manager.scratch,
        .is_sandbox = g_strcmp0(getenv("_CONDOR_JOB_IWD"), machine->manager.scratch) == 0,
        .claim = machine->slot,
    };
}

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

static void tether_soon(struct rank *rank)
{
    rank->untethered.data = rank;
    g_queue_push_tail_link(&rank->machine->untethered, &rank->untethered);
    task_by(rank->machine->tie, xp_boot_ms() + UNTETHERED_MS);
}

void rank_tether_all(void *context)
{
    struct machine *machine = context;

    for (GList *link; (link = g_queue_pop_head_link(&machine->untethered));) {
        struct rank *rank = g_steal_pointer(&link->data);

        rank->tether = tether_tie(&machine->tethers, rank->pid);
    }
}

void rank_note_end(struct rank *rank)
{
    rank->is_alive = false;
    if (g_steal_pointer(&rank->untethered.data))
        g_queue_unlink(&rank->machine->untethered, &rank->untethered);
    tether_give_back(g_steal_pointer(&rank->tether));
}

int rank_start(struct rank *rank, const struct node_command *command, char *const *environment,
               int extra_fd)
{
    struct child_order order = { command->arguments[0],
                                 command->arguments,
                                 environment,
                                 command->directory,
                                 { -1, -1, -1, extra_fd } };
    int rc = 0;

    if ((order.fds[0] = inlet_open(rank)) < 0 || (order.fds[1] = outlet_open(rank, 0)) < 0 ||
        (order.fds[2] = outlet_open(rank, 1)) < 0 || (rank->pid = child_start(&order)) < 0)
        rc = fail_to_run(rank->machine, command);
    for (int fd = 0; fd < 3 && order.fds[fd] >= 0; fd++)
        close(order.fds[fd]);
    rank->is_alive = rc == 0;
    rank->machine->live_ranks += rank->is_alive;
    if (rank->is_alive)
        tether_soon(rank);
    return rc;
}

void rank_signal(const struct rank *rank, int number)
{
    if (rank->is_alive &&
        kill(getpgid(rank->pid) == rank->pid ? -rank->pid : rank->pid, number) == 0 &&
        rank->machine->is_signalled)
        kill(rank->pid, SIGCONT);
}
