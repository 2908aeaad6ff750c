#include "tools/backup_files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/db.h"
#include "store/db_file.h"
#include "store/wal.h"
#include "transfer/files.h"

/* Which log a database goes with or, if it has none, when it was last changed. */
struct stamp {
    unsigned char header[WAL_HEADER_SIZE];
    struct timespec changed;
};

/* A file that has gone meanwhile is left out. */
static int copy_file(const char *from, const char *to, struct xp_error *err)
{
    struct stat status;
    int source = files_open(from, &status);
    int target;
    int rc = 1;

    unlink(to);
    if (source < 0)
        return errno == ENOENT ? 1 : xp_fail_errno(err, "cannot read %s", from);
    target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (target < 0 || files_copy(source, target, -1) < 0 ||
        fchmod(target, status.st_mode & 0777) < 0)
        rc = xp_fail_errno(err, "cannot copy %s", from);
    if (target >= 0 && close(target) < 0 && rc > 0)
        rc = xp_fail_errno(err, "cannot copy %s", from);
    close(source);
    return rc;
}

static struct stamp stamp_of(const char *path, const char *log_path)
{
    struct stamp stamp = { 0 };
    int log = open(log_path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    if ((log < 0 || read(log, stamp.header, WAL_HEADER_SIZE) < WAL_HEADER_SIZE) &&
        stat(path, &status) == 0)
        stamp.changed = status.st_mtim;
    if (log >= 0)
        close(log);
    return stamp;
}

/* A checkpoint may tear the copy of the file, but only in pages that the log, which is copied next,
 * has too, for as long as the log does not start over. */
static int copy_database(const char *from, const char *to, struct xp_error *err)
{
    g_autofree char *from_log = g_strconcat(from, WAL_SUFFIX, NULL);
    g_autofree char *to_log = g_strconcat(to, WAL_SUFFIX, NULL);
    struct stamp before = stamp_of(from, from_log);
    struct stamp after;

    if (copy_file(from, to, err) < 0 || copy_file(from_log, to_log, err) < 0)
        return -1;
    after = stamp_of(from, from_log);
    if (memcmp(&before, &after, sizeof before) == 0)
        return 1;
    xp_fail(err, "%s keeps changing while it is copied; try again", from);
    return 0;
}

/* A log that was written while it was copied may seem damaged, so that is worth another try. */
static int vet(const char *folder, const char *name, const char *from, struct xp_error *err)
{
    int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool is_sound = db_file_prepare(fd, name, err) == 0;

    close(fd);
    if (!is_sound)
        xp_wrap(err, "%s", from);
    return is_sound;
}

/* Its mode then says that no log goes with it, until a daemon takes it on. */
static int fold_log_in(const char *folder, const char *name, struct xp_error *err)
{
    struct db *db = db_open(folder, name, NULL);
    int rc = 1;

    db_check(db);
    db_script(db, "PRAGMA wal_checkpoint; PRAGMA journal_mode = OFF");
    if (db_failure(db))
        rc = xp_fail(err, "the copy is of no use: %s", db_failure(db)->text);
    db_close(db);
    return rc;
}

static int copy_entry(const char *from_folder, const char *to_folder, const char *name,
                      struct xp_error *err)
{
    g_autofree char *from = g_build_filename(from_folder, name, NULL);
    g_autofree char *to = g_build_filename(to_folder, name, NULL);
    int rc;

    if (!g_str_has_suffix(name, ".db"))
        rc = copy_file(from, to, err);
    else if ((rc = copy_database(from, to, err)) > 0 && (rc = vet(to_folder, name, from, err)) > 0)
        rc = fold_log_in(to_folder, name, err);
    if (rc > 0 && files_sync(to) < 0 && errno != ENOENT)
        return xp_fail_errno(err, "cannot copy %s", from);
    return rc;
}

/* 0 for a file that is not there, which one that cannot be looked at must not pass for. */
static int look_at(const char *path, struct stat *status, struct xp_error *err)
{
    if (stat(path, status) == 0)
        return 1;
    return errno == ENOENT ? 0 : xp_fail_errno(err, "cannot read %s", path);
}

/* A log goes with its database, and stands for a missing one. */
static int copy_if_due(const char *from_folder, const char *to_folder, const char *name,
                       struct xp_error *err)
{
    g_autofree char *path = g_build_filename(from_folder, name, NULL);
    struct stat status;
    int found = look_at(path, &status, err);

    if (found <= 0 || !S_ISREG(status.st_mode))
        return found < 0 ? -1 : 1;
    if (!g_str_has_suffix(name, ".db" WAL_SUFFIX))
        return copy_entry(from_folder, to_folder, name, err);
    path[strlen(path) - strlen(WAL_SUFFIX)] = '\0';
    found = look_at(path, &status, err);
    return found ? found : copy_entry(from_folder, to_folder, strrchr(path, '/') + 1, err);
}

int backup_files(const char *from_folder, const char *to_folder, struct xp_error *err)
{
    g_auto(GStrv) names = files_names(from_folder);
    int rc = 1;

    if (!names)
        return xp_fail_errno(err, "cannot list %s", from_folder);
    for (char **name = names; rc > 0 && *name; name++)
        rc = copy_if_due(from_folder, to_folder, *name, err);
    if (rc > 0 && files_sync(to_folder) < 0)
        return xp_fail_errno(err, "cannot copy %s", from_folder);
    return rc;
}
