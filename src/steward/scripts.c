#include "steward/scripts.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/process.h"
#include "base/text.h"
#include "steward/script_words.h"
#include "wire/messages.h"

enum { KEPT_BYTES = 1000, CANNOT_RUN = 127 /* as a shell says it */ };
enum { PLANNER = -1 }; /* in place of a node */

struct script {
    struct script *next;
    int node;
    enum script_kind kind;
    GPid pid;
    int exit_fd;
    int stderr_fd; /* -1 at its end, or if that goes to a file */
    GString *complaint;
};

/* The handler only follows the links, so each change of them is one store. */
static struct script *volatile running;

void scripts_end_with_process(void)
{
    for (const struct script *script = running; script; script = script->next)
        kill(-script->pid, SIGKILL);
    _exit(0);
}

static void on_sigterm(int number XP_UNUSED)
{
    scripts_end_with_process();
}

void scripts_end_on_sigterm(void)
{
    signal(SIGTERM, on_sigterm);
}

static void report_planner(struct steward *steward, int result, const char *complaint)
{
    g_autofree char *cause = *complaint ? g_strstrip(g_strdup(complaint))
                                        : g_strdup_printf("its planner gave %d", result);

    frame_put_string(steward_begin(steward, MSG_PLANNED), result == 0 ? "" : cause);
}

static void report(struct steward *steward, const struct script *script, int result,
                   const char *complaint)
{
    struct frame_buffer *out;

    if (script->node == PLANNER) {
        report_planner(steward, result, complaint);
        return;
    }
    out = steward_begin(steward, MSG_SCRIPT_ENDED);
    frame_put_int(out, script->node);
    frame_put_int(out, script->kind);
    frame_put_int(out, result);
    frame_put_string(out, complaint);
}

/* Starting */

static void set_up_child(void *context XP_UNUSED)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    process_reset_signals();
}

/* -1 if it has none, or that cannot be written. */
static int open_debug_file(struct steward *steward, const struct assignment *assignment)
{
    const struct node *node = assignment->node;
    const char *name = node->recipe->scripts[assignment->errand.kind].debug_file;
    g_autofree char *path = path_from(assignment->directory, name);
    g_autofree char *shown = xp_shown_line(node->name);
    int fd = *name ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666) : -1;

    if (fd >= 0)
        dprintf(fd, "*** Node=%s Type=%s Retry=%d\n", shown, script_name(assignment->errand.kind),
                node->progress.try);
    else if (*name)
        steward_remark(steward, "Warning: cannot write %s: %s", path, strerror(errno));
    return fd;
}

static bool spawn(struct script *script, struct steward *steward,
                  const struct assignment *assignment, GError **error)
{
    g_auto(GStrv) words = script_words(steward, assignment);
    g_autofree char *id = g_strdup_printf("%d.0", steward->id);
    g_auto(GStrv) environment = g_environ_setenv(
        g_strdupv(steward->charter.list[CHARTER_ENVIRONMENT]), "CONDOR_ID", id, TRUE);
    int file = open_debug_file(steward, assignment);
    int streams = file < 0 ? 0 : assignment->node->recipe->scripts[script->kind].debug_streams;
    bool has_begun = g_spawn_async_with_pipes_and_fds(
        assignment->directory, (const char *const *)words, (const char *const *)environment,
        G_SPAWN_DO_NOT_REAP_CHILD | (streams & 1 ? 0 : G_SPAWN_STDOUT_TO_DEV_NULL), set_up_child,
        NULL, -1, streams & 1 ? file : -1, streams & 2 ? file : -1, NULL, NULL, 0, &script->pid,
        NULL, NULL, streams & 2 ? NULL : &script->stderr_fd, error);

    if (file >= 0)
        close(file);
    return has_begun;
}

static char *explain(const struct assignment *assignment, const GError *error)
{
    const char *name = assignment->node->recipe->scripts[assignment->errand.kind].program;
    g_autofree char *path = path_from(assignment->directory, name);
    const char *cause = error->message;

    if (g_error_matches(error, G_SPAWN_ERROR, G_SPAWN_ERROR_ACCES))
        cause = "it is not executable; try chmod +x";
    else if (g_error_matches(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        cause = access(path, F_OK) < 0
                    ? "there is no such file, and PATH is not searched"
                    : "its #! line names no program, as with Windows line ends (CRLF)";
    return g_strdup_printf("xpool cannot run %s: %s", path, cause);
}

static void follow(struct script script)
{
    script.complaint = g_string_new(NULL);
    script.exit_fd = pidfd_open(script.pid, 0);
    running = g_memdup2(&script, sizeof script);
    if (script.exit_fd < 0) /* it has run out of descriptors; the next steward has them all */
        scripts_end_with_process();
    if (script.stderr_fd >= 0)
        fcntl(script.stderr_fd, F_SETFL, O_NONBLOCK);
}

void scripts_start(struct steward *steward, const struct assignment *assignment)
{
    struct script script = { running, assignment->errand.node, assignment->errand.kind,
                             .stderr_fd = -1 };
    g_autoptr(GError) error = NULL;

    if (!spawn(&script, steward, assignment, &error)) {
        g_autofree char *cause = explain(assignment, error);

        steward_remark(steward, "Node %s: %s", assignment->node->name, cause);
        report(steward, &script, CANNOT_RUN, cause);
        return;
    }
    follow(script);
}

void scripts_start_planner(struct steward *steward)
{
    struct script script = { running, .node = PLANNER };
    g_autofree char *id = g_strdup_printf("%d", steward->id);
    g_autoptr(GError) error = NULL;
    struct xp_error err;
    char *path = process_path_beside("xpool-planner", &err);
    const char *words[] = { path, id, NULL };

    if (path &&
        g_spawn_async_with_pipes_and_fds(
            NULL, words, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, set_up_child,
            NULL, -1, -1, -1, NULL, NULL, 0, &script.pid, NULL, NULL, &script.stderr_fd, &error))
        follow(script);
    else
        report_planner(steward, CANNOT_RUN, error ? error->message : err.text);
    free(path);
}

void scripts_cancel(int node)
{
    for (const struct script *script = running; script; script = script->next) {
        if (script->node == node && script->kind != SCRIPT_HOLD)
            kill(-script->pid, SIGKILL);
    }
}

/* Ending */

static void read_stderr(struct script *script)
{
    char bytes[64 << 10]; /* all that a pipe holds */
    ssize_t count = script->stderr_fd < 0 ? -1 : read(script->stderr_fd, bytes, sizeof bytes);
    GString *kept = script->complaint;

    if (count == 0) {
        close(script->stderr_fd);
        script->stderr_fd = -1;
    }
    for (ssize_t i = MAX(count - KEPT_BYTES, 0); i < count; i++)
        g_string_append_c(kept, bytes[i] ? bytes[i] : ' ');
    g_string_erase(kept, 0, MAX((gssize)kept->len - KEPT_BYTES, 0));
}

/* It is unlinked before it is reaped, so that its pid is never signalled when it may be another's.
 */
static void finish(struct steward *steward, struct script *volatile *link)
{
    struct script *script = *link;
    int status = 0;

    kill(-script->pid, SIGKILL);
    *link = script->next;
    TEMP_FAILURE_RETRY(waitpid(script->pid, &status, 0));
    read_stderr(script);
    report(steward, script, WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
           script->complaint->str);
    if (script->stderr_fd >= 0)
        close(script->stderr_fd);
    close(script->exit_fd);
    g_string_free(script->complaint, TRUE);
    g_free(script);
}

static void watch(GArray *watched, int fd)
{
    g_array_append_vals(watched, &(struct pollfd){ .fd = fd, .events = POLLIN }, 1);
}

static bool wait_for(struct steward *steward, short from_schedd, int patience_ms)
{
    g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    const struct pollfd *seen;

    for (const struct script *script = running; script; script = script->next) {
        watch(watched, script->stderr_fd);
        watch(watched, script->exit_fd);
    }
    g_array_append_vals(watched, &(struct pollfd){ steward->schedd.fd, .events = from_schedd }, 1);
    if (poll((struct pollfd *)watched->data, watched->len, patience_ms) < 0 && errno != EINTR)
        g_usleep(DESCRIPTORS_PAUSE_MS * 1000UL);
    seen = (struct pollfd *)watched->data;
    for (struct script *volatile *link = &running; *link; seen += 2) {
        if (seen[0].revents)
            read_stderr(*link);
        if (seen[1].revents)
            finish(steward, link);
        else
            link = &(*link)->next;
    }
    return seen->revents;
}

bool scripts_wait(struct steward *steward)
{
    return wait_for(steward, POLLIN, -1);
}

void scripts_wait_for_room(struct steward *steward)
{
    while (descriptors_are_short()) {
        if (wait_for(steward, POLLRDHUP, DESCRIPTORS_PAUSE_MS))
            scripts_end_with_process();
        steward_flush(steward);
    }
}
