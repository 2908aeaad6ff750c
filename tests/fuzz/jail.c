#include "fuzz/jail.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <glob.h>
#include <linux/landlock.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/error.h"
#include "fuzz/wrap.h"

static char root[PATH_MAX];

/* Paths */

/* As the code under test would name it. */
static char *folder_of(int fd)
{
    char link[32];
    char real[PATH_MAX] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (fd == AT_FDCWD || syscall(SYS_readlinkat, AT_FDCWD, link, real, sizeof real - 1) < 0 ||
        !g_str_has_prefix(real, root))
        return g_strdup("/");
    return g_strconcat("/", real + strlen(root), NULL);
}

static char *path_at(int fd, const char *path)
{
    g_autofree char *folder = g_path_is_absolute(path) ? NULL : folder_of(fd);
    g_autofree char *plain = g_canonicalize_filename(path, folder);

    if (!*path || strcmp(plain, "/dev/null") == 0)
        return g_strdup(*path ? plain : "");
    return g_strconcat(root, plain, g_str_has_suffix(path, "/") ? "/" : "", NULL);
}

char *jail_path(const char *path)
{
    return path_at(AT_FDCWD, path);
}

/* Lasts until the thread's next call but one. Nothing but its content may change in /dev/null. */
static const char *inside_at(int fd, const char *path)
{
    static _Thread_local char kept[2][2 * PATH_MAX];
    static _Thread_local bool turn;
    g_autofree char *real = path_at(fd, path);

    turn = !turn;
    g_strlcpy(kept[turn], real, sizeof kept[turn]);
    return kept[turn];
}

static const char *inside(const char *path)
{
    return inside_at(AT_FDCWD, path);
}

/* For a call that changes the entry itself, which the real /dev/null is spared. */
static const char *entry_at(int fd, const char *path)
{
    const char *real = inside_at(fd, path);

    return g_str_has_prefix(real, root) ? real : "";
}

static const char *entry(const char *path)
{
    return entry_at(AT_FDCWD, path);
}

/* Reading */

WRAP(int, access)(const char *path, int mode)
{
    return real_access(inside(path), mode);
}

WRAP(int, stat)(const char *path, struct stat *status)
{
    return real_stat(inside(path), status);
}

WRAP(int, lstat)(const char *path, struct stat *status)
{
    return real_lstat(inside(path), status);
}

WRAP(int, fstatat)(int fd, const char *path, struct stat *status, int flags)
{
    return real_fstatat(fd, inside_at(fd, path), status, flags);
}

WRAP(int, statvfs)(const char *path, struct statvfs *status)
{
    int rc = real_statvfs(inside(path), status);

    status->f_blocks = status->f_bfree = status->f_bavail = 1 << 24; /* on any host */
    return rc;
}

WRAP(ssize_t, readlink)(const char *path, char *target, size_t size)
{
    return real_readlink(inside(path), target, size);
}

WRAP(char *, realpath)(const char *path, char *resolved)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");

    if (real_access(inside(path), F_OK) < 0)
        return NULL;
    if (!resolved)
        return strdup(plain);
    g_strlcpy(resolved, plain, PATH_MAX);
    return resolved;
}

WRAP(DIR *, opendir)(const char *path)
{
    return real_opendir(inside(path));
}

WRAP(int, scandir)
(const char *path, struct dirent ***names, int (*keeps)(const struct dirent *),
 int (*compare)(const struct dirent **, const struct dirent **))
{
    return real_scandir(inside(path), names, keeps, compare);
}

static void *open_folder(const char *path)
{
    return wrapped_opendir(path);
}

static struct dirent *read_folder(void *folder)
{
    return readdir(folder);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

WRAP(int, glob)(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    found->gl_opendir = open_folder;
    found->gl_readdir = read_folder;
    found->gl_closedir = close_folder;
    found->gl_stat = wrapped_stat;
    found->gl_lstat = wrapped_lstat;
    return real_glob(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
}

WRAP(GDir *, g_dir_open)(const char *path, guint flags, GError **error)
{
    return real_g_dir_open(inside(path), flags, error);
}

WRAP(gboolean, g_file_test)(const char *path, GFileTest test)
{
    return real_g_file_test(inside(path), test);
}

WRAP(gboolean, g_file_get_contents)(const char *path, char **text, gsize *size, GError **error)
{
    return real_g_file_get_contents(inside(path), text, size, error);
}

WRAP(GMappedFile *, g_mapped_file_new)(const char *path, gboolean writes, GError **error)
{
    return real_g_mapped_file_new(inside(path), writes, error);
}

/* Opening */

static mode_t mode_after(int flags, va_list rest)
{
    return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

WRAP(int, openat)(int fd, const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    fd = real_openat(AT_FDCWD, inside_at(fd, path), flags, mode_after(flags, rest));
    va_end(rest);
    return fd;
}

WRAP(int, open)(const char *path, int flags, ...)
{
    va_list rest;
    int fd;

    va_start(rest, flags);
    fd = real_open(inside(path), flags, mode_after(flags, rest));
    va_end(rest);
    return fd;
}

WRAP(FILE *, fopen)(const char *path, const char *mode)
{
    return real_fopen(inside(path), mode);
}

WRAP(int, mkostemp)(char *template, int flags)
{
    g_autofree char *real = g_strdup(entry(template));
    int fd = real_mkostemp(real, flags);

    if (fd >= 0)
        memcpy(strchr(template, '\0') - 6, strchr(real, '\0') - 6, 6);
    return fd;
}

/* Changing */

WRAP(int, mkdir)(const char *path, mode_t mode)
{
    return real_mkdir(entry(path), mode);
}

WRAP(int, mkdirat)(int fd, const char *path, mode_t mode)
{
    return real_mkdirat(AT_FDCWD, entry_at(fd, path), mode);
}

WRAP(int, g_mkdir_with_parents)(const char *path, int mode)
{
    return real_g_mkdir_with_parents(entry(path), mode);
}

WRAP(int, chmod)(const char *path, mode_t mode)
{
    return real_chmod(entry(path), mode);
}

WRAP(int, fchmodat)(int fd, const char *path, mode_t mode, int flags)
{
    return real_fchmodat(AT_FDCWD, entry_at(fd, path), mode, flags);
}

WRAP(int, utimensat)(int fd, const char *path, const struct timespec times[2], int flags)
{
    return real_utimensat(AT_FDCWD, entry_at(fd, path), times, flags);
}

WRAP(int, rename)(const char *from, const char *to)
{
    return real_rename(entry(from), entry(to));
}

WRAP(int, renameat)(int from_fd, const char *from, int to_fd, const char *to)
{
    return real_renameat(AT_FDCWD, entry_at(from_fd, from), AT_FDCWD, entry_at(to_fd, to));
}

WRAP(int, unlink)(const char *path)
{
    return real_unlink(entry(path));
}

WRAP(int, unlinkat)(int fd, const char *path, int flags)
{
    return real_unlinkat(AT_FDCWD, entry_at(fd, path), flags);
}

WRAP(int, rmdir)(const char *path)
{
    return real_rmdir(entry(path));
}

WRAP(int, remove)(const char *path)
{
    return real_remove(entry(path));
}

WRAP(gboolean, g_file_set_contents_full)
(const char *path, const char *text, gssize size, GFileSetContentsFlags flags XP_UNUSED, int mode,
 GError **error)
{
    real_unlink(entry(path));
    return real_g_file_set_contents_full(inside(path), text, size, G_FILE_SET_CONTENTS_NONE, mode,
                                         error);
}

WRAP(gboolean, g_file_set_contents)(const char *path, const char *text, gssize size, GError **error)
{
    return wrapped_g_file_set_contents_full(path, text, size, 0, 0666, error);
}

WRAP(int, symlink)(const char *target XP_UNUSED, const char *path XP_UNUSED)
{
    errno = EPERM;
    return -1;
}

WRAP(int, chdir)(const char *path XP_UNUSED)
{
    errno = EPERM;
    return -1;
}

/* Sockets */

/* xpool names a socket by way of its folder's descriptor. There is no network. */
static bool is_socket_inside(const struct sockaddr *address)
{
    const char *path = ((const struct sockaddr_un *)address)->sun_path;

    errno = EACCES;
    return address->sa_family == AF_UNIX && g_str_has_prefix(path, "/proc/self/fd/") &&
           !strstr(path, "..");
}

WRAP(int, bind)(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    return is_socket_inside(address.__sockaddr__) ? real_bind(fd, address, size) : -1;
}

WRAP(int, connect)(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    return is_socket_inside(address.__sockaddr__) ? real_connect(fd, address, size) : -1;
}

/* Walking */

typedef int visit_fn(const char *path, const struct stat *status, int kind, struct FTW *walk);

static _Thread_local visit_fn *visitor;

static int visit_inside(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    struct FTW inner = { walk->base - (int)strlen(root), walk->level };

    return visitor(path + strlen(root), status, kind, &inner);
}

WRAP(int, nftw)(const char *path, visit_fn *visit, int descriptors, int flags)
{
    g_autofree char *real = g_strdup(entry(path));

    visitor = visit;
    return real_nftw(real, visit_inside, descriptors, flags);
}

static int remove_below(const char *path, const struct stat *status XP_UNUSED, int kind XP_UNUSED,
                        struct FTW *walk)
{
    return walk->level > 0 ? real_remove(path) : 0;
}

void jail_empty(const char *folder)
{
    g_autofree char *real = g_strdup(entry(folder));

    real_g_mkdir_with_parents(real, 0700);
    real_nftw(real, remove_below, 16, FTW_DEPTH | FTW_PHYS);
}

void jail_write(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int mode = g_str_has_prefix(text, "#!") ? 0755 : 0644;

    if (wrapped_g_file_set_contents_full(path, text, -1, 0, mode, NULL))
        return;
    wrapped_g_mkdir_with_parents(folder, 0755);
    wrapped_g_file_set_contents_full(path, text, -1, 0, mode, NULL);
}

/* Entering */

enum {
    WRITES = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
             LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
             LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_REFER,
};

static void allow(int rules, const char *path, uint64_t access)
{
    struct landlock_path_beneath_attr rule = { access, real_open(path, O_PATH | O_CLOEXEC) };

    if (rule.parent_fd < 0)
        return;
    syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
}

static void forbid_other_writes(char *const *folders)
{
    struct landlock_ruleset_attr handled = { WRITES | LANDLOCK_ACCESS_FS_MAKE_SYM };
    int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);

    if (rules < 0)
        return;
    allow(rules, "/dev/null", LANDLOCK_ACCESS_FS_WRITE_FILE);
    allow(rules, root, WRITES);
    allow(rules, ".", WRITES);
    for (; *folders; folders++)
        allow(rules, *folders, WRITES);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    syscall(SYS_landlock_restrict_self, rules, 0);
    close(rules);
}

static void leave(void)
{
    jail_empty("/");
    real_rmdir(root);
}

/* The real calls would find this process, and take -1 for a bad descriptor. */
static bool can_signal(void)
{
    return kill(getpid(), 0) == 0 || pidfd_open(getpid(), 0) >= 0 ||
           pidfd_send_signal(-1, 0, NULL, 0) == 0 || errno != ESRCH;
}

void jail_enter(char *const *arguments)
{
    g_autofree char *made = g_dir_make_tmp("xpool-fuzz-XXXXXX", NULL);

    if (!made || !real_realpath(made, root) || !freopen("/dev/null", "r", stdin))
        g_error("cannot make a scratch folder: %s", strerror(errno));
    atexit(leave);
    if (can_signal())
        g_error("the calls that signal a process have no stand-ins");
    forbid_other_writes(arguments);
}
