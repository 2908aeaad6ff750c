#include "transfer/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/pool_dir.h"
#include "transfer/names.h"

#define KEY_FILE "cache.key"

struct cached {
    char *path; /* within the cache */
    int64_t bytes;
    int64_t used_ns;
};

static char *secret_key(const char *pool_dir)
{
    g_autofree char *path = g_build_filename(pool_dir, SPOOL_FOLDER, KEY_FILE, NULL);
    g_autofree char *key = NULL;
    guchar random[32];

    if (g_file_get_contents(path, &key, NULL, NULL) && *key)
        return g_steal_pointer(&key);
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return NULL;
    g_free(key);
    key = g_base64_encode(random, sizeof random);
    if (!g_file_set_contents_full(path, key, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL))
        return NULL;
    return g_steal_pointer(&key);
}

char *cache_folder(const char *pool_dir, const char *owner)
{
    g_autofree char *key = secret_key(pool_dir);
    g_autofree char *name = key ? name_digest(key, owner) : NULL;
    g_autofree char *path = g_build_filename(pool_dir, CACHE_FOLDER, name, NULL);

    if (!name || g_mkdir_with_parents(path, 0700) < 0 || chmod(path, 0777) < 0)
        return NULL;
    return g_steal_pointer(&path);
}

static DIR *open_folder(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    return fd < 0 ? NULL : fdopendir(fd);
}

static void list_folder(int cache, const char *name, GArray *files)
{
    DIR *folder = open_folder(cache, name);
    struct stat status;

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            !S_ISDIR(status.st_mode)) {
            struct cached file = {
                .path = name_join(name, entry->d_name),
                .bytes = status.st_size,
                .used_ns = CLAMP(status.st_mtim.tv_sec, 0, UINT32_MAX) * INT64_C(1000000000) +
                           status.st_mtim.tv_nsec,
            };

            g_array_append_val(files, file);
        }
    }
    closedir(folder);
}

static int latest_first(const void *a, const void *b)
{
    const struct cached *first = a;
    const struct cached *second = b;

    return (first->used_ns < second->used_ns) - (first->used_ns > second->used_ns);
}

/* Keeps each that still fits, so one file above the limit does not push out all others. */
static int64_t keep_latest(int cache, GArray *files, int64_t limit_bytes)
{
    int64_t kept_bytes = 0;

    g_array_sort(files, latest_first);
    for (guint i = 0; i < files->len; i++) {
        struct cached *file = &g_array_index(files, struct cached, i);

        if (limit_bytes > 0 && file->bytes <= limit_bytes - kept_bytes)
            kept_bytes += file->bytes;
        else
            unlinkat(cache, file->path, 0);
        g_free(file->path);
    }
    return kept_bytes;
}

int64_t cache_trim(const char *pool_dir, int64_t limit_bytes)
{
    g_autofree char *path = g_build_filename(pool_dir, CACHE_FOLDER, ".", NULL);
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct cached));
    DIR *cache = open_folder(AT_FDCWD, path);
    int64_t kept_bytes;

    if (!cache)
        return 0;
    for (const struct dirent *entry; (entry = readdir(cache));) {
        if (entry->d_name[0] != '.')
            list_folder(dirfd(cache), entry->d_name, files);
    }
    kept_bytes = keep_latest(dirfd(cache), files, limit_bytes);
    closedir(cache);
    return kept_bytes;
}
