#include "base/process.h"

#include <grp.h>
#include <libgen.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

char *process_path_beside(const char *relative, struct xp_error *err)
{
    char self[PATH_MAX] = "";
    char *path = NULL;

    /* Unlike realpath(), this works after an upgrade has replaced the file. */
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        xp_fail_errno(err, "cannot find this program through /proc/self/exe");
    else if (asprintf(&path, "%s/%s", dirname(self), relative) < 0)
        abort();
    return path;
}

void process_reset_signals(void)
{
    static const struct sigaction by_default;
    sigset_t none;

    /* glibc would refuse two signals, though its own posix_spawn() leaves them ignored. */
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, &by_default, NULL, NSIG / 8);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int process_adopt_orphans(struct xp_error *err)
{
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return xp_fail_errno(err, "cannot adopt orphaned processes");
    if (access(PROCESS_CHILDREN_PATH, R_OK) < 0)
        return xp_fail_errno(err, "xpool needs a kernel with CONFIG_PROC_CHILDREN: %s",
                             PROCESS_CHILDREN_PATH);
    return 0;
}

/* The mark is the soft limit on file locks. Linux ignores that limit, yet hands it down through
 * fork, exec and setsid, and shows it to everyone. */
static const unsigned long first_mark = 1UL << 30;

void process_mark_family(pid_t pid)
{
    struct rlimit locks;

    if (prlimit(pid, RLIMIT_LOCKS, NULL, &locks) == 0) {
        locks.rlim_cur = first_mark + pid;
        prlimit(pid, RLIMIT_LOCKS, &locks, NULL);
    }
}

/* The number after a label in one of a process's files, or ULONG_MAX. */
static unsigned long read_figure(pid_t pid, const char *name, const char *label)
{
    unsigned long figure = ULONG_MAX;
    char line[128];
    FILE *file;

    snprintf(line, sizeof line, "/proc/%d/%s", (int)pid, name);
    if (!(file = fopen(line, "re")))
        return figure;
    while (figure == ULONG_MAX && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) == 0)
            figure = strtoul(line + strlen(label), NULL, 10);
    }
    fclose(file);
    return figure;
}

/* prlimit() would be refused for a process that has changed its user. */
pid_t process_family(pid_t pid)
{
    unsigned long mark = read_figure(pid, "limits", "Max file locks");

    return mark > first_mark && mark < 2 * first_mark ? (pid_t)(mark - first_mark) : 0;
}

uid_t process_user(pid_t pid)
{
    return (uid_t)read_figure(pid, "status", "Uid:");
}

int process_become(uid_t uid)
{
    const struct passwd *account = getpwuid(uid);
    gid_t gid = account ? account->pw_gid : uid;

    if ((account ? initgroups(account->pw_name, gid) : setgroups(0, NULL)) < 0 ||
        setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0)
        return -1;
    umask(022);
    return account ? 0 : prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

/* Its whole group goes too, since one that forks without pause would outrun single kills. */
static void kill_stray(pid_t pid)
{
    pid_t group = getpgid(pid);

    if (group > 1 && group != getpgrp())
        kill(-group, SIGKILL);
    kill(pid, SIGKILL);
}

int process_kill_strays(const struct pids *children, bool (*is_known)(pid_t pid, void *context),
                        void *context)
{
    int strays = 0;

    for (size_t i = 0; i < children->count; i++) {
        if (!is_known(children->at[i], context)) {
            kill_stray(children->at[i]);
            strays++;
        }
    }
    return strays;
}
