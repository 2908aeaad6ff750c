#include "store/db_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/reserve.h"
#include "store/wal.h"

enum { SMALLEST_PAGE = 512, LOCK_PATIENCE_MS = 2000 };
/* In a database's header */
enum { PAGE_SIZE_AT = 16, MODE_AT = 18, MODE_WITHOUT_LOG = 1 };
#define MAGIC "SQLite format 3"

static int keep_path(sqlite3_vfs *vfs XP_UNUSED, const char *path, int size, char *full_path)
{
    g_strlcpy(full_path, path, size);
    return SQLITE_OK;
}

static char *short_path(int folder_fd, const char *name)
{
    return g_strdup_printf("/proc/self/fd/%d/./%s", folder_fd, name);
}

/* SQLite takes no path over 512 bytes. So it gets a short one, and is kept from resolving it. */
int db_file_open(int folder_fd, const char *name, sqlite3 **handle)
{
    static sqlite3_vfs vfs;
    g_autofree char *path = folder_fd < 0 ? g_strdup(":memory:") : short_path(folder_fd, name);
    int code;

    if (!vfs.zName) {
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which takes a lock for each allocation */
        reserve_outlast_checkpoints();
        vfs = *sqlite3_vfs_find(NULL);
        vfs.zName = "short-paths";
        vfs.xFullPathname = keep_path;
        sqlite3_vfs_register(&vfs, false);
    }
    code = sqlite3_open_v2(
        path, handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, vfs.zName);
    if (code != SQLITE_OK)
        return code;
    sqlite3_busy_timeout(*handle, LOCK_PATIENCE_MS);
    /* Exclusive locking keeps the WAL's index in this process, which makes it safe on NFS. */
    return sqlite3_exec(*handle, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
}

static int last_errno(sqlite3_file *file)
{
    int code = 0;

    if (file && file->pMethods)
        file->pMethods->xFileControl(file, SQLITE_FCNTL_LAST_ERRNO, &code);
    return code;
}

/* sqlite3_system_errno() is not set by a commit that fails, so the files are asked first. */
static int system_cause(sqlite3 *handle)
{
    sqlite3_file *log = NULL;
    sqlite3_file *file = NULL;

    sqlite3_file_control(handle, NULL, SQLITE_FCNTL_JOURNAL_POINTER, &log);
    sqlite3_file_control(handle, NULL, SQLITE_FCNTL_FILE_POINTER, &file);
    if (last_errno(log))
        return last_errno(log);
    return last_errno(file) ? last_errno(file) : sqlite3_system_errno(handle);
}

/* SQLite knows only a write's ENOSPC for what it is, and not a quota, or a sync's over NFS. */
bool db_file_lacks_room(sqlite3 *handle)
{
    int cause = sqlite3_errcode(handle) == SQLITE_IOERR ? system_cause(handle) : 0;

    return sqlite3_errcode(handle) == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT;
}

void db_file_explain(sqlite3 *handle, struct xp_error *err)
{
    const char *cause = sqlite3_errmsg(handle);

    switch (sqlite3_errcode(handle)) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        xp_fail(err, "%s; " DB_DAMAGE_ADVICE, cause);
        break;
    case SQLITE_FULL:
        xp_fail(err, "the disk is full; make room there");
        break;
    case SQLITE_BUSY:
        xp_fail(err, "%s; end the other program that has it open", cause);
        break;
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        xp_fail(err, "%s (%s)", cause, g_strerror(system_cause(handle)));
        break;
    default:
        xp_fail(err, "%s", cause);
    }
}

/* It gets its name once it has a page, so an empty file is never one that a crash left. */
static int create(int folder_fd, const char *name, struct xp_error *err)
{
    g_autofree char *draft = g_strconcat(name, ".new", NULL);
    sqlite3 *handle;
    int rc = 0;

    unlinkat(folder_fd, draft, 0);
    if (db_file_open(folder_fd, draft, &handle) != SQLITE_OK ||
        sqlite3_exec(handle, "PRAGMA journal_mode = OFF; PRAGMA journal_mode = WAL", NULL, NULL,
                     NULL) != SQLITE_OK) {
        db_file_explain(handle, err);
        rc = -1;
    }
    sqlite3_close(handle);
    if (rc == 0 && renameat(folder_fd, draft, folder_fd, name) < 0)
        return xp_fail_errno(err, "cannot make it");
    return rc;
}

struct content {
    char *bytes;
    gsize size;
};

static int fail_as_cut_short(intmax_t size, struct xp_error *err)
{
    return xp_fail(err, "it is cut short, at %jd bytes; " DB_DAMAGE_ADVICE, size);
}

static int vet(int folder_fd, const char *name, int fd, struct content log, struct xp_error *err)
{
    unsigned char start[SMALLEST_PAGE];
    ssize_t size;
    size_t page_size;
    struct stat status;
    bool is_database;

    if (fd < 0 && log.size > 0)
        return xp_fail(err,
                       "it is missing, but %s" WAL_SUFFIX " is there; put it back, or move "
                       "that away too",
                       name);
    if (fd < 0)
        return create(folder_fd, name, err);
    if ((size = pread(fd, start, sizeof start, 0)) < 0 || fstat(fd, &status) < 0)
        return xp_fail_errno(err, "cannot read it");
    if (size < SMALLEST_PAGE)
        return fail_as_cut_short(size, err);
    is_database = memcmp(start, MAGIC, sizeof MAGIC) == 0;
    page_size = (size_t)start[PAGE_SIZE_AT] << 8;
    /* SQLite would read zeros for the rest of the page. Only a checkpoint leaves a part of one. */
    if (is_database && log.size == 0 && page_size > 0 && status.st_size % (off_t)page_size != 0)
        return fail_as_cut_short(status.st_size, err);
    /* A backup is in that mode. SQLite would write the log's pages into it all the same. */
    if (is_database && log.size > 0 && start[MODE_AT] == MODE_WITHOUT_LOG)
        return xp_fail(err,
                       "%s" WAL_SUFFIX " is the log of another database, such as one that this "
                       "has replaced; move the log away",
                       name);
    if (wal_is_damaged((unsigned char *)log.bytes, log.size, page_size))
        return xp_fail(err,
                       "its log, %s" WAL_SUFFIX ", is damaged; restore both from a backup, or "
                       "move the log away and lose the latest changes",
                       name);
    return 0;
}

int db_file_prepare(int folder_fd, const char *name, struct xp_error *err)
{
    g_autofree char *log_name = g_strconcat(name, WAL_SUFFIX, NULL);
    g_autofree char *log_path = short_path(folder_fd, log_name);
    g_autoptr(GError) error = NULL;
    struct content log = { 0 };
    int fd = openat(folder_fd, name, O_RDONLY | O_CLOEXEC);
    int rc;

    if (fd < 0 && errno != ENOENT)
        return xp_fail_errno(err, "cannot open it");
    if (g_file_get_contents(log_path, &log.bytes, &log.size, &error) ||
        error->code == G_FILE_ERROR_NOENT)
        rc = vet(folder_fd, name, fd, log, err);
    else
        rc = xp_fail(err, "its log: %s", error->message);
    if (fd >= 0)
        close(fd);
    g_free(log.bytes);
    return rc;
}
