#include "base/process.h"

#include <dirent.h>
#include <grp.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/account.h"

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
 * fork, exec and setsid, and shows it to everyone. Its high half is the pool's, and its low half
 * the family's. */
static const uint32_t first_family = 1U << 30;
static const uint64_t pools_half = (uint64_t)INT32_MAX << 32;

static uint64_t mark_of_pool(const char *pool_dir)
{
    const uint64_t mix = 0x9e3779b97f4a7c15;
    struct stat pool = { 0 };

    stat(pool_dir, &pool);
    return ((pool.st_dev * mix + pool.st_ino) * mix | UINT64_C(1) << 62) & pools_half;
}

static void set_mark(pid_t pid, uint64_t kept, uint64_t added)
{
    struct rlimit64 locks;

    if (prlimit64(pid, RLIMIT_LOCKS, NULL, &locks) == 0) {
        locks.rlim_cur = (locks.rlim_cur & kept) | added;
        prlimit64(pid, RLIMIT_LOCKS, &locks, NULL);
    }
}

void process_mark_pool(const char *pool_dir)
{
    set_mark(0, 0, mark_of_pool(pool_dir));
}

void process_mark_family(pid_t pid)
{
    set_mark(pid, pools_half, first_family + pid);
}

/* The number after a label in one of a process's files, or UINT64_MAX. */
static uint64_t read_figure(pid_t pid, const char *name, const char *label)
{
    uint64_t figure = UINT64_MAX;
    char line[128];
    FILE *file;

    snprintf(line, sizeof line, "/proc/%d/%s", (int)pid, name);
    if (!(file = fopen(line, "re")))
        return figure;
    while (figure == UINT64_MAX && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) == 0)
            figure = strtoull(line + strlen(label), NULL, 10);
    }
    fclose(file);
    return figure;
}

/* prlimit() would be refused for a process that has changed its user. */
static uint64_t read_mark(pid_t pid)
{
    return read_figure(pid, "limits", "Max file locks");
}

pid_t process_family(pid_t pid)
{
    uint32_t mark = (uint32_t)read_mark(pid);

    return mark > first_family && mark < 2 * first_family ? (pid_t)(mark - first_family) : 0;
}

uid_t process_user(pid_t pid)
{
    return (uid_t)read_figure(pid, "status", "Uid:");
}

int process_become(uid_t uid)
{
    const struct passwd *account;
    gid_t gid;

    if (account_of_uid(uid, &account) < 0)
        return -1;
    gid = account ? account->pw_gid : uid;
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

/* Searching the host */

enum { MOST_SEARCHES = 20, BETWEEN_SEARCHES_US = 10000 };

typedef bool is_wanted_fn(pid_t pid, uint64_t sign);

/* It is looked at again once it is held, since its pid may have passed to another. */
static bool kill_if_wanted(pid_t pid, is_wanted_fn *is_wanted, uint64_t sign)
{
    struct pollfd held = { pid > 1 && is_wanted(pid, sign) ? pidfd_open(pid, 0) : -1,
                           .events = POLLIN };
    bool is_hit;

    if (held.fd < 0)
        return false;
    is_hit = is_wanted(pid, sign) && poll(&held, 1, 0) == 0 &&
             pidfd_send_signal(held.fd, SIGKILL, NULL, 0) == 0;
    close(held.fd);
    return is_hit;
}

static bool kill_those_seen(is_wanted_fn *is_wanted, uint64_t sign)
{
    DIR *all = opendir("/proc");
    bool is_any_hit = false;

    if (!all)
        return false;
    for (const struct dirent *entry; (entry = readdir(all));)
        is_any_hit |= kill_if_wanted((pid_t)strtol(entry->d_name, NULL, 10), is_wanted, sign);
    closedir(all);
    return is_any_hit;
}

static void kill_all(is_wanted_fn *is_wanted, uint64_t sign)
{
    for (int search = 0; search < MOST_SEARCHES && kill_those_seen(is_wanted, sign); search++)
        usleep(BETWEEN_SEARCHES_US);
}

static bool is_pools(pid_t pid, uint64_t mark)
{
    return read_mark(pid) >> 32 == mark >> 32 && getsid(pid) != getsid(0);
}

void process_kill_pools(const char *pool_dir)
{
    kill_all(is_pools, mark_of_pool(pool_dir));
}

static bool is_in_session(pid_t pid, uint64_t session)
{
    return getsid(pid) == (pid_t)session;
}

void process_kill_session(pid_t session)
{
    kill_all(is_in_session, session);
}
