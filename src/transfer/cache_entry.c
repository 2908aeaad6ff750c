#include "transfer/cache_entry.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "config/config.h"
#include "transfer/files.h"
#include "transfer/names.h"

/* For the job's copy, the entry, and as much again for the job to write. */
enum { SIZES_OF_FREE_SPACE = 3 };
enum { COPY_STEP = 8 << 20 };

struct cache_filling {
    char *path;
    char *lock_path;
    char *draft_path;
    int lock_fd;
    int fd;
    int64_t size;
    bool has_slot_uid;
    int source_fd;
    int64_t unqueued;
    GThreadPool *copier; /* so that the tunnel need not wait for the second write */
    off_t copied;        /* the copier's, while there is one */
};

static const char *boot_id(void)
{
    static char *id;

    if (g_once_init_enter(&id)) {
        char *text = NULL;

        g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL);
        g_once_init_leave(&id, text ? text : g_strdup(""));
    }
    return id;
}

/* An entry is not synced, so one from before the machine's last start might not be whole. */
char *cache_entry_path(const char *folder, const char *schedd, const char *version)
{
    g_autofree char *source = g_strconcat(schedd, " ", boot_id(), NULL);
    g_autofree char *name = name_digest(source, version);

    return name_join(folder, name);
}

int cache_entry_open(const char *path, int64_t size)
{
    struct stat status;
    int fd = files_open(path, &status);

    if (fd < 0)
        return -1;
    if (status.st_size != size) {
        close(fd);
        return -1;
    }
    futimens(fd, NULL);
    return fd;
}

static bool is_slot_uid(const struct config *config, uid_t uid)
{
    int64_t first = config_int(config, "FIRST_SLOT_UID");

    return uid >= first && uid < first + config_int(config, "NUM_SLOT_UIDS");
}

/* Returns the cache's limit, in bytes. */
static int64_t read_settings(const char *pool_dir, bool *has_slot_uid)
{
    static GMutex ads_lock; /* settings hold expressions, which are for one thread at a time */
    struct config *config;
    int64_t limit_mib;

    g_mutex_lock(&ads_lock);
    config = config_load(pool_dir, NULL);
    limit_mib = config ? config_int(config, "INPUT_CACHE_SIZE") : 0;
    *has_slot_uid = config && is_slot_uid(config, geteuid());
    config_free(config);
    g_mutex_unlock(&ads_lock);
    return limit_mib << 20;
}

/* Whichever uid serves the owner next must be able to use it. Only the folder's secret name guards
 * it then, so this is for files that have never been anywhere else. */
static int open_to_all(int fd)
{
    if (fd >= 0)
        fchmod(fd, DEFFILEMODE);
    return fd;
}

/* Another uid may have made it, and not yet opened it to all. */
static int open_lock(const char *path)
{
    enum { TRIES = 50, PAUSE_US = 10 * 1000 };
    int fd;

    for (int try = 1;
         (fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE)) < 0 &&
         errno == EACCES && try < TRIES && access(path, F_OK) == 0;
         try++)
        g_usleep(PAUSE_US);
    return open_to_all(fd);
}

/* The lock only spares a second crossing, so to lose a race for it does no harm. */
static int take_lock(const char *path, bool *is_taken)
{
    int fd = open_lock(path);

    *is_taken = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    if (!*is_taken)
        return fd;
    close(fd);
    return -1;
}

struct cache_filling *cache_filling_begin(const char *pool_dir, const char *path, int64_t size,
                                          bool *is_taken)
{
    struct cache_filling *filling = g_new(struct cache_filling, 1);

    *filling = (struct cache_filling){ .path = g_strdup(path),
                                       .lock_path = g_strconcat(path, ".lock", NULL),
                                       .draft_path = g_strconcat(path, ".XXXXXX", NULL),
                                       .fd = -1,
                                       .source_fd = -1,
                                       .size = size };
    filling->lock_fd = take_lock(filling->lock_path, is_taken);
    if (filling->lock_fd >= 0 && size <= read_settings(pool_dir, &filling->has_slot_uid) &&
        size <= files_free_bytes(filling->lock_path) / SIZES_OF_FREE_SPACE)
        filling->fd = open_to_all(mkostemp(filling->draft_path, O_CLOEXEC));
    if (filling->fd < 0)
        cache_filling_end(g_steal_pointer(&filling), false);
    return filling;
}

/* The first way shares blocks where it can, but does not cross file systems. */
static bool copy_more(struct cache_filling *filling)
{
    ssize_t size =
        copy_file_range(filling->source_fd, &filling->copied, filling->fd, NULL, COPY_STEP, 0);

    if (size < 0)
        size = sendfile(filling->fd, filling->source_fd, &filling->copied, COPY_STEP);
    return size > 0;
}

static void on_copier(void *filling, void *context XP_UNUSED)
{
    copy_more(filling);
}

void cache_filling_follow(struct cache_filling *filling, int fd, size_t size)
{
    if (!filling)
        return;
    if (filling->source_fd < 0)
        filling->source_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if ((filling->unqueued += (int64_t)size) < COPY_STEP)
        return;
    filling->unqueued -= COPY_STEP;
    if (!filling->copier)
        filling->copier = g_thread_pool_new(on_copier, NULL, 1, FALSE, NULL);
    g_thread_pool_push(filling->copier, filling, NULL);
}

static bool is_only_name(const char *path, int fd)
{
    struct stat named;
    struct stat opened;

    return lstat(path, &named) == 0 && fstat(fd, &opened) == 0 && opened.st_nlink == 1 &&
           named.st_ino == opened.st_ino && named.st_dev == opened.st_dev;
}

/* It is looked at again once it is out of reach, and if it has changed it counts as not copied.
 * No lease shows who holds it with O_PATH and could open it later, so its mode must keep them out.
 */
bool cache_filling_adopt(struct cache_filling *filling, const char *path, int fd)
{
    if (filling->has_slot_uid || !is_only_name(path, fd) || rename(path, filling->draft_path) < 0)
        return false;
    if (is_only_name(filling->draft_path, fd) && fchmod(fd, S_IRUSR | S_IWUSR) == 0 &&
        futimens(fd, NULL) == 0)
        filling->copied = lseek(fd, 0, SEEK_END);
    return true;
}

void cache_filling_copy(struct cache_filling *filling, int fd)
{
    filling->source_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    while (copy_more(filling))
        continue;
}

static int64_t settle(struct cache_filling *filling, bool is_good)
{
    if (filling->copier)
        g_thread_pool_free(filling->copier, TRUE, TRUE);
    while (is_good && copy_more(filling))
        continue;
    if (filling->source_fd >= 0)
        close(filling->source_fd);
    if (close(filling->fd) == 0 && is_good && filling->copied == filling->size &&
        rename(filling->draft_path, filling->path) == 0)
        return filling->size;
    unlink(filling->draft_path);
    return 0;
}

int64_t cache_filling_end(struct cache_filling *filling, bool is_good)
{
    int64_t gained;

    if (!filling)
        return 0;
    gained = filling->fd < 0 ? 0 : settle(filling, is_good);
    if (filling->lock_fd >= 0) {
        unlink(filling->lock_path);
        close(filling->lock_fd);
    }
    g_free(filling->path);
    g_free(filling->lock_path);
    g_free(filling->draft_path);
    g_free(filling);
    return gained;
}

bool cache_entry_drop_all(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    bool had_any = false;

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = name_join(folder, name);

        had_any |= unlink(path) == 0;
    }
    return had_any;
}
