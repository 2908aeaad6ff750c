/* system_pool.h - makes a directory that of a system pool. */
#ifndef XP_TOOLS_SYSTEM_POOL_H
#define XP_TOOLS_SYSTEM_POOL_H

#include "base/error.h"

/* Makes the daemons' account and the directory, where they are missing. */
int system_pool_make(const char *pool_dir, struct xp_error *err);

#endif
