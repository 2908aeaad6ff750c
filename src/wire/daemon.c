#include "wire/daemon.h"

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/log.h"
#include "config/pool_dir.h"

static void stop(struct daemon *daemon, enum stop_mode mode)
{
    xp_log("stopping");
    if (mode == STOP_DETACH || !daemon->hooks->stop)
        loop_quit(daemon->loop);
    else
        daemon->hooks->stop(mode, daemon->context);
}

static int on_stop(struct frame *in, void *context)
{
    enum stop_mode mode = frame_get_range(in, STOP_VACATE, STOP_DETACH);

    if (in->bad)
        return -1;
    stop(context, mode);
    return 0;
}

static int on_reload(struct frame *in, void *context)
{
    struct daemon *daemon = context;
    struct xp_error err;
    struct config *config = config_load(daemon->pool_dir, &err);

    daemon->reload_serial = frame_get_int(in);
    if (config && trust_load(&daemon->trust, daemon->pool_dir, config, &err) < 0)
        config_free(g_steal_pointer(&config));
    if (config) {
        config_free(daemon->config);
        daemon->config = config;
    } else {
        xp_log("keeping the old settings: %s", err.text);
    }
    if (config && daemon->hooks->reload)
        daemon->hooks->reload(daemon->context);
    else
        daemon_ready(daemon);
    return 0;
}

static void on_supervisor_gone(void *context)
{
    struct daemon *daemon = context;

    xp_log("the supervisor is gone");
    daemon->supervisor = NULL;
    stop(daemon, STOP_VACATE);
}

void daemon_allow_many_files(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

void daemon_init(struct daemon *daemon, enum role role, const struct daemon_hooks *hooks,
                 void *context)
{
    static const struct conn_route routes[] = {
        { CONTROL_STOP, on_stop },
        { CONTROL_RELOAD, on_reload },
        { 0 },
    };
    static const struct conn_handler handler = { routes, on_supervisor_gone };
    struct xp_error err;

    if (fcntl(CONTROL_FD, F_SETFD, FD_CLOEXEC) < 0) {
        xp_log("the %s is started by xpool start, not by hand", role_name(role));
        exit(EXIT_FAILURE);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and its file is named */
    daemon_allow_many_files();
    *daemon = (struct daemon){ .role = role, .hooks = hooks, .context = context };
    daemon->pool_dir = pool_dir_find();
    daemon->spool_dir = g_build_filename(daemon->pool_dir, SPOOL_FOLDER, NULL);
    daemon->config = config_load(daemon->pool_dir, &err);
    if (!daemon->config || trust_load(&daemon->trust, daemon->pool_dir, daemon->config, &err) < 0)
        daemon_fail(&err);
    daemon->loop = loop_new();
    daemon->supervisor = conn_new(daemon->loop, CONTROL_FD, ROLE_SUPERVISOR, &handler, daemon);
    xp_log("%s of %s started", role_name(role), PACKAGE_STRING);
}

void daemon_ready(struct daemon *daemon)
{
    if (daemon->supervisor)
        frame_put_int(conn_begin(daemon->supervisor, CONTROL_READY), daemon->reload_serial);
}

/* It bypasses the loop, whose pending output may tell of things that were never committed. */
static noreturn void give_up(const struct xp_error *err, bool with_host)
{
    struct channel supervisor = { .fd = CONTROL_FD };

    xp_log("%s", err->text);
    frame_begin(&supervisor.out, CONTROL_FAILED);
    frame_put_string(&supervisor.out, err->text);
    frame_put_int(&supervisor.out, with_host);
    channel_flush(&supervisor);
    _exit(EXIT_FAILURE);
}

void daemon_fail(const struct xp_error *err)
{
    give_up(err, false);
}

void daemon_stop_host(const struct xp_error *err)
{
    give_up(err, true);
}

int64_t daemon_stop_patience_ms(const struct config *config)
{
    return (config_int(config, "KILLING_TIMEOUT") + 10) * 1000;
}

/* Random, since the clock may have been set back. */
int64_t daemon_first_serial(void)
{
    return (int64_t)g_random_int_range(1, INT32_MAX / 2) << 32;
}
