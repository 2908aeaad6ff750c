/* A SQLite VFS that is preloaded into a real schedd. It takes orders from the folder XP_DISK:
 *
 *     fault   "KIND N": the Nth write or sync from now on goes wrong, and the order is deleted
 *     cut     "PERCENT SEED": when the schedd next starts, that share of the sectors that it never
 *             synced is lost, as after a power cut
 *
 * There it also keeps each file as it was last synced. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECTOR = 512 };
enum fault { NONE, REFUSE, FILL, DIE_BEFORE, DIE_AFTER, DIE_BEFORE_SYNC, FAULT_COUNT };

struct watched {
    sqlite3_io_methods methods; /* first, so that a file's pointer to them leads here */
    const sqlite3_io_methods *real;
    const char *path;
};

static sqlite3_vfs *real_vfs;

static char *order_path(const char *name)
{
    return g_build_filename(g_getenv("XP_DISK"), name, NULL);
}

/* By inode, since a file may be renamed. */
static char *synced_path(const char *path)
{
    struct stat status = { 0 };

    stat(path, &status);
    return g_strdup_printf("%s/synced-%ju", g_getenv("XP_DISK"), (uintmax_t)status.st_ino);
}

static enum fault next_fault(bool is_sync)
{
    static const char *const names[FAULT_COUNT] = {
        "", "refuse", "fill", "die-before", "die-after", "die-before-sync",
    };
    static long seen;
    g_autofree char *path = order_path("fault");
    g_autofree char *order = NULL;
    g_auto(GStrv) words = NULL;
    enum fault fault = REFUSE;

    if (!g_file_get_contents(path, &order, NULL, NULL))
        return NONE;
    words = g_strsplit(order, " ", 2);
    while (fault < DIE_BEFORE_SYNC && strcmp(words[0], names[fault]) != 0)
        fault++;
    if ((fault == DIE_BEFORE_SYNC && !is_sync) || ++seen < strtol(words[1], NULL, 10))
        return NONE;
    seen = 0;
    unlink(path);
    if (fault == DIE_BEFORE || fault == DIE_BEFORE_SYNC)
        raise(SIGKILL);
    return fault;
}

static int on_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    const struct watched *watched = (const struct watched *)file->pMethods;
    enum fault fault = next_fault(false);
    int code;

    if (fault == REFUSE)
        return SQLITE_IOERR_WRITE;
    if (fault == FILL) /* a disk takes whole sectors */
        size = (int)MAX((offset + size / 2) / SECTOR * SECTOR - offset, 0);
    code = size > 0 ? watched->real->xWrite(file, bytes, size, offset) : SQLITE_OK;
    if (fault == DIE_AFTER)
        raise(SIGKILL);
    return fault == FILL ? SQLITE_FULL : code;
}

static int on_sync(sqlite3_file *file, int flags G_GNUC_UNUSED)
{
    const struct watched *watched = (const struct watched *)file->pMethods;
    enum fault fault = next_fault(true);
    g_autofree char *synced = synced_path(watched->path);
    g_autofree char *content = NULL;
    gsize size;

    if (fault == REFUSE || fault == FILL)
        return SQLITE_IOERR_FSYNC;
    if (!g_file_get_contents(watched->path, &content, &size, NULL) ||
        !g_file_set_contents_full(
            synced, content, (gssize)size,
            G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL))
        abort();
    if (fault == DIE_AFTER)
        raise(SIGKILL);
    return SQLITE_OK;
}

static int on_close(sqlite3_file *file)
{
    struct watched *watched = (struct watched *)file->pMethods;
    int code = watched->real->xClose(file);

    g_free(watched);
    return code;
}

static int on_open(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *path, sqlite3_file *file, int flags,
                   int *flags_given)
{
    bool is_new = access(path, F_OK) < 0;
    int code = real_vfs->xOpen(real_vfs, path, file, flags, flags_given);
    g_autofree char *synced = synced_path(path);
    struct watched *watched;

    if (code != SQLITE_OK)
        return code;
    if (is_new)
        unlink(synced);
    watched = g_new(struct watched, 1);
    *watched = (struct watched){ *file->pMethods, file->pMethods, path };
    watched->methods.xWrite = on_write;
    watched->methods.xSync = on_sync;
    watched->methods.xClose = on_close;
    file->pMethods = &watched->methods;
    return code;
}

static void lose_unsynced(const char *name, int percent, GRand *random)
{
    g_autofree char *path = g_build_filename(g_getenv("XPOOL_DIR"), "spool", name, NULL);
    g_autofree char *synced = synced_path(path);
    g_autofree char *old = NULL;
    gsize old_size = 0;
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    off_t size;

    if (fd < 0)
        return;
    size = lseek(fd, 0, SEEK_END);
    g_file_get_contents(synced, &old, &old_size, NULL);
    for (off_t at = 0; at < size; at += SECTOR) {
        char sector[SECTOR] = { 0 };

        if ((gsize)at < old_size)
            memcpy(sector, old + at, MIN(SECTOR, old_size - at));
        if (g_rand_int_range(random, 0, 100) < percent &&
            pwrite(fd, sector, MIN(SECTOR, size - at), at) < 0)
            abort();
    }
    close(fd);
}

static void cut_power_if_ordered(void)
{
    g_autofree char *path = order_path("cut");
    g_autofree char *order = NULL;
    g_autoptr(GRand) random = NULL;
    char *seed;
    int percent;

    if (!g_file_get_contents(path, &order, NULL, NULL))
        return;
    percent = (int)strtol(order, &seed, 10);
    random = g_rand_new_with_seed(strtol(seed, NULL, 10));
    lose_unsynced("queue.db", percent, random);
    lose_unsynced("queue.db-wal", percent, random);
    unlink(path);
}

__attribute__((constructor)) static void install(void)
{
    static sqlite3_vfs vfs;

    if (strcmp(program_invocation_short_name, "xpool-schedd") != 0)
        return;
    cut_power_if_ordered();
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = "faulty";
    vfs.xOpen = on_open;
    sqlite3_vfs_register(&vfs, true);
}
