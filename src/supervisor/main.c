/* The supervisor: starts a host's daemons, and starts again any that dies.
 *
 * Its standard input is a socket to whoever started it, on which it sends one frame: MSG_DONE
 * with 1 once jobs can run, with 0 if another supervisor has the lock, or MSG_ERROR. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/log.h"
#include "base/process.h"
#include "config/pool_dir.h"
#include "supervisor/requests.h"
#include "wire/local_socket.h"

struct program {
    struct supervisor supervisor;
    struct requests requests;
    struct channel starter;
    struct event *signals[4];
    struct event *lock_watch;
};

static void tell_starter(struct program *program, bool started, const char *error)
{
    struct channel *starter = &program->starter;

    if (starter->fd < 0)
        return;
    frame_begin(&starter->out, error ? MSG_ERROR : MSG_DONE);
    if (error)
        frame_put_string(&starter->out, error);
    else
        frame_put_int(&starter->out, started);
    channel_flush(starter);
    channel_close(starter);
}

static void end_turn(void *context)
{
    struct program *program = context;

    if (program->supervisor.phase == PHASE_RUNNING)
        tell_starter(program, true, NULL);
    requests_answer(&program->requests);
}

static void on_signal(evutil_socket_t number, short what XP_UNUSED, void *context)
{
    struct program *program = context;
    struct xp_error err;

    if (number == SIGCHLD)
        supervisor_reap(&program->supervisor);
    else if (number != SIGHUP)
        supervisor_stop(&program->supervisor, false);
    else if (supervisor_reload(&program->supervisor, &err) < 0)
        xp_log("keeping the old settings: %s", err.text);
    end_turn(program);
}

/* Nobody could reach a pool whose directory was deleted, not even to stop it. */
static void on_lock_changed(evutil_socket_t fd, short what XP_UNUSED, void *context)
{
    struct supervisor *supervisor = context;
    char events[4096];
    struct stat lock;

    if (read(fd, events, sizeof events) > 0 && fstat(supervisor->lock_fd, &lock) == 0 &&
        lock.st_nlink == 0)
        supervisor_stop(supervisor, false);
}

static void watch(struct program *program, const char *lock_path)
{
    static const int numbers[] = { SIGCHLD, SIGTERM, SIGINT, SIGHUP };
    struct event_base *base = loop_base(program->supervisor.loop);
    int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        program->signals[i] = evsignal_new(base, numbers[i], on_signal, program);
        evsignal_add(program->signals[i], NULL);
    }
    if (fd >= 0 && inotify_add_watch(fd, lock_path, IN_ATTRIB) >= 0) {
        program->lock_watch =
            event_new(base, fd, EV_READ | EV_PERSIST, on_lock_changed, &program->supervisor);
        event_add(program->lock_watch, NULL);
    }
}

static int detach(struct program *program, struct xp_error *err)
{
    int log_fd = open_daemon_log(program->supervisor.pool_dir, ROLE_SUPERVISOR, err);

    if (log_fd < 0)
        return -1;
    dup2(log_fd, STDOUT_FILENO);
    dup2(log_fd, STDERR_FILENO);
    close(log_fd);
    setsid();
    process_reset_signals();
    signal(SIGPIPE, SIG_IGN);
    g_setenv("XPOOL_DIR", program->supervisor.pool_dir, TRUE);
    return chdir("/") < 0 ? xp_fail_errno(err, "cannot enter /") : 0;
}

/* Users' agents inherit the environment, and root's may hold secrets. */
static void clear_environment(void)
{
    static const char *const kept[] = {
        "TZ", "LANG", "LC_ALL", "CUDA_VISIBLE_DEVICES", "SSL_CERT_FILE", "SSL_CERT_DIR", NULL,
    };
    static const char *const for_libcurl[] = {
        "http_proxy", "https_proxy", "HTTPS_PROXY", "ftp_proxy", "FTP_PROXY",
        "all_proxy",  "ALL_PROXY",   "no_proxy",    "NO_PROXY",  NULL,
    };
    g_auto(GStrv) names = g_listenv();

    for (char **name = names; *name; name++) {
        if (!g_strv_contains(kept, *name) && !g_strv_contains(for_libcurl, *name))
            g_unsetenv(*name);
    }
    g_setenv("PATH", "/usr/local/bin:/usr/bin:/bin", TRUE);
}

static int enter_system_pool(const char *pool_dir, struct xp_error *err)
{
    if (geteuid() != 0)
        return xp_fail(err, "only root can start the system pool in %s", pool_dir);
    umask(022);
    clear_environment();
    return pool_dir_check_roots(pool_dir, err);
}

/* 1 if it is now running, 0 if another supervisor's processes hold the lock, or -1. */
static int start(struct program *program, const char *lock_path, struct xp_error *err)
{
    struct supervisor *supervisor = &program->supervisor;

    if (pool_dir_is_system(supervisor->pool_dir) &&
        enter_system_pool(supervisor->pool_dir, err) < 0)
        return -1;
    supervisor->lock_fd = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (supervisor->lock_fd < 0)
        return xp_fail_errno(err, "cannot open %s", lock_path);
    if (flock(supervisor->lock_fd, LOCK_EX | LOCK_NB) < 0)
        return errno == EWOULDBLOCK ? 0 : xp_fail_errno(err, "cannot lock %s", lock_path);
    if (detach(program, err) < 0)
        return -1;
    supervisor->loop = loop_new();
    watch(program, lock_path);
    if (supervisor_start(supervisor, err) < 0 ||
        requests_listen(&program->requests, supervisor, err) < 0)
        return -1;
    loop_on_turn_end(supervisor->loop, end_turn, program);
    return 1;
}

int main(void)
{
    static struct program program;
    struct xp_error err;
    char *lock_path;
    int rc;

    program.starter.fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (!freopen("/dev/null", "r", stdin))
        return EXIT_FAILURE;
    program.supervisor.pool_dir = pool_dir_find();
    lock_path = g_build_filename(program.supervisor.pool_dir, POOL_LOCK_FILE, NULL);
    rc = start(&program, lock_path, &err);
    g_free(lock_path);
    if (rc <= 0) {
        tell_starter(&program, false, rc < 0 ? err.text : NULL);
        return EXIT_FAILURE;
    }
    xp_log("supervisor of %s started", PACKAGE_STRING);
    loop_run(program.supervisor.loop);
    xp_log("the pool is down");
    supervisor_is_ready(&program.supervisor, &err);
    tell_starter(&program, false, err.text);
    return program.supervisor.start_failure ? EXIT_FAILURE : EXIT_SUCCESS;
}
