/* backup_files.h - copying the files of a pool's directory while its daemons write them. */
#ifndef XP_TOOLS_BACKUP_FILES_H
#define XP_TOOLS_BACKUP_FILES_H

#include "base/error.h"

/* Copies and syncs a folder's plain files. A database becomes one file that has been checked, with
 * all that was committed before the call. Returns 1; or fails with -1, or with 0 if the cause may
 * be that a database was written meanwhile. */
int backup_files(const char *from_folder, const char *to_folder, struct xp_error *err);

#endif
