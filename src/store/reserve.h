/* reserve.h - room that a database holds on its disk. It lies past the ends of its own two files,
 * so no other program can take it, and SQLite grows into it without knowing. */
#ifndef XP_STORE_RESERVE_H
#define XP_STORE_RESERVE_H

#include <stdint.h>

/* In bytes */
struct disk_room {
    int64_t wanted;    /* what was asked for, or less on a small disk */
    int64_t held;      /* by how much the data can surely grow */
    int64_t unused;    /* of that, what is within the file */
    int64_t log;       /* what the log is to keep within */
    int64_t disk_free; /* which a quota may not allow */
};

/* Call it before any database is opened, since one may have room from before a crash. */
void reserve_outlast_checkpoints(void);
/* NULL if the file cannot be opened. */
struct reserve *reserve_new(int folder_fd, const char *name);
/* Gives the room back. Call it after sqlite3_close(), since it gives up the file's locks. */
void reserve_free(struct reserve *reserve);
/* Takes what it lacks, as far as there is room. `size` is the database's, log included. Where the
 * file system cannot hold room, it is taken to be held. */
struct disk_room reserve_fill(struct reserve *reserve, int64_t wanted, int64_t size,
                              int64_t unused);

#endif
