/* reserve.h - room that the schedd holds on the queue's disk, in a file with no content. When the
 * disk is full it spends that room on the ends of the jobs that run, and takes no new work. */
#ifndef XP_SCHEDD_RESERVE_H
#define XP_SCHEDD_RESERVE_H

#include <stdbool.h>
#include <stdint.h>

/* Grows it to this size, or to a quarter of the disk if that is less; false if there is no room.
 * One that has fallen short grows only if as much again is free, so that it does not take back what
 * it has just spent. A file system that cannot hold room for a file always has room. */
bool reserve_fill(const char *path, int64_t size);
/* Gives up a part, since others who write to the disk will take whatever is left over. False if
 * it has nothing more. */
bool reserve_spend(const char *path, int64_t size);

#endif
