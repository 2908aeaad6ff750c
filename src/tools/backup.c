#include "tools/backup.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "client/pool.h"
#include "config/pool_dir.h"
#include "tools/backup_files.h"
#include "transfer/files.h"

enum { TRIES = 10 };

struct result {
    int rc;
    struct xp_error err;
};

static int copy_as(uid_t uid, const char *from, const char *to, struct xp_error *err)
{
    if (chdir(to) < 0 || process_become(uid) < 0)
        return xp_fail_errno(err, "cannot copy %s as its owner", from);
    return backup_files(from, ".", err);
}

/* In a system pool it is the daemons', and root neither follows their links nor parses their
 * files. */
static int copy_spool(const char *from, const char *to, uid_t owner, struct xp_error *err)
{
    struct result *result;
    pid_t pid;
    int rc;

    if (owner == geteuid())
        return backup_files(from, to, err);
    result = mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (result == MAP_FAILED)
        return xp_fail_errno(err, "cannot copy %s", from);
    result->rc = xp_fail(&result->err, "the process that copies %s died", from);
    if ((pid = fork()) == 0) {
        result->rc = copy_as(owner, from, to, &result->err);
        _exit(EXIT_SUCCESS);
    }
    if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0)) < 0)
        rc = xp_fail_errno(err, "cannot copy %s", from);
    else if ((rc = result->rc) <= 0)
        xp_fail(err, "%.*s", (int)sizeof err->text - 1, result->err.text);
    munmap(result, sizeof *result);
    return rc;
}

static int copy_pool(struct client *client, const char *draft, struct xp_error *err)
{
    const char *pool_dir = client_pool_dir(client);
    g_autofree char *from = g_build_filename(pool_dir, SPOOL_FOLDER, NULL);
    g_autofree char *to = g_build_filename(draft, SPOOL_FOLDER, NULL);
    struct stat spool, pool;
    int rc = 0;

    if (stat(from, &spool) < 0 || stat(pool_dir, &pool) < 0)
        return xp_fail_errno(err, "cannot read %s", from);
    if (mkdir(to, 0700) < 0 || (spool.st_uid != geteuid() && chown(to, spool.st_uid, -1) < 0))
        return xp_fail_errno(err, "cannot make the folder %s", to);
    for (int try = 0; try < TRIES && rc == 0; try++) {
        client_keep_queue_log(client);
        if ((rc = copy_spool(from, to, spool.st_uid, err)) > 0)
            rc = backup_files(pool_dir, draft, err);
    }
    if (rc == 0)
        return -1;
    if (rc > 0 && chmod(draft, pool.st_mode & 0755) < 0)
        return xp_fail_errno(err, "cannot set the mode of %s", draft);
    return rc;
}

static int check(const char *pool_dir, const char *folder, struct xp_error *err)
{
    g_autofree char *spool = g_build_filename(pool_dir, SPOOL_FOLDER, NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    struct stat status;

    if (pool_dir_is_system(pool_dir) && geteuid() != 0)
        return xp_fail(err, "only root can back up a system pool");
    if (stat(spool, &status) < 0)
        return errno == ENOENT ? xp_fail(err, "there is no pool in %s to back up", pool_dir)
                               : xp_fail_errno(err, "cannot read %s", spool);
    if (lstat(folder, &status) == 0 &&
        (!S_ISDIR(status.st_mode) || !entries || g_dir_read_name(entries)))
        return xp_fail(err, "%s is there already; name a new folder", folder);
    return 0;
}

int backup_take(struct client *client, const char *folder, struct xp_error *err)
{
    g_autofree char *path = g_canonicalize_filename(folder, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *draft = g_strconcat(path, ".partial-XXXXXX", NULL);
    int rc;

    if (check(client_pool_dir(client), path, err) < 0)
        return -1;
    if (!mkdtemp(draft))
        return xp_fail_errno(err, "cannot make a folder in %s", parent);
    rc = copy_pool(client, draft, err);
    if (rc > 0 && (rename(draft, path) < 0 || files_sync(parent) < 0))
        rc = xp_fail_errno(err, "cannot make the folder %s", path);
    if (rc < 0)
        files_remove(draft);
    return MIN(rc, 0);
}
