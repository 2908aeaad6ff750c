/* db_file.h - a database as files: making one, and the damage that SQLite would write over. */
#ifndef XP_STORE_DB_FILE_H
#define XP_STORE_DB_FILE_H

#include <sqlite3.h>
#include <stdbool.h>

#include "base/error.h"

#define DB_DAMAGE_ADVICE "restore it from a backup, or move it away to start afresh"

/* As sqlite3_open_v2(), for a path of any length. The folder must stay open as long as the handle.
 * With no folder (-1), the database is in memory. */
int db_file_open(int folder_fd, const char *name, sqlite3 **handle);
bool db_file_lacks_room(sqlite3 *handle);
/* Why the handle's last call failed, and what to do about it. */
void db_file_explain(sqlite3 *handle, struct xp_error *err);
/* Vets a database that syncs each commit, or makes it if it is not there. This process must not
 * have it open, since closing any descriptor of a file gives up its locks. */
int db_file_prepare(int folder_fd, const char *name, struct xp_error *err);

#endif
