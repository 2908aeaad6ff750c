/* pool_dir.h - which directory holds this host's settings, databases, sockets and logs. */
#ifndef XP_CONFIG_POOL_DIR_H
#define XP_CONFIG_POOL_DIR_H

#include "base/error.h"

/* XPOOL_DIR, else the personal pool's place, as an absolute path. It need not exist. The caller
 * frees it with g_free(). */
char *pool_dir_find(void);
/* Makes it, for its owner alone, unless it exists. */
int pool_dir_create(const char *pool_dir, struct xp_error *err);

#endif
