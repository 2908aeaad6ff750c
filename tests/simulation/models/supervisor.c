#include "simulation/models/supervisor.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/control.h"
#include "config/membership.h"
#include "simulation/chance.h"
#include "simulation/excuses.h"
#include "simulation/models/relay.h"
#include "simulation/os/accounts.h"
#include "simulation/os/socket.h"
#include "simulation/os/stand_in.h"
#include "simulation/story.h"
#include "simulation/tally.h"
#include "wire/local_socket.h"

struct child {
    const struct program *program;
    int listener; /* 0 if this host has no such daemon */
    struct process *process;
    struct channel control;
    int64_t due_us;
};

STAND_IN(local_socket_connect);
int stand_in_local_socket_connect(const char *pool_dir UNUSED, enum role server, int flags,
                                  struct xp_error *err)
{
    int fd = socket_connect(self->host, role_name(server));

    if (fd < 0)
        return xp_fail_errno(err, "cannot reach the %s", role_name(server));
    ((struct description *)socket_of(fd))->never_blocks = flags & SOCK_NONBLOCK;
    return fd;
}

/* The real one kills the orphans of a dead launcher as they fall to it. */
static void on_end(struct process *daemon)
{
    if (daemon->program == &launcher_program)
        excuse_losses_until(world_now_us);
    process_kill_descendants(daemon);
}

static void start(struct child *child)
{
    struct process *process = process_start(child->program, self->host);
    int ends[2];

    process->uid = child->program == &launcher_program ? 0 : DAEMON_UID;
    process->group = process->pid;
    process->on_end = on_end;
    process->context = child;
    if (child->program == &launcher_program) {
        g_autofree char *uid = g_strdup_printf("%d", DAEMON_UID);

        process_set_command(process, (char *[]){ "xpool-launcher", uid, NULL }, NULL);
    }
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    descriptor_give(process, CONTROL_FD, descriptor_find(ends[1], NULL));
    descriptor_give(process, LOCK_FD, descriptor_find(ends[1], NULL));
    descriptor_give(process, LISTEN_FD, descriptor_find(child->listener, NULL));
    close(ends[1]);
    child->control = (struct channel){ .fd = ends[0] };
    child->process = process;
}

static void note_end(struct child *child)
{
    if (WIFEXITED(child->process->status) && WEXITSTATUS(child->process->status) != 0)
        story_fail("the %s has given up", child->program->name);
    channel_close(&child->control);
    process_reap(g_steal_pointer(&child->process));
    child->due_us = world_now_us + chance_scaled(MILLISECOND, SECOND);
    if (world_is_stormy && !storm_is_gentle && chance_one_in(10)) {
        child->due_us += chance_between(SECOND, 20 * SECOND);
        fault_lasts_until(child->due_us);
        TALLY("Crash: a daemon stayed down for seconds");
    }
}

/* Returns when it must be looked after again. */
static int64_t look_after(struct child *child)
{
    if (child->process && child->process->has_ended)
        note_end(child);
    if (!child->process && world_now_us >= child->due_us)
        start(child);
    if (!child->process)
        return child->due_us;
    channel_flush(&child->control);
    return NEVER;
}

static int supervise(int argc UNUSED, char **argv UNUSED)
{
    struct child children[] = {
        { .program = &launcher_program },   { .program = &relay_program },
        { .program = &startd_program },     { .program = &schedd_program },
        { .program = &matchmaker_program },
    };

    for (struct child *child = children; child < children + G_N_ELEMENTS(children); child++) {
        if ((child->program != &schedd_program || self->host->roles & HOST_SUBMITS) &&
            (child->program != &matchmaker_program || self->host == hosts))
            child->listener = socket_listen(child->program->name);
    }
    self->host->is_up = true;
    for (;;) {
        int64_t due_us = NEVER;

        for (struct child *child = children; child < children + G_N_ELEMENTS(children); child++) {
            int64_t at_us = child->listener ? look_after(child) : NEVER;

            due_us = MIN(due_us, at_us);
        }
        process_wait(due_us);
    }
    return 0;
}

void supervisor_start(struct host *host)
{
    static const struct program program = { "supervisor", .main = supervise };
    struct process *process = process_start(&program, host);
    g_autofree char *pool_dir = g_strconcat("XPOOL_DIR=", host->pool_dir, NULL);

    process->parent = NULL;
    process_set_command(process, NULL, (char *[]){ pool_dir, "TZ=UTC0", NULL });
    host->boot_offset_us = 0;
    host->boot_offset_us = chance_scaled(20 * SECOND, 1000000 * SECOND) - host_boot_us(host);
}

void supervisor_order(const struct process *daemon, int type, int64_t field)
{
    struct child *child = daemon->context;

    frame_begin(&child->control.out, type);
    frame_put_int(&child->control.out, field);
    process_wake(daemon->parent, world_now_us);
}
