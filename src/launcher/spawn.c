#include "launcher/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdnoreturn.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/process.h"
#include "launcher/scratch.h"

enum { REPORT_FD = 3 };

static noreturn void give_up(enum obstacle obstacle, const char *what, const char *path)
{
    struct spawn_failure failure = { .obstacle = obstacle, .code = errno };

    memccpy(failure.what, what, '\0', sizeof failure.what - 1);
    memccpy(failure.path, path, '\0', sizeof failure.path - 1);
    _exit(write(REPORT_FD, &failure, sizeof failure) < 0 ? 126 : 127);
}

static void isolate(int report_fd)
{
    setsid();
    dup3(report_fd, REPORT_FD, O_CLOEXEC);
    closefrom(REPORT_FD + 1);
}

/* A change of user would undo this, so it comes after. */
static void die_with(pid_t launcher)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher)
        _exit(127);
}

static int open_as(int fd, const char *path, int flags)
{
    int opened = open(path, flags | O_NOCTTY | O_CLOEXEC, 0666);

    return opened < 0 ? -1 : dup2(opened, fd);
}

static void open_streams(const char *const paths[3])
{
    /* Appending keeps streams that share a file from overwriting each other. */
    const int for_output = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;

    if (open_as(STDIN_FILENO, paths[0], O_RDONLY) < 0)
        give_up(OBSTACLE_INPUT, "cannot open the input file", paths[0]);
    if (open_as(STDOUT_FILENO, paths[1], for_output) < 0)
        give_up(OBSTACLE_OUTPUT, "cannot write the output file", paths[1]);
    if (open_as(STDERR_FILENO, paths[2], for_output) < 0)
        give_up(OBSTACLE_OUTPUT, "cannot write the error file", paths[2]);
}

static noreturn void execute(const struct launch_request *request)
{
    const char *what = "cannot run";
    int code;

    execve(request->program, request->arguments, request->environment);
    code = errno;
    if (code == ENOENT && access(request->program, F_OK) == 0)
        what = "cannot find the interpreter (see the #! line) of";
    else if (code == ENOEXEC)
        what = "cannot run (a script needs a #! line)";
    errno = code;
    give_up(OBSTACLE_PROGRAM, what, request->program);
}

static noreturn void start_program(const struct launch_request *request, pid_t launcher)
{
    die_with(launcher);
    if (chdir(request->directory) < 0)
        give_up(OBSTACLE_DIRECTORY, "cannot enter the directory", request->directory);
    open_streams(request->streams);
    execute(request);
}

static void found_family(void)
{
    process_reset_signals();
    process_mark_family(getpid());
}

static void in_ushers_child(const struct launch_request *request, pid_t launcher, int report_fd)
{
    found_family();
    isolate(report_fd);
    start_program(request, launcher);
}

struct ushers *spawn_new_ushers(void)
{
    return ushers_new(in_ushers_child);
}

pid_t spawn_fork(void)
{
    sigset_t all;
    sigset_t before;
    pid_t pid;

    /* Until the child has dropped them, the launcher's handlers must not run in it. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    if ((pid = fork()) == 0)
        found_family();
    else
        sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

pid_t spawn_job(struct ushers *ushers, const struct launch_request *request,
                const struct powers *powers, bool has_scratch, const struct cgroup *cgroup,
                int *report_fd)
{
    pid_t launcher = getpid();
    int report[2];
    pid_t pid = -1;

    if (pipe2(report, O_CLOEXEC | O_NONBLOCK) < 0)
        return -1;
    /* Another user's process must never have root's memory. */
    if (!powers->is_system && has_scratch && !cgroup)
        pid = ushers_spawn(ushers, request, report[1]);
    if (pid < 0 && (pid = spawn_fork()) == 0) {
        isolate(report[1]);
        if (!has_scratch && scratch_make(request, powers) < 0)
            give_up(OBSTACLE_DIRECTORY, "cannot make the scratch directory", request->scratch);
        cgroup_enter(cgroup);
        if (powers->is_system && process_become(request->uid) < 0)
            give_up(OBSTACLE_PROGRAM, "cannot become the user who runs", request->program);
        start_program(request, launcher);
    }
    close(report[1]);
    if (pid < 0)
        close(report[0]);
    *report_fd = report[0];
    return pid;
}
