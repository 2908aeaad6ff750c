#include "launcher/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/process.h"

/* What the launcher deletes itself. For more it starts a process, so as not to block. */
enum { SWEPT_NAME_BYTES = 1024, SWEPT_BLOCKS = (4 << 20) / S_BLKSIZE };

static int write_file(int folder_fd, const char *name, const char *text)
{
    int fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    size_t left = strlen(text);
    ssize_t written = 0;

    while (fd >= 0 && left > 0 && (written = write(fd, text, left)) > 0) {
        text += written;
        left -= written;
    }
    return fd < 0 || close(fd) < 0 || written < 0 ? -1 : 0;
}

int scratch_make_empty(const char *path)
{
    char *parent;

    if (mkdir(path, 0700) == 0)
        return 0;
    parent = xp_strdup(path);
    mkdir(dirname(parent), 0711);
    free(parent);
    return mkdir(path, 0700);
}

bool scratch_is_path(const char *path, const struct powers *powers)
{
    static const char middle[] = "/" SCRATCH_FOLDER "/" SCRATCH_PREFIX;
    size_t length = strlen(powers->pool_dir);

    return strncmp(path, powers->pool_dir, length) == 0 &&
           strncmp(path + length, middle, strlen(middle)) == 0 &&
           !strchr(path + length + strlen(middle), '/');
}

/* Root has filled the folder before its user can touch it. */
int scratch_make(const struct launch_request *request, const struct powers *powers)
{
    int fd =
        scratch_make_empty(request->scratch) < 0 ? -1 : open(request->scratch, O_PATH | O_CLOEXEC);
    int rc = 0;

    if (fd < 0)
        return -1;
    if (write_file(fd, SCRATCH_JOB_AD, request->job_ad) < 0 ||
        write_file(fd, SCRATCH_MACHINE_AD, request->machine_ad) < 0 ||
        (powers->is_system && fchownat(fd, "", request->uid, -1, AT_EMPTY_PATH) < 0))
        rc = -1;
    close(fd);
    return rc;
}

static void name_in_memory(char in_memory[PATH_MAX], const char *path)
{
    snprintf(in_memory, PATH_MAX, SCRATCH_IN_MEMORY "%s", strrchr(path, '/') + 1);
}

static bool is_leftover(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, SCRATCH_JOB_AD) != 0 &&
           strcmp(name, SCRATCH_MACHINE_AD) != 0;
}

void scratch_sweep(const char *path, int folder_fd)
{
    _Alignas(struct dirent64) char entries[SWEPT_NAME_BYTES];
    char in_memory[PATH_MAX];
    blkcnt_t blocks = 0;
    struct stat status;
    ssize_t size;

    name_in_memory(in_memory, path);
    if (lstat(in_memory, &status) == 0 || lseek(folder_fd, 0, SEEK_SET) < 0)
        return;
    size = getdents64(folder_fd, entries, sizeof entries);
    for (ssize_t at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
        const char *name = ((struct dirent64 *)(entries + at))->d_name;

        if (is_leftover(name) &&
            (fstatat(folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
             (blocks += status.st_blocks) > SWEPT_BLOCKS || unlinkat(folder_fd, name, 0) < 0))
            return;
    }
}

/* Jobs do leave folders that they may not write in. That is no obstacle to root, who instead takes
 * the folder back first, since its uid may soon serve another owner. rm follows no link. */
static pid_t start_deleting(const char *path)
{
    static char as_user[] = "rm -rf -- \"$0\" \"$1\" 2>/dev/null || "
                            "{ chmod -R u+rwx -- \"$0\"; rm -rf -- \"$0\"; }";
    static char as_root[] = "exec rm -rf --one-file-system -- \"$0\" \"$1\"";
    char in_memory[PATH_MAX];
    bool is_roots = geteuid() == 0 && lchown(path, 0, 0) == 0 && chmod(path, 0700) == 0;
    pid_t pid;
    int code;

    name_in_memory(in_memory, path);
    code = posix_spawn(
        &pid, "/bin/sh", NULL, NULL,
        (char *[]){ "sh", "-c", is_roots ? as_root : as_user, (char *)path, in_memory, NULL },
        (char *[]){ "PATH=/usr/bin:/bin", NULL });
    if (code != 0)
        xp_log("cannot delete %s: %s", path, strerror(code));
    return code == 0 ? pid : 0;
}

pid_t scratch_delete(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (fd >= 0) {
        unlinkat(fd, SCRATCH_JOB_AD, 0);
        unlinkat(fd, SCRATCH_MACHINE_AD, 0);
        scratch_sweep(path, fd);
        close(fd);
    }
    return rmdir(path) == 0 || errno == ENOENT ? 0 : start_deleting(path);
}

void scratch_delete_all(const char *pool_dir)
{
    char path[PATH_MAX];
    bool has_killed = false;
    struct dirent *entry;
    DIR *folder;

    snprintf(path, sizeof path, "%s/" SCRATCH_FOLDER, pool_dir);
    if (!(folder = opendir(path)))
        return;
    while ((entry = readdir(folder))) {
        pid_t pid;

        if (strncmp(entry->d_name, SCRATCH_PREFIX, strlen(SCRATCH_PREFIX)) != 0)
            continue;
        if (!has_killed)
            process_kill_pools(pool_dir);
        has_killed = true;
        snprintf(path, sizeof path, "%s/" SCRATCH_FOLDER "/%s", pool_dir, entry->d_name);
        if ((pid = scratch_delete(path)) > 0)
            waitpid(pid, NULL, 0);
    }
    closedir(folder);
}
