#include "startd/script.h"

#include <event2/buffer.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"

enum { LONGEST_LINE = 64 * 1024, READS_AT_THE_END = 256, NOBODY = 65534 };

struct script {
    pid_t pid;
    struct event *output;
    struct event *child_ended;
    struct evbuffer *unread;
    const struct script_handler *handler; /* NULL once it is abandoned */
    void *context;
    bool is_killed;
};

/* A uid of 0 stands for no change. */
struct ids {
    uid_t uid;
    gid_t gid;
};

static void set_up_child(void *context)
{
    const struct ids *ids = context;

    process_reset_signals();
    setpgid(0, 0);
    if (ids->uid && (setgroups(0, NULL) < 0 || setgid(ids->gid) < 0 || setuid(ids->uid) < 0))
        _exit(126);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static struct ids ids_for(const struct script_command *command)
{
    const struct passwd *account;

    if (!command->shuns_root || geteuid() != 0)
        return (struct ids){ 0 };
    account = getpwnam("nobody");
    return account && account->pw_uid != 0 ? (struct ids){ account->pw_uid, account->pw_gid }
                                           : (struct ids){ NOBODY, NOBODY };
}

static void kill_script(struct script *script)
{
    kill(-script->pid, SIGKILL);
    event_del(script->output);
    script->is_killed = true;
}

static void hand_over_lines(struct script *script)
{
    char *line;

    while (!script->is_killed &&
           (line = evbuffer_readln(script->unread, NULL, EVBUFFER_EOL_CRLF))) {
        if (!script->handler->line(line, script->context))
            kill_script(script);
        free(line);
    }
    if (evbuffer_get_length(script->unread) > LONGEST_LINE)
        kill_script(script);
}

static int read_some(struct script *script)
{
    int size = evbuffer_read(script->unread, event_get_fd(script->output), -1);

    hand_over_lines(script);
    return size;
}

static void on_output(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    if (read_some(context) == 0)
        event_del(((struct script *)context)->output);
}

static void script_free(struct script *script)
{
    int fd = event_get_fd(script->output);

    event_free(script->output);
    close(fd);
    event_free(script->child_ended);
    evbuffer_free(script->unread);
    g_free(script);
}

/* Its group is killed before it is reaped, while the number can be nobody else's. */
static void on_child_ended(evutil_socket_t number G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                           void *context)
{
    struct script *script = context;
    siginfo_t exited = { 0 };
    int status = 0;

    waitid(P_PID, script->pid, &exited, WEXITED | WNOHANG | WNOWAIT);
    if (!exited.si_pid)
        return;
    kill(-script->pid, SIGKILL);
    for (int left = READS_AT_THE_END; left > 0 && !script->is_killed && read_some(script) > 0;)
        left--;
    if (evbuffer_get_length(script->unread) > 0 && evbuffer_add(script->unread, "\n", 1) == 0)
        hand_over_lines(script);
    waitpid(script->pid, &status, 0);
    if (script->handler)
        script->handler->ended(status, script->context);
    script_free(script);
}

struct script *script_start(struct loop *loop, const struct script_command *command,
                            const struct script_handler *handler, void *context,
                            struct xp_error *err)
{
    struct ids ids = ids_for(command);
    g_autoptr(GError) error = NULL;
    struct script *script;
    pid_t pid;
    int fd;

    if (!g_spawn_async_with_pipes(command->directory, command->arguments, command->environment,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, set_up_child,
                                  &ids, &pid, NULL, &fd, NULL, &error)) {
        xp_fail(err, "%s%s", error->message, ids.uid ? ", as the user nobody" : "");
        return NULL;
    }
    script = g_new(struct script, 1);
    *script = (struct script){
        .pid = pid,
        .output = event_new(loop_base(loop), fd, EV_READ | EV_PERSIST, on_output, script),
        .child_ended = evsignal_new(loop_base(loop), SIGCHLD, on_child_ended, script),
        .unread = evbuffer_new(),
        .handler = handler,
        .context = context,
    };
    evutil_make_socket_nonblocking(fd);
    event_add(script->output, NULL);
    event_add(script->child_ended, NULL);
    event_active(script->child_ended, EV_SIGNAL, 1); /* it may have ended already */
    return script;
}

void script_abandon(struct script *script)
{
    if (!script)
        return;
    kill_script(script);
    script->handler = NULL;
}
