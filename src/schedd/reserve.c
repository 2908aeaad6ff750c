#include "schedd/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { SHARE_OF_DISK = 4, PARTS = 8 };

struct disk {
    int64_t reserve;
    int64_t free;
};

static struct disk disk_of(int fd, int64_t size)
{
    struct statvfs disk;

    if (fstatvfs(fd, &disk) < 0 || disk.f_blocks == 0)
        return (struct disk){ size, INT64_MAX };
    return (struct disk){ MIN(size, (int64_t)(disk.f_blocks * disk.f_frsize / SHARE_OF_DISK)),
                          (int64_t)((geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize) };
}

/* Only trying tells of a quota. A try that fails may take all that is free for a moment, so it is
 * not made where it must fail. */
static bool has_room_for(int fd, int64_t held, int64_t size, struct disk disk)
{
    if (size - held > disk.free)
        return false;
    return size <= held || TEMP_FAILURE_RETRY(fallocate(fd, 0, 0, size)) == 0 ||
           (errno != ENOSPC && errno != EDQUOT);
}

bool reserve_fill(const char *path, int64_t size)
{
    struct stat status = { 0 };
    bool was_there = stat(path, &status) == 0;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int64_t held = status.st_size;
    struct disk disk;
    bool has_room;

    if (fd < 0)
        return size == 0 || (errno != ENOSPC && errno != EDQUOT);
    disk = disk_of(fd, size);
    has_room = has_room_for(
        fd, held, was_there && held < disk.reserve ? 2 * disk.reserve : disk.reserve, disk);
    if (has_room && fstat(fd, &status) == 0)
        held = MIN(status.st_size, disk.reserve);
    has_room &= ftruncate(fd, held) == 0;
    close(fd);
    return has_room;
}

bool reserve_spend(const char *path, int64_t size)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    struct stat status;
    bool spends;

    if (fd < 0)
        return false;
    spends = fstat(fd, &status) == 0 && status.st_size > 0 &&
             ftruncate(fd, MAX(status.st_size - disk_of(fd, size).reserve / PARTS - 1, 0)) == 0;
    close(fd);
    return spends;
}
