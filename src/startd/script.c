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

#include "base/log.h"
#include "base/process.h"

enum { LONGEST_LINE = 64 * 1024, READS_AT_THE_END = 256, NOBODY = 65534 };

/* Its stdout or its stderr. */
struct stream {
    struct script *script;
    struct event *readable;
    struct evbuffer *unread;
};

struct script {
    pid_t pid;
    char *program;
    struct stream output;
    struct stream errors;
    struct event *child_ended;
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
    event_del(script->output.readable);
    event_del(script->errors.readable);
    script->is_killed = true;
}

/* NULL if there is no whole one. A NUL would hide the rest of it. */
static char *next_line(struct evbuffer *unread)
{
    size_t length = 0;
    char *line = evbuffer_readln(unread, &length, EVBUFFER_EOL_CRLF);

    for (size_t i = 0; line && i < length; i++)
        line[i] = line[i] ? line[i] : ' ';
    return line;
}

static void hand_over_lines(struct stream *stream)
{
    struct script *script = stream->script;
    char *line;

    while (!script->is_killed && (line = next_line(stream->unread))) {
        if (stream == &script->errors)
            xp_log("%s: %s", script->program, line);
        else if (!script->handler->line(line, script->context))
            kill_script(script);
        free(line);
    }
    if (evbuffer_get_length(stream->unread) <= LONGEST_LINE)
        return;
    if (stream == &script->errors)
        evbuffer_drain(stream->unread, evbuffer_get_length(stream->unread));
    else
        kill_script(script);
}

static int read_some(struct stream *stream)
{
    int size = evbuffer_read(stream->unread, event_get_fd(stream->readable), -1);

    hand_over_lines(stream);
    return size;
}

static void on_readable(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    if (read_some(context) == 0)
        event_del(((struct stream *)context)->readable);
}

static void read_rest(struct stream *stream)
{
    for (int left = READS_AT_THE_END;
         left > 0 && !stream->script->is_killed && read_some(stream) > 0;)
        left--;
    if (evbuffer_get_length(stream->unread) > 0 && evbuffer_add(stream->unread, "\n", 1) == 0)
        hand_over_lines(stream);
}

static void stream_open(struct stream *stream, struct script *script, struct loop *loop, int fd)
{
    *stream = (struct stream){
        .script = script,
        .readable = event_new(loop_base(loop), fd, EV_READ | EV_PERSIST, on_readable, stream),
        .unread = evbuffer_new(),
    };
    evutil_make_socket_nonblocking(fd);
    event_add(stream->readable, NULL);
}

static void stream_close(struct stream *stream)
{
    int fd = event_get_fd(stream->readable);

    event_free(stream->readable);
    close(fd);
    evbuffer_free(stream->unread);
}

static void script_free(struct script *script)
{
    stream_close(&script->output);
    stream_close(&script->errors);
    event_free(script->child_ended);
    g_free(script->program);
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
    read_rest(&script->errors);
    read_rest(&script->output);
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
    int output;
    int errors;

    if (!g_spawn_async_with_pipes(command->directory, command->arguments, command->environment,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, set_up_child,
                                  &ids, &pid, NULL, &output, &errors, &error)) {
        xp_fail(err, "%s%s", error->message, ids.uid ? ", as the user nobody" : "");
        return NULL;
    }
    script = g_new(struct script, 1);
    *script = (struct script){
        .pid = pid,
        .program = g_strdup(command->arguments[0]),
        .child_ended = evsignal_new(loop_base(loop), SIGCHLD, on_child_ended, script),
        .handler = handler,
        .context = context,
    };
    stream_open(&script->output, script, loop, output);
    stream_open(&script->errors, script, loop, errors);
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
