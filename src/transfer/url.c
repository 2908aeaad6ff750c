#include "transfer/url.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "base/text.h"
#include "transfer/names.h"

static GMutex starting;

void url_await_starts(void)
{
    g_mutex_lock(&starting);
    g_mutex_unlock(&starting);
}

/* Returns an errno. */
static int start(pid_t *pid, enum url_direction direction, const char *url, int fd, int report_fd)
{
    char *program = process_path_beside("xpool-fetch", NULL);
    char *arguments[] = { program, direction == URL_GET ? "get" : "put", NULL };
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), URL_VARIABLE, url, TRUE);
    posix_spawn_file_actions_t actions;
    int code = ENOENT;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fd,
                                     direction == URL_GET ? STDOUT_FILENO : STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, report_fd, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    g_mutex_lock(&starting);
    if (program)
        code = posix_spawn(pid, program, &actions, NULL, arguments, environment);
    g_mutex_unlock(&starting);
    posix_spawn_file_actions_destroy(&actions);
    free(program);
    return code;
}

/* Returns false if it was called off. */
static bool read_report(int report_fd, int stop_fd, struct xp_error *report)
{
    struct pollfd fds[] = { { .fd = report_fd, .events = POLLIN },
                            { .fd = stop_fd, .events = POLLIN } };
    size_t size = 0;

    for (ssize_t got = 1; got > 0; size += MAX(got, 0)) {
        TEMP_FAILURE_RETRY(poll(fds, 2, -1));
        if (fds[1].revents)
            return false;
        got = read(report_fd, report->text + size, sizeof report->text - 1 - size);
    }
    return true;
}

static int await(pid_t pid, int report_fd, int stop_fd, struct mishap *mishap)
{
    struct xp_error report = { "" };
    bool is_called_off = !read_report(report_fd, stop_fd, &report);
    int status = -1;
    char *phrase;
    int code;

    close(report_fd);
    if (is_called_off)
        kill(pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    if (is_called_off)
        return mishap_set(mishap, MISHAP_LOST, ECANCELED, "it was called off");
    if (status == 0)
        return 0;
    code = (int)strtol(report.text, &phrase, 10);
    return mishap_set(mishap, MISHAP_FAILED, code > 0 ? code : EIO, "%s",
                      *phrase ? g_strstrip(xp_one_line(phrase)) : "xpool-fetch was killed");
}

static int run(enum url_direction direction, const char *url, int fd, int stop_fd,
               struct mishap *mishap)
{
    int report[2];
    pid_t pid = 0;
    int code;

    if (pipe2(report, O_CLOEXEC) < 0)
        return mishap_errno(mishap, "cannot make a pipe");
    code = start(&pid, direction, url, fd, report[1]);
    close(report[1]);
    if (code == 0)
        return await(pid, report[0], stop_fd, mishap);
    close(report[0]);
    errno = code;
    return mishap_errno(mishap, "cannot start xpool-fetch");
}

int url_move(enum url_direction direction, const char *url, int fd, int stop_fd,
             struct mishap *mishap)
{
    g_autofree char *shown = name_shown(url);

    if (run(direction, url, fd, stop_fd, mishap) == 0)
        return 0;
    return xp_wrap(&mishap->error, "cannot %s %.600s",
                   direction == URL_GET ? "download" : "upload to", shown);
}
