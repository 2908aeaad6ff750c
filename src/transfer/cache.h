/* cache.h - the startd's part in the cache of inputs: a folder for each owner, and a bound on all.
 *
 * Several uids serve one owner in turn, so anyone may write in an owner's folder. What keeps others
 * out is that they cannot learn its name. cache_entry.h has the agents' part. */
#ifndef XP_TRANSFER_CACHE_H
#define XP_TRANSFER_CACHE_H

#include <stdint.h>

/* Makes it if need be. The caller frees the path. NULL on failure. */
char *cache_folder(const char *pool_dir, const char *owner);
/* Deletes the least recently used inputs, and returns the bytes that are left. It may block for
 * long, and is safe on any thread. */
int64_t cache_trim(const char *pool_dir, int64_t limit_bytes);

#endif
