#include "unit/faults.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glib.h>
#include <pwd.h>
#include <stdbool.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unit/unit.h"

static struct {
    const char *_Atomic call;
    const char *pattern;
    int code;
    _Atomic bool has_struck;
} fault;

void fault_begin(const char *call, const char *pattern, int code)
{
    fault.pattern = pattern;
    fault.code = code;
    fault.has_struck = false;
    fault.call = call;
}

void fault_end(void)
{
    fault.call = NULL;
    CU_ASSERT(fault.has_struck);
}

static bool strikes_path(const char *call, const char *path)
{
    if (g_strcmp0(fault.call, call) != 0 || fnmatch(fault.pattern, path, 0) != 0)
        return false;
    fault.has_struck = true;
    errno = fault.code;
    return true;
}

static bool strikes(const char *call, int fd)
{
    char path[PATH_MAX] = "";
    char link[32];

    g_snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return fault.call && readlink(link, path, sizeof path - 1) > 0 && strikes_path(call, path);
}

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker chooses these names */
__typeof__(readdir) __real_readdir, __wrap_readdir;
__typeof__(stat) __real_stat, __wrap_stat;
__typeof__(sendfile) __real_sendfile, __wrap_sendfile;
__typeof__(sync_file_range) __real_sync_file_range, __wrap_sync_file_range;
__typeof__(fsync) __real_fsync, __wrap_fsync;
__typeof__(getpwnam) __real_getpwnam, __wrap_getpwnam;
__typeof__(getpwuid) __real_getpwuid, __wrap_getpwuid;

struct dirent *__wrap_readdir(DIR *folder)
{
    return strikes("readdir", dirfd(folder)) ? NULL : __real_readdir(folder);
}

int __wrap_stat(const char *path, struct stat *status)
{
    return strikes_path("stat", path) ? -1 : __real_stat(path, status);
}

ssize_t __wrap_sendfile(int to_fd, int from_fd, off_t *offset, size_t size)
{
    return strikes("sendfile", from_fd) ? -1 : __real_sendfile(to_fd, from_fd, offset, size);
}

int __wrap_sync_file_range(int fd, off64_t offset, off64_t size, unsigned flags)
{
    return strikes("sync_file_range", fd) ? -1 : __real_sync_file_range(fd, offset, size, flags);
}

int __wrap_fsync(int fd)
{
    return strikes("fsync", fd) ? -1 : __real_fsync(fd);
}

struct passwd *__wrap_getpwnam(const char *name)
{
    return strikes_path("getpwnam", name) ? NULL : __real_getpwnam(name);
}

struct passwd *__wrap_getpwuid(uid_t uid)
{
    return strikes_path("getpwuid", "") ? NULL : __real_getpwuid(uid);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
