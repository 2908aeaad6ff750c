#include "store/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/wal.h"

enum { SHARE_OF_DISK = 8, LARGEST_LOG = 8 << 20, STEPS = 16 };
enum { MOST_BOOKKEEPING = 1 << 20 }; /* of a file's blocks, those that are not for its content */

struct reserve {
    int fd;
    int log_fd;
};

/* A checkpoint cuts the file to the size that it has, which would free the room past its end. */
static int truncate_if_it_differs(int fd, off_t size)
{
    struct stat status;

    return fstat(fd, &status) == 0 && status.st_size == size ? 0 : ftruncate(fd, size);
}

void reserve_outlast_checkpoints(void)
{
    sqlite3_vfs *vfs = sqlite3_vfs_find("unix");

    vfs->xSetSystemCall(vfs, "ftruncate", (sqlite3_syscall_ptr)truncate_if_it_differs);
}

struct reserve *reserve_new(int folder_fd, const char *name)
{
    g_autofree char *log_name = g_strconcat(name, WAL_SUFFIX, NULL);
    struct reserve reserve = { .log_fd = openat(folder_fd, log_name, O_WRONLY | O_CLOEXEC) };

    if (reserve.log_fd < 0)
        return NULL;
    if ((reserve.fd = openat(folder_fd, name, O_WRONLY | O_CLOEXEC)) < 0) {
        close(reserve.log_fd);
        return NULL;
    }
    return g_memdup2(&reserve, sizeof reserve);
}

void reserve_free(struct reserve *reserve)
{
    if (!reserve)
        return;
    TEMP_FAILURE_RETRY(ftruncate(reserve->fd, lseek(reserve->fd, 0, SEEK_END)));
    close(reserve->fd);
    close(reserve->log_fd);
    g_free(reserve);
}

static int64_t allocated(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 ? status.st_blocks * S_BLKSIZE : 0;
}

static bool finds_room(int fd, int64_t start, int64_t end)
{
    return TEMP_FAILURE_RETRY(fallocate(fd, FALLOC_FL_KEEP_SIZE, start, end - start)) == 0 ||
           (errno != ENOSPC && errno != EDQUOT);
}

/* Returns how far the file can grow. It takes a step more than it needs, so as to ask seldom. */
static int64_t allocate(int fd, int64_t size, int64_t step)
{
    int64_t had = allocated(fd);

    if (had >= size)
        return had;
    if (finds_room(fd, 0, size + step))
        return size + step;
    /* XFS wants free room for all of a range, even for what the file has already. */
    if (had > MOST_BOOKKEEPING)
        finds_room(fd, had - MOST_BOOKKEEPING, size + step);
    return allocated(fd);
}

struct disk_room reserve_fill(struct reserve *reserve, int64_t wanted, int64_t size, int64_t unused)
{
    struct disk_room room = { wanted, .unused = unused, .disk_free = INT64_MAX };
    int64_t used = size - unused;
    struct statvfs disk;

    if (fstatvfs(reserve->fd, &disk) == 0 && disk.f_blocks > 0) {
        room.wanted = MIN(wanted, (int64_t)(disk.f_blocks * disk.f_frsize / SHARE_OF_DISK));
        room.disk_free = (int64_t)((geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize);
    }
    room.log = MIN(room.wanted, LARGEST_LOG);
    if (allocate(reserve->log_fd, room.log, 0) >= room.log)
        room.held =
            allocate(reserve->fd, MAX(size, used + room.wanted), room.wanted / STEPS) - used;
    return room;
}
