/* wal.h - what xpool itself reads of SQLite's write-ahead log.
 *
 * SQLite takes the first frame whose checksum is wrong for the end of the log, as it is after a
 * crash, and then writes over the rest. If the cause is damage, that drops commits in silence. */
#ifndef XP_STORE_WAL_H
#define XP_STORE_WAL_H

#include <stdbool.h>
#include <stddef.h>

#define WAL_SUFFIX "-wal"

/* It changes whenever the log starts over. */
enum { WAL_HEADER_SIZE = 32 };

/* Whether a transaction was begun after a commit that SQLite would drop. Where each commit is
 * synced, no crash leaves a log so. Damage to the last transaction cannot be told from a crash. */
bool wal_is_damaged(const unsigned char *log, size_t size, size_t page_size);

#endif
