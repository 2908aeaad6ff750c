#include "supervisor/child.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/log.h"
#include "base/process.h"
#include "config/pool_dir.h"
#include "wire/local_socket.h"

int open_daemon_log(const char *pool_dir, enum role role, struct xp_error *err)
{
    char *folder = g_build_filename(pool_dir, "log", NULL);
    char *path = g_strdup_printf("%s/%s.log", folder, role_name(role));
    int fd = -1;

    if (g_mkdir_with_parents(folder, 0700) < 0 ||
        (fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) < 0)
        xp_fail_errno(err, "cannot write %s", path);
    g_free(folder);
    g_free(path);
    return fd;
}

static void set_failure(struct child *child, const char *text)
{
    g_free(child->failure);
    child->failure = g_strdup_printf("the %s cannot run: %s", role_name(child->role), text);
}

/* While a daemon is down for a cause of its own, those who call it are told the cause. */
static void on_caller(evutil_socket_t listen_fd, short what XP_UNUSED, void *context)
{
    struct child *child = context;
    int fd;

    if (!child->is_wanted) {
        child->is_wanted = true;
        event_del(child->answer);
        child->observer->called(child, child->context);
    } else if ((fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0) {
        local_socket_refuse(fd, child->failure);
    } else if (descriptors_ran_out(errno)) { /* the socket stays readable */
        g_usleep(DESCRIPTORS_PAUSE_MS * 1000UL);
    }
}

static void explain_exit(struct child *child)
{
    char *text =
        g_strdup_printf("it exited with status %d; see %s/log/%s.log",
                        WEXITSTATUS(child->exit_status), child->pool_dir, role_name(child->role));

    set_failure(child, text);
    g_free(text);
}

static void end_if_gone(struct child *child)
{
    if (child_is_up(child))
        return;
    child->ready = false;
    if (WIFSIGNALED(child->exit_status))
        xp_log("the %s was killed by signal %d", role_name(child->role),
               WTERMSIG(child->exit_status));
    else if (child->exit_status != 0 && !child->failure)
        explain_exit(child);
    if (child->failure)
        xp_log("%s", child->failure);
    if (child->failure)
        event_add(child->answer, NULL);
    child->observer->ended(child, child->exit_status == 0 && !child->failure, child->context);
}

static int on_ready(struct frame *in, void *context)
{
    struct child *child = context;

    if (frame_get_int(in) == child->reload_serial && child->stop_ordered < 0) {
        child->ready = true;
        child->observer->ready(child, child->context);
    }
    return 0;
}

static int on_failed(struct frame *in, void *context)
{
    set_failure(context, frame_get_string(in));
    ((struct child *)context)->stops_host = frame_get_int(in);
    return 0;
}

static int on_agent(struct frame *in, void *context)
{
    struct child *child = context;
    uid_t uid = frame_get_range(in, 0, UINT32_MAX);
    bool for_sandboxes = frame_get_int(in);
    pid_t pid = (pid_t)frame_get_range(in, 0, INT32_MAX);

    if (in->bad)
        return -1;
    child->observer->agent(uid, for_sandboxes, pid, child->context);
    return 0;
}

static void on_control_closed(void *context)
{
    struct child *child = context;

    child->control = NULL;
    end_if_gone(child);
}

static void give_up_root(void *context)
{
    const struct child *child = context;

    if (child->trust->is_system && child->role != ROLE_LAUNCHER &&
        process_become(child->trust->daemon_uid) < 0) {
        xp_log("cannot become the user " SYSTEM_POOL_USER ": %s", g_strerror(errno));
        _exit(EXIT_FAILURE);
    }
}

static int spawn(struct child *child, int control_fd, int log_fd, struct xp_error *err)
{
    g_autofree char *daemon_uid = g_strdup_printf("%u", child->trust->daemon_uid);
    bool stays_root = child->trust->is_system && child->role == ROLE_LAUNCHER;
    const char *arguments[] = { child->program, stays_root ? daemon_uid : NULL, NULL };
    const int from[] = { control_fd, child->lock_fd, child->listen_fd };
    const int to[] = { CONTROL_FD, LOCK_FD, LISTEN_FD };
    GError *error = NULL;

    if (g_spawn_async_with_pipes_and_fds(NULL, arguments, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                         give_up_root, child, -1, log_fd, log_fd, from, to,
                                         G_N_ELEMENTS(from), &child->pid, NULL, NULL, NULL, &error))
        return 0;
    xp_fail(err, "%s", error->message);
    g_error_free(error);
    return -1;
}

static int start(struct child *child, struct xp_error *err)
{
    static const struct conn_route routes[] = {
        { CONTROL_READY, on_ready },
        { CONTROL_FAILED, on_failed },
        { CONTROL_AGENT, on_agent },
        { 0 },
    };
    static const struct conn_handler handler = { routes, on_control_closed };
    int pair[2];
    int log_fd;
    int rc;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return xp_fail_errno(err, "cannot make a socket");
    log_fd = open_daemon_log(child->pool_dir, child->role, err);
    rc = log_fd < 0 ? -1 : spawn(child, pair[1], log_fd, err);
    if (log_fd >= 0)
        close(log_fd);
    close(pair[1]);
    if (rc < 0)
        close(pair[0]);
    else
        child->control = conn_new(child->loop, pair[0], child->role, &handler, child);
    return rc;
}

void child_start(struct child *child)
{
    struct xp_error err;

    event_del(child->answer);
    g_free(child->failure);
    child->failure = NULL;
    child->starts++;
    child->started = xp_wall_ms() / 1000;
    child->reload_serial = 0;
    child->stop_ordered = -1;
    child->exit_status = 0;
    if (start(child, &err) < 0) {
        set_failure(child, err.text);
        end_if_gone(child);
    }
}

int child_init(struct child *child, struct xp_error *err)
{
    char *name = g_strconcat("xpool-", role_name(child->role), NULL);

    child->program = process_path_beside(name, err);
    g_free(name);
    if (!child->program)
        return -1;
    child->listen_fd = local_socket_listen(child->pool_dir, child->role, err);
    if (child->listen_fd < 0)
        return -1;
    child->answer =
        event_new(loop_base(child->loop), child->listen_fd, EV_READ | EV_PERSIST, on_caller, child);
    if (!child->is_wanted)
        event_add(child->answer, NULL);
    return 0;
}

bool child_is_up(const struct child *child)
{
    return child->pid || child->control;
}

void child_reload(struct child *child)
{
    child->ready = false;
    if (child->control)
        frame_put_int(conn_begin(child->control, CONTROL_RELOAD), ++child->reload_serial);
}

void child_stop(struct child *child, enum stop_mode mode)
{
    child->ready = false;
    if (child->stop_ordered < 0)
        child->stop_ordered = (int)mode;
    if (child->control)
        frame_put_int(conn_begin(child->control, CONTROL_STOP), mode);
}

void child_reaped(struct child *child, int status)
{
    child->pid = 0;
    child->exit_status = status;
    end_if_gone(child);
}
