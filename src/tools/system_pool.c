#include "tools/system_pool.h"

#include <glib.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/pool_dir.h"

static int make_account(struct xp_error *err)
{
    static const char command[] =
        "/usr/sbin/useradd --system --user-group --no-create-home "
        "--home-dir /nonexistent --shell /usr/sbin/nologin " SYSTEM_POOL_USER;
    g_autoptr(GError) error = NULL;
    g_autofree char *complaint = NULL;

    if (!getpwnam(SYSTEM_POOL_USER))
        g_spawn_command_line_sync(command, NULL, &complaint, NULL, &error);
    if (!getpwnam(SYSTEM_POOL_USER))
        return xp_fail(err, "cannot make the user " SYSTEM_POOL_USER ": %s",
                       error ? error->message : g_strchomp(complaint));
    return 0;
}

/* A personal pool's jobs and files are root's, and so of no use to daemons that are not. */
static int make_directory(const char *pool_dir, struct xp_error *err)
{
    g_autofree char *spool = g_build_filename(pool_dir, SPOOL_FOLDER, NULL);
    struct stat status;

    if (g_file_test(spool, G_FILE_TEST_EXISTS))
        return xp_fail(err, "%s holds a personal pool; name another directory in XPOOL_DIR",
                       pool_dir);
    if (g_mkdir_with_parents(pool_dir, 0755) < 0 || lstat(pool_dir, &status) < 0 ||
        (S_ISDIR(status.st_mode) && status.st_uid == 0 &&
         chmod(pool_dir, (status.st_mode & 07777) | 0755) < 0))
        return xp_fail_errno(err, "cannot make the pool's directory %s", pool_dir);
    return pool_dir_check_roots(pool_dir, err);
}

int system_pool_make(const char *pool_dir, struct xp_error *err)
{
    g_autofree char *mark = g_build_filename(pool_dir, SYSTEM_POOL_MARK, NULL);
    g_autoptr(GError) error = NULL;

    if (geteuid() != 0)
        return xp_fail(err, "only root can make a system pool; without -system you get a personal "
                            "one");
    umask(022);
    if (pool_dir_is_system(pool_dir))
        return make_account(err);
    if (make_directory(pool_dir, err) < 0 || make_account(err) < 0)
        return -1;
    if (!g_file_set_contents_full(mark, "This is the directory of a system pool.\n", -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0644, &error))
        return xp_fail(err, "%s", error->message);
    return 0;
}
