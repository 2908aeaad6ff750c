/* The launcher: the parent of every job and agent on a host, so that they outlive the daemons.
 *
 * It is kept small, since it forks for each job. It adopts the orphans of both, and kills
 * them when their job or agent has ended. When told to stop, it serves on until the startd and the
 * schedd have hung up, because they need it to record how the jobs ended. */
#include <errno.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/clock.h"
#include "base/control.h"
#include "base/descriptors.h"
#include "base/log.h"
#include "base/process.h"
#include "base/waker.h"
#include "launcher/agents.h"
#include "launcher/runs.h"
#include "launcher/scratch.h"

/* A stray that is stuck in the kernel cannot die, and must not keep back outcomes for ever. It
 * is waited for only once. */
enum { STRAY_PATIENCE_MS = 1000 };

struct launcher {
    struct powers powers;
    struct event_base *base;
    struct evconnlistener *listener;
    struct event *child_ended;
    struct event *stray_patience;
    int children_fd;
    struct pids children;
    struct pids outwaited;
    struct cgroups *cgroups;
    struct spares *spares;
    struct runs *runs;
    struct agents agents;
    struct peer *startd;
    /* If it dies, either of them must kill what its jobs leave, even one that is stopped. */
    struct knell for_supervisor;
    struct knell for_startd;
    int client_count;
    bool stopping;
    char busy_path[PATH_MAX]; /* of a file that only a launcher that died leaves */
};

static bool is_winding_down(const struct launcher *launcher)
{
    return launcher->stopping && launcher->client_count == 0;
}

static bool is_head(const struct launcher *launcher, pid_t pid)
{
    return pid > 0 && (runs_own(launcher->runs, pid) ||
                       (agents_own(&launcher->agents, pid) && !is_winding_down(launcher)));
}

/* A process can give itself any mark, but must not outlive its job by naming another user's. */
static bool is_of_family(const struct launcher *launcher, pid_t pid)
{
    pid_t head = process_family(pid);
    uid_t uid;

    if (!is_head(launcher, head))
        return false;
    return !launcher->powers.is_system || (uid = process_user(pid)) == 0 ||
           uid == process_user(head);
}

static pid_t *find_outwaited(const struct launcher *launcher, pid_t pid)
{
    for (size_t i = 0; i < launcher->outwaited.count; i++) {
        if (launcher->outwaited.at[i] == pid)
            return &launcher->outwaited.at[i];
    }
    return NULL;
}

static bool is_known(pid_t pid, void *context)
{
    return is_head(context, pid) || find_outwaited(context, pid) || is_head(context, getsid(pid)) ||
           is_of_family(context, pid);
}

static void settle(struct launcher *launcher)
{
    evtimer_del(launcher->stray_patience);
    runs_settle(launcher->runs);
    if (is_winding_down(launcher) && !runs_any_alive(launcher->runs))
        event_base_loopbreak(launcher->base);
}

static int kill_strays(struct launcher *launcher)
{
    launcher->children.count = 0;
    pids_add_from(&launcher->children, launcher->children_fd);
    runs_add_children(launcher->runs, &launcher->children);
    return process_kill_strays(&launcher->children, is_known, launcher);
}

static void on_patience_over(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct launcher *launcher = context;

    kill_strays(launcher);
    for (size_t i = 0; i < launcher->children.count; i++) {
        if (!is_known(launcher->children.at[i], launcher))
            pids_add(&launcher->outwaited, launcher->children.at[i]);
    }
    settle(launcher);
}

static void sweep(struct launcher *launcher)
{
    struct timeval patience = xp_timeval(STRAY_PATIENCE_MS);

    if (is_winding_down(launcher))
        runs_end_all(launcher->runs);
    if (kill_strays(launcher) == 0)
        settle(launcher);
    else if (!evtimer_pending(launcher->stray_patience, NULL))
        evtimer_add(launcher->stray_patience, &patience);
}

static void on_child_ended(evutil_socket_t number XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct launcher *launcher = context;
    struct rusage usage;
    int status;
    pid_t pid;

    while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        pid_t *outwaited = find_outwaited(launcher, pid);

        if (outwaited)
            *outwaited = launcher->outwaited.at[--launcher->outwaited.count];
        runs_reaped(launcher->runs, pid, status, &usage);
        agents_reaped(&launcher->agents, pid);
    }
    sweep(launcher);
}

/* Requests */

static void on_client_closed(struct peer *peer, void *context)
{
    struct launcher *launcher = context;

    if (peer == launcher->startd) {
        launcher->startd = NULL;
        runs_report_to(launcher->runs, NULL);
    }
    peer_free(peer);
    launcher->client_count--;
    sweep(launcher);
}

/* The list is final only if nothing that the dead startd asked for can still start. */
static int attach(struct launcher *launcher, struct peer *startd)
{
    if (launcher->startd == startd)
        return -1;
    if (launcher->startd)
        on_client_closed(launcher->startd, launcher);
    launcher->startd = startd;
    waker_ring_at_death(&launcher->for_startd, peer_pid(startd));
    runs_report_to(launcher->runs, startd);
    return 0;
}

static int spawn(struct runs *runs, struct frame *in)
{
    struct launch_request request;
    int rc;

    launch_request_get(in, &request);
    rc = in->bad ? -1 : (in->type == LAUNCH_SPAWN ? runs_spawn : runs_prepare)(runs, &request);
    free(request.arguments);
    free(request.environment);
    return rc;
}

static int renew(struct runs *runs, struct frame *in)
{
    const char *holder = frame_get_string(in);
    int64_t renewed_ms = frame_get_range(in, 0, xp_boot_ms());

    if (in->bad)
        return -1;
    runs_renew(runs, holder, renewed_ms);
    return 0;
}

static int end(struct runs *runs, struct frame *in)
{
    int64_t token = frame_get_int(in);
    int signal = (int)frame_get_range(in, 0, NSIG - 1);
    int64_t grace_ms = frame_get_range(in, -1, INT64_MAX / 4);
    enum obstacle cause = frame_get_range(in, 0, INT32_MAX);

    if (in->bad)
        return -1;
    runs_end(runs, token, signal, grace_ms, cause);
    return 0;
}

static int suspend(struct runs *runs, struct frame *in)
{
    int64_t token = frame_get_int(in);
    bool is_suspended = frame_get_int(in);

    if (in->bad)
        return -1;
    runs_suspend(runs, token, is_suspended);
    return 0;
}

static int measure(struct runs *runs, struct frame *in)
{
    int64_t token = frame_get_int(in);
    int64_t limit_kib = frame_get_int(in);
    bool with_disk = frame_get_int(in);

    if (in->bad)
        return -1;
    runs_measure(runs, token, limit_kib, with_disk);
    return 0;
}

static int forget(struct runs *runs, struct frame *in)
{
    int64_t token = frame_get_int(in);

    if (in->bad)
        return -1;
    runs_forget(runs, token);
    return 0;
}

static int identify(struct launcher *launcher, struct frame *in)
{
    pid_t pid = (pid_t)frame_get_range(in, 0, INT32_MAX);
    uid_t uid = frame_get_range(in, 0, UINT32_MAX);
    int64_t token;

    if (in->bad)
        return -1;
    token = runs_identify(launcher->runs, pid, uid);
    frame_put_int(peer_begin(launcher->startd, LAUNCH_IDENTIFIED), token);
    return 0;
}

static int start_agent(struct launcher *launcher, struct frame *in, bool for_startd)
{
    uid_t uid = frame_get_range(in, 0, UINT32_MAX - 1);

    if (in->bad)
        return -1;
    agents_start(&launcher->agents, uid, for_startd);
    sweep(launcher);
    return 0;
}

static int on_request(struct peer *peer, struct frame *in, void *context)
{
    struct launcher *launcher = context;

    if (in->type == LAUNCH_ATTACH)
        return attach(launcher, peer);
    if (in->type == LAUNCH_AGENT)
        return start_agent(launcher, in, peer == launcher->startd);
    if (peer != launcher->startd)
        return -1;
    switch (in->type) {
    case LAUNCH_SPAWN:
    case LAUNCH_PREPARE:
        return spawn(launcher->runs, in);
    case LAUNCH_RENEW:
        return renew(launcher->runs, in);
    case LAUNCH_END:
        return end(launcher->runs, in);
    case LAUNCH_SUSPEND:
        return suspend(launcher->runs, in);
    case LAUNCH_MEASURE:
        return measure(launcher->runs, in);
    case LAUNCH_FORGET:
        return forget(launcher->runs, in);
    case LAUNCH_IDENTIFY:
        return identify(launcher, in);
    default:
        return -1;
    }
}

static void on_accept(struct evconnlistener *listener XP_UNUSED, evutil_socket_t fd,
                      struct sockaddr *address XP_UNUSED, int length XP_UNUSED, void *context)
{
    static const struct peer_handler handler = { on_request, on_client_closed };
    struct launcher *launcher = context;
    struct ucred who;
    socklen_t size = sizeof who;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &who, &size) < 0 ||
        who.uid != launcher->powers.daemon_uid) {
        xp_log("refused a connection from another user");
        close(fd);
        return;
    }
    launcher->client_count++;
    peer_new(launcher->base, fd, &handler, launcher);
}

static void accept_again(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *listener)
{
    evconnlistener_enable(listener);
}

/* Out of descriptors, the socket stays readable, and trying again at once would spin. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
    struct timeval pause = xp_timeval(DESCRIPTORS_PAUSE_MS);

    descriptors_ran_out(errno);
    evconnlistener_disable(listener);
    event_base_once(((struct launcher *)context)->base, -1, EV_TIMEOUT, accept_again, listener,
                    &pause);
}

/* The supervisor */

static int on_order(struct peer *peer XP_UNUSED, struct frame *in, void *context)
{
    struct launcher *launcher = context;

    if (in->type != CONTROL_STOP)
        return -1;
    launcher->stopping = true;
    sweep(launcher);
    return 0;
}

static void on_supervisor_gone(struct peer *peer, void *context)
{
    struct launcher *launcher = context;

    peer_free(peer);
    launcher->agents.supervisor = NULL;
    launcher->stopping = true;
    sweep(launcher);
}

/* A workflow's script may have outlived it too, though that leaves no scratch folder. */
static void clear_up_after_last(struct launcher *launcher, const char *pool_dir)
{
    int fd;

    snprintf(launcher->busy_path, sizeof launcher->busy_path, "%s/launcher.busy", pool_dir);
    if ((fd = open(launcher->busy_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0)
        process_kill_pools(pool_dir);
    else
        close(fd);
    scratch_delete_all(pool_dir);
}

/* In a system pool, the one argument is the daemons' uid. */
static int set_up(struct launcher *launcher, const char *argument, struct xp_error *err)
{
    static const struct peer_handler handler = { on_order, on_supervisor_gone };
    const char *pool_dir = getenv("XPOOL_DIR");

    for (int fd = CONTROL_FD; fd <= LISTEN_FD; fd++) {
        if (!pool_dir || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
            return xp_fail(err, "the launcher is started by xpool start, not by hand");
    }
    launcher->powers = (struct powers){ pool_dir, argument != NULL,
                                        argument ? strtoul(argument, NULL, 10) : geteuid() };
    launcher->agents.powers = &launcher->powers;
    launcher->cgroups = cgroups_new("", pool_dir);
    clear_up_after_last(launcher, pool_dir);
    process_mark_pool(pool_dir);
    waker_ring_at_death(&launcher->for_supervisor, getppid());
    if (!(launcher->base = event_base_new()))
        return xp_fail_errno(err, "cannot make an event loop");
    launcher->spares = spares_new(launcher->base, &launcher->powers);
    if (process_adopt_orphans(err) < 0 ||
        !(launcher->runs = runs_new(launcher->base, &launcher->powers, launcher->cgroups,
                                    launcher->spares, err)) ||
        !(launcher->agents.program = process_path_beside("xpool-agent", err)))
        return -1;
    if ((launcher->children_fd = open(PROCESS_CHILDREN_PATH, O_RDONLY | O_CLOEXEC)) < 0)
        return xp_fail_errno(err, "cannot read %s", PROCESS_CHILDREN_PATH);
    launcher->listener = evconnlistener_new(launcher->base, on_accept, launcher,
                                            LEV_OPT_CLOSE_ON_EXEC, 0, LISTEN_FD);
    evconnlistener_set_error_cb(launcher->listener, on_accept_error);
    launcher->stray_patience = evtimer_new(launcher->base, on_patience_over, launcher);
    launcher->child_ended = evsignal_new(launcher->base, SIGCHLD, on_child_ended, launcher);
    evsignal_add(launcher->child_ended, NULL);
    launcher->agents.supervisor = peer_new(launcher->base, CONTROL_FD, &handler, launcher);
    frame_put_int(peer_begin(launcher->agents.supervisor, CONTROL_READY), 0);
    return 0;
}

static void report_failure(const struct xp_error *err)
{
    struct channel supervisor = { .fd = CONTROL_FD };

    xp_log("%s", err->text);
    frame_begin(&supervisor.out, CONTROL_FAILED);
    frame_put_string(&supervisor.out, err->text);
    channel_flush(&supervisor);
    channel_close(&supervisor);
}

int main(int argc, char **argv)
{
    static struct launcher launcher;
    struct xp_error err;

    if (set_up(&launcher, argc > 1 ? argv[1] : NULL, &err) < 0) {
        report_failure(&err);
        return EXIT_FAILURE;
    }
    if (event_base_dispatch(launcher.base) < 0)
        return EXIT_FAILURE;
    runs_end_vigil(launcher.runs);
    spares_clear(launcher.spares);
    cgroups_free(launcher.cgroups);
    unlink(launcher.busy_path);
    return EXIT_SUCCESS;
}
