#include "transfer/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <linux/fs.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "transfer/names.h"

enum { COPY_STEP = 16 << 20, PLAIN_STEP = 64 << 10, OPEN_FOLDERS = 16 };
/* How coarse a file's times may be, where they show fractions of a second and where not. */
enum { FINE_TICK_MS = 20, COARSE_TICK_MS = 2000 };

struct walk {
    files_visit_fn *visit;
    void *context;
    struct mishap *mishap;
    bool may_be_gone;
};

struct ancestor {
    const struct stat *status;
    const struct ancestor *parent;
};

static bool is_passed_over(const struct stat *status, const struct ancestor *ancestor)
{
    for (; ancestor; ancestor = ancestor->parent) {
        if (status->st_dev == ancestor->status->st_dev &&
            status->st_ino == ancestor->status->st_ino)
            return true;
    }
    return !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode);
}

char **files_names(const char *path)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    DIR *folder = opendir(path);
    const struct dirent *entry;
    int code;

    if (!folder)
        return NULL;
    for (errno = 0; (entry = readdir(folder)); errno = 0) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            g_strv_builder_add(names, entry->d_name);
    }
    code = errno;
    closedir(folder);
    errno = code;
    return code ? NULL : g_strv_builder_end(names);
}

/* The longest path that the kernel takes bounds the depth. */
static int walk_from(const struct walk *walk, const char *path, const char *name,
                     const struct ancestor *parent)
{
    struct stat status;
    struct ancestor self = { &status, parent };
    bool may_be_gone = parent || walk->may_be_gone;
    g_auto(GStrv) entries = NULL;

    if (stat(path, &status) < 0)
        return (may_be_gone && errno == ENOENT) || (parent && errno == ELOOP)
                   ? 0
                   : mishap_errno(walk->mishap, "cannot read %s", path);
    if (parent && is_passed_over(&status, parent))
        return 0;
    if (walk->visit(walk->context, path, name, &status, walk->mishap) < 0)
        return -1;
    if (!S_ISDIR(status.st_mode))
        return 0;
    if (!(entries = files_names(path)))
        return may_be_gone && errno == ENOENT ? 0
                                              : mishap_errno(walk->mishap, "cannot list %s", path);
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *inner_path = name_join(path, *entry);
        g_autofree char *inner_name = name_join(name, *entry);

        if (!g_str_has_prefix(*entry, NAME_OWN_PREFIX) &&
            walk_from(walk, inner_path, inner_name, &self) < 0)
            return -1;
    }
    return 0;
}

int files_walk(const char *path, const char *name, files_visit_fn *visit, void *context,
               struct mishap *mishap)
{
    return walk_from(&(struct walk){ visit, context, mishap, false }, path, name, NULL);
}

int files_walk_if_there(const char *path, const char *name, files_visit_fn *visit, void *context,
                        struct mishap *mishap)
{
    return walk_from(&(struct walk){ visit, context, mishap, true }, path, name, NULL);
}

static bool leads_nowhere(int code)
{
    return code == ENOENT || code == ENOTDIR || code == EACCES || code == ELOOP ||
           code == ENAMETOOLONG;
}

char **files_list(const char *path, struct mishap *mishap)
{
    char **names = files_names(path);

    if (names)
        return names;
    if (leads_nowhere(errno))
        return g_new0(char *, 1);
    mishap_errno(mishap, "cannot list %s", path);
    return NULL;
}

int files_look_at(const char *path, struct stat *status, struct mishap *mishap)
{
    if (stat(path, status) == 0)
        return 0;
    *status = (struct stat){ 0 };
    return leads_nowhere(errno) ? 0 : mishap_errno(mishap, "cannot read %s", path);
}

static int close_failed(int fd, int code)
{
    close(fd);
    errno = code;
    return -1;
}

/* O_NONBLOCK also refuses to wait while a lease is recalled, as NFS and SMB servers hold them. */
int files_open_unblocked(const char *path, int flags)
{
    int fd = open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, DEFFILEMODE);

    if (fd < 0 && errno == EWOULDBLOCK)
        fd = open(path, flags | O_NOCTTY | O_CLOEXEC, DEFFILEMODE);
    return fd;
}

int files_open(const char *path, struct stat *status)
{
    int fd = files_open_unblocked(path, O_RDONLY);

    if (fd < 0)
        return -1;
    if (fstat(fd, status) < 0)
        return close_failed(fd, errno);
    if (!S_ISREG(status->st_mode))
        return close_failed(fd, S_ISDIR(status->st_mode) ? EISDIR : EINVAL);
    return fd;
}

int files_enter(const char *base, const char *path)
{
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    int folder = open(base, flags);

    for (char **part = parts; folder >= 0 && part[0] && part[1]; part++) {
        int inner = openat(folder, *part, flags | O_NOFOLLOW);

        if (inner < 0 && errno == ENOENT && (mkdirat(folder, *part, 0777) == 0 || errno == EEXIST))
            inner = openat(folder, *part, flags | O_NOFOLLOW);
        if (inner < 0)
            return close_failed(folder, errno);
        close(folder);
        folder = inner;
    }
    return folder;
}

int files_create(const char *base, const char *path, mode_t mode)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    int folder = files_enter(base, path);
    int fd;

    if (folder < 0)
        return -1;
    mode = (mode & ACCESSPERMS) | S_IRUSR | S_IWUSR;
    fd = openat(folder, name, flags, mode);
    if (fd < 0 && errno == EEXIST && unlinkat(folder, name, 0) == 0)
        fd = openat(folder, name, flags, mode);
    if (fd < 0)
        return close_failed(folder, errno);
    close(folder);
    return fd;
}

int files_write(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

        if (written < 0)
            return -1;
        done += written;
    }
    return 0;
}

/* Not every file system can splice. */
ssize_t files_send(int from_fd, off_t *offset, int to_fd, size_t most)
{
    ssize_t size = sendfile(to_fd, from_fd, offset, most);
    char bytes[PLAIN_STEP];

    if (size >= 0 || (errno != EINVAL && errno != ENOSYS))
        return size;
    if ((size = pread(from_fd, bytes, MIN(most, sizeof bytes), *offset)) > 0 &&
        (size = write(to_fd, bytes, size)) > 0)
        *offset += size;
    return size;
}

int files_copy(int from_fd, int to_fd, int stop_fd)
{
    off_t offset = 0;
    ssize_t copied;

    /* Where a file system can share blocks until one side writes, that takes no time or room. */
    if (lseek(to_fd, 0, SEEK_CUR) == 0 && ioctl(to_fd, FICLONE, from_fd) == 0)
        return lseek(to_fd, 0, SEEK_END) < 0 ? -1 : 0;
    while ((copied = files_send(from_fd, &offset, to_fd, COPY_STEP)) > 0) {
        if (!files_pause(stop_fd, 0)) {
            errno = ECANCELED;
            return -1;
        }
    }
    return (int)copied;
}

/* A file's size is no guide: those in /proc have none. */
char *files_try_to_read(const char *path, size_t most, struct mishap *mishap)
{
    struct stat status;
    int fd = files_open(path, &status);
    char bytes[PLAIN_STEP];
    GString *text;
    ssize_t size;

    if (fd < 0) {
        if (!descriptors_ran_out(errno))
            return g_strdup("");
        mishap_errno(mishap, "cannot read %s", path);
        return NULL;
    }
    text = g_string_new(NULL);
    while ((size = read(fd, bytes, MIN(sizeof bytes, most - text->len))) > 0)
        g_string_append_len(text, bytes, size);
    close(fd);
    return g_string_free(g_string_truncate(text, size < 0 ? 0 : text->len), FALSE);
}

char *files_read(const char *path, size_t most)
{
    char *text = files_try_to_read(path, most, &(struct mishap){ 0 });

    return text ? text : g_strdup("");
}

int64_t files_free_bytes(const char *path)
{
    struct statvfs disk;

    if (statvfs(path, &disk) < 0 || disk.f_blocks == 0)
        return INT64_MAX;
    return (int64_t)((geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize);
}

bool files_pause(int stop_fd, int pause_ms)
{
    return poll(&(struct pollfd){ .fd = stop_fd, .events = POLLIN }, 1, pause_ms) <= 0;
}

int64_t files_tick_end_us(const struct stat *status)
{
    int64_t tick_ms = status->st_ctim.tv_nsec ? FINE_TICK_MS : COARSE_TICK_MS;
    int64_t age_ms =
        xp_wall_ms() - status->st_ctim.tv_sec * 1000 - status->st_ctim.tv_nsec / 1000000;

    return age_ms < tick_ms ? xp_boot_us() + MIN(tick_ms, tick_ms - age_ms) * 1000 : 0;
}

void files_wait_until(int64_t boot_us)
{
    int64_t left_us = boot_us ? boot_us - xp_boot_us() : 0;

    if (left_us > 0)
        g_usleep(left_us);
}

void files_outwait_tick(const struct stat *status)
{
    files_wait_until(files_tick_end_us(status));
}

int files_sync(const char *path)
{
    int fd = files_open_unblocked(path, O_RDONLY);

    /* A folder that may be written need not be readable, and not all can be synced. */
    if (fd < 0)
        return errno == EACCES ? 0 : -1;
    if (fsync(fd) < 0 && errno != EINVAL)
        return close_failed(fd, errno);
    return close(fd);
}

int files_sync_name(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    return files_sync(folder);
}

static int remove_one(const char *path, const struct stat *status XP_UNUSED, int type XP_UNUSED,
                      struct FTW *position XP_UNUSED)
{
    remove(path);
    return 0;
}

void files_remove(const char *path)
{
    nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
