/* disk.h - measures what a scratch folder holds, in a child, since that can take long. */
#ifndef XP_LAUNCHER_DISK_H
#define XP_LAUNCHER_DISK_H

#include <stdint.h>
#include <sys/types.h>

struct disk_count {
    pid_t pid; /* 0 unless one is under way */
    int fd;
};

/* Leaves pid 0 if it cannot. */
void disk_count_begin(struct disk_count *count, const char *scratch);
/* Once the child has been reaped. Returns KiB, or 0 if it found no answer. */
int64_t disk_count_end(struct disk_count *count);

#endif
