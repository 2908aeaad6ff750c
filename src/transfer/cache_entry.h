/* cache_entry.h - an agent's part in the cache of inputs; cache.h has the startd's.
 *
 * An entry is named for one version of one file, and never changes. Jobs get copies, so none can
 * spoil it. A cache that fails only costs time, so nothing here reports an error. */
#ifndef XP_TRANSFER_CACHE_ENTRY_H
#define XP_TRANSFER_CACHE_ENTRY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The caller frees it. */
char *cache_entry_path(const char *folder, const char *schedd, const char *version);
/* Opens it for reading and marks it as used, or returns -1. */
int cache_entry_open(const char *path, int64_t size);

struct cache_filling;

/* NULL if the entry is not to be made. *is_taken then says whether another run is making it. */
struct cache_filling *cache_filling_begin(const char *pool_dir, const char *path, int64_t size,
                                          bool *is_taken);
/* Tells it that the job's copy, fd, has grown by size. Accepts NULL. */
void cache_filling_follow(struct cache_filling *filling, int fd, size_t size);
/* Instead, either of these fills it with the whole file that is open as fd. The first moves it from
 * `path` and closes it to other uids. It fails if it cannot, if the file has another name too, and
 * under a slot uid, which the owner's next job may not have and another owner's may. */
bool cache_filling_adopt(struct cache_filling *filling, const char *path, int fd);
void cache_filling_copy(struct cache_filling *filling, int fd);
/* Frees it, and returns how many bytes the cache has gained. Accepts NULL. */
int64_t cache_filling_end(struct cache_filling *filling, bool is_good);

/* Deletes the folder's entries, and returns whether it had any. */
bool cache_entry_drop_all(const char *folder);

#endif
