/* pool_dir.h - which directory holds this host's settings, databases, sockets and logs. */
#ifndef XP_CONFIG_POOL_DIR_H
#define XP_CONFIG_POOL_DIR_H

#include <stdbool.h>

#include "base/error.h"

#define SYSTEM_POOL_DIR "/var/lib/xpool"
#define SYSTEM_POOL_USER "xpool"
/* Root makes this file, in a directory of root's, to say that it is a system pool's. */
#define SYSTEM_POOL_MARK "system"
/* The daemons' own folder, which holds the databases and the host's key. Root never enters it. */
#define SPOOL_FOLDER "spool"
/* In it, from the first invitation on: the pool's other hosts. */
#define MEMBERS_DATABASE "members.db"

/* Inputs that later jobs may want again. Anyone may pass through it, and only the daemons list it.
 */
#define CACHE_FOLDER "cache"

/* XPOOL_DIR, else the system pool's place if there is one, else the personal pool's, as an
 * absolute path. It need not exist. The caller frees it with g_free(). */
char *pool_dir_find(void);
/* Makes it, for its owner alone, unless it exists. */
int pool_dir_create(const char *pool_dir, struct xp_error *err);
bool pool_dir_is_system(const char *pool_dir);
/* Fails unless only root can change the directory, and what its path leads to. */
int pool_dir_check_roots(const char *pool_dir, struct xp_error *err);

#endif
