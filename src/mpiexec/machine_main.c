/* A machine manager: creates, watches and reaps one host's ranks of a parallel job. It is the
 * process that the launcher starts on the job's claim, so whatever it leaves is killed after it. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/launch.h"
#include "base/process.h"
#include "base/waker.h"
#include "job/managed.h"
#include "mpiexec/child.h"
#include "mpiexec/inlet.h"
#include "mpiexec/managed/house.h"
#include "mpiexec/outlets.h"
#include "mpiexec/rank.h"
#include "mpiexec/ranks.h"
#include "mpiexec/strays.h"
#include "transfer/files.h"
#include "transfer/names.h"

/* What went wrong before there was a link on which to tell it. */
static struct {
    int code;
    struct xp_error error;
} early;

/* Ending */

static void kill_ranks(void *context)
{
    const struct machine *machine = context;

    machine->hosting->signal(machine, SIGKILL);
}

/* Its own machine and the global manager may both ask, and the ranks should hear it once. */
static void end_ranks(struct machine *machine, int signal)
{
    if (machine->is_signalled)
        return;
    machine->is_signalled = true;
    machine->hosting->signal(machine, signal);
}

static void leave(struct machine *machine, int exit_code)
{
    if (machine->exit_code < 0)
        machine->exit_code = exit_code;
    machine->is_signalled = true;
    kill_ranks(machine);
    loop_stir(machine->manager.loop);
}

/* A managed job goes on, and what this host's ranks have half written must not return. */
static void on_lost(void *context)
{
    struct machine *machine = context;

    if (!machine_layout(machine))
        leave(machine, machine->early_signal ? MANAGER_JOB_INTERRUPTED : MANAGER_CUT_OFF);
    else
        leave(machine, machine->hosting->revives ? MANAGER_JOB_INTERRUPTED : MANAGER_JOB_FAILED);
}

static void reap(struct machine *machine)
{
    for (siginfo_t child = { 0 };
         waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid;
         child.si_pid = 0) {
        if (machine->hosting->reap(machine, child.si_pid))
            continue;
        if (child.si_pid == machine->site_manager)
            machine->site_manager = 0;
        strays_inspect(machine->strays, child.si_pid);
        waitpid(child.si_pid, NULL, 0);
    }
}

static void pass_on_signal(struct machine *machine, int number)
{
    machine_send(machine, machine_draft(machine, POST_ASKED_TO_END, number));
    end_ranks(machine, number);
}

/* Its parent may count it in already, and to a native job its exit would then be a fatal death. So
 * it goes on joining, to say why it leaves. */
static void on_signal(int number, void *context)
{
    struct machine *machine = context;

    if (number == SIGCHLD) {
        reap(machine);
    } else if (machine_layout(machine)) {
        pass_on_signal(machine, number);
    } else if (machine->hosting->revives) {
        leave(machine, MANAGER_JOB_INTERRUPTED);
    } else {
        machine->early_signal = number;
    }
    loop_stir(machine->manager.loop);
}

/* If its startd is out of reach too, nothing else ends its ranks before the job runs again. */
static void keep_vigil(const struct machine *machine)
{
    enum { EVERY_MS = 200 };
    static struct waker waker;
    static int64_t set_ms;
    int64_t now_ms = xp_boot_ms();

    if (now_ms < set_ms + EVERY_MS)
        return;
    set_ms = now_ms;
    waker_set(&waker, machine->uplink.contact.limit_ms + MANAGER_WAKING_MS);
}

/* The site manager has to see the other members off, unless the tree is broken. */
static void advance(void *context)
{
    struct machine *machine = context;

    keep_vigil(machine);
    if (machine->hosting->end_turn)
        machine->hosting->end_turn(machine);
    if (machine->live_ranks > 0)
        return;
    if (machine->is_ending && !machine->is_done && outlets_close(machine->outlets)) {
        machine->is_done = true;
        machine_send(machine, machine_draft(machine, POST_DONE, 0));
    }
    if (machine->exit_code < 0)
        return;
    tree_link_close(g_steal_pointer(&machine->uplink.link));
    if (machine->site_manager && machine->is_dismissed)
        return;
    files_remove(machine->shared_memory);
    files_remove(machine->session);
    manager_exit(machine->exit_code);
}

/* From the tree */

/* In thousandths; 0 if it states none. */
static int64_t stated_speed(const struct machine *machine)
{
    double speed;

    if (!classad_eval_real(machine->slot, "Speed", NULL, &speed) || !(speed > 0))
        return 0;
    return (int64_t)CLAMP(speed * 1000 + 0.5, 1, INT32_MAX);
}

static void on_joined(void *context)
{
    struct machine *machine = context;
    g_autofree char *computer = files_read("/proc/sys/kernel/random/boot_id", 64);
    struct frame_buffer draft;
    int turns = -1;

    if (machine->early_signal) {
        pass_on_signal(machine, machine->early_signal);
        return;
    }
    errno = early.code;
    if (early.code || (turns = machine->hosting->enrol(machine, &early.error)) < 0) {
        machine_send(machine,
                     post_failure(machine->manager.member, OBSTACLE_PROGRAM, &early.error));
        return;
    }
    draft = post_draft(TO_GLOBAL, machine->manager.member, POST_READY);
    frame_put_string(&draft, computer);
    frame_put_int(&draft, turns);
    frame_put_int(&draft, stated_speed(machine));
    machine_send(machine, draft);
}

static void on_input(struct machine *machine, struct frame *in)
{
    struct rank *rank = machine->hosting->find(machine, frame_get_int(in));
    int64_t offset = frame_get_int(in);
    size_t size;
    const void *bytes = frame_get_bytes(in, &size);

    if (rank && !in->bad)
        inlet_feed(rank, offset, bytes, size);
}

static void on_end(struct machine *machine, struct frame *in)
{
    machine->is_ending = true;
    end_ranks(machine, (int)frame_get_range(in, 1, NSIG - 1));
    task_after(machine->kill, frame_get_range(in, 0, INT64_MAX / 2));
    machine->is_unhurried = frame_get_int(in);
}

static int on_post(struct post *post, void *context)
{
    struct machine *machine = context;
    struct frame *in = &post->fields;

    switch (post->kind) {
    case POST_START:
        machine->is_watched = frame_get_int(in);
        return machine->hosting->take_post(machine, post);
    case POST_CREDIT:
        outlets_credit(machine->outlets, frame_get_range(in, 0, FRAME_MAX_BODY));
        break;
    case POST_INPUT:
        on_input(machine, in);
        break;
    case POST_SIGNAL:
        machine->hosting->signal(machine, (int)frame_get_range(in, 0, NSIG - 1));
        break;
    case POST_END:
        on_end(machine, in);
        break;
    case POST_BYE:
        machine->is_dismissed = true;
        leave(machine, (int)frame_get_range(in, 0, UINT8_MAX));
        break;
    default:
        return machine->hosting->take_post(machine, post);
    }
    return in->bad ? -1 : 0;
}

/* Beginning */

/* It calls the global manager with this process's contact. */
static void start_site_manager(struct machine *machine)
{
    char *program = process_path_beside(SITE_MANAGER, NULL);
    g_auto(GStrv) words = g_strdupv(machine->manager.words);
    struct child_order order = { program, words, environ, "/", { 0, 1, 2, -1 } };
    int ends[2];

    if (!program || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        manager_exit(EX_OSERR);
    g_free(words[0]);
    words[0] = program;
    order.fds[UPLINK_FIRST_CHILD_FD] = ends[1];
    if ((machine->site_manager = child_start(&order)) < 0)
        manager_exit(EX_OSERR);
    close(ends[1]);
    uplink_adopt(&machine->uplink, ends[0]);
}

static struct classad *read_ad(const struct machine *machine, const char *name,
                               struct xp_error *err)
{
    g_autofree char *path = g_build_filename(machine->manager.scratch, name, NULL);
    g_autofree char *text = files_read(path, FRAME_MAX_BODY);

    return classad_parse(text, CLASSAD_OLD, err);
}

/* The blueprint would tell too, but libpmix can start while that is on its way. */
static const struct hosting *choose_hosting(const struct machine *machine)
{
    struct classad *job = read_ad(machine, SCRATCH_JOB_AD, NULL);
    bool is_managed = job && job_is_managed(job);

    classad_unref(job);
    return is_managed ? &managed_hosting : &native_hosting;
}

/* The launcher deletes both folders if this process cannot. */
static int prepare(struct machine *machine, struct xp_error *err)
{
    g_autofree char *name = g_path_get_basename(machine->manager.scratch);

    machine->session = g_build_filename(machine->manager.scratch, NAME_OWN_PREFIX "mpi", NULL);
    machine->shared_memory = g_strconcat(SCRATCH_IN_MEMORY, name, NULL);
    if (mkdir(machine->session, S_IRWXU) < 0)
        return xp_fail_errno(err, "cannot make the folder %s", machine->session);
    if (mkdir(machine->shared_memory, S_IRWXU) < 0) /* a slower place will do */
        machine->shared_memory = machine->session;
    errno = EINVAL;
    if (!(machine->slot = read_ad(machine, SCRATCH_MACHINE_AD, err)) ||
        process_adopt_orphans(err) < 0)
        return -1;
    return machine->hosting->prepare ? machine->hosting->prepare(machine, err) : 0;
}

int main(int argc, char **argv)
{
    static struct machine machine = {
        .uplink = { .manager = &machine.manager, on_joined, on_post, on_lost }, .exit_code = -1
    };
    struct loop *loop;

    manager_init(&machine.manager, argc, argv, on_signal, &machine);
    uplink_read_contact(&machine.uplink);
    loop = machine.manager.loop;
    machine.outlets = outlets_new(&machine);
    machine.kill = task_new(loop, kill_ranks, &machine);
    machine.tie = task_new(loop, rank_tether_all, &machine);
    machine.wake = task_new(loop, advance, &machine);
    if (machine.uplink.contact.level == LEVEL_SITE)
        start_site_manager(&machine);
    machine.hosting = choose_hosting(&machine);
    if (prepare(&machine, &early.error) < 0)
        early.code = errno;
    if (machine.uplink.contact.level == LEVEL_MACHINE)
        uplink_dial(&machine.uplink);
    loop_on_turn_end(loop, advance, &machine);
    loop_run(loop);
    return MANAGER_JOB_FAILED;
}
