/* backup_files.h - copying the files of a pool's directory while its daemons write them. */
#ifndef XP_TOOLS_BACKUP_FILES_H
#define XP_TOOLS_BACKUP_FILES_H

#include "base/error.h"

/* Copies and syncs a folder's plain files. A database becomes one file that has been checked, with
 * all that was committed before the call. Returns 1, or -1, or 0 if a database's log started over
 * meanwhile, so that the caller must try again. */
int backup_files(const char *from_folder, const char *to_folder, struct xp_error *err);

#endif
