#include "config/pool_dir.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *pool_dir_find(void)
{
    const char *chosen = g_getenv("XPOOL_DIR");

    if (chosen && *chosen)
        return g_canonicalize_filename(chosen, NULL);
    if (pool_dir_is_system(SYSTEM_POOL_DIR))
        return g_strdup(SYSTEM_POOL_DIR);
    /* The host's name keeps apart the pools of hosts that share a home directory. */
    return g_build_filename(g_get_user_state_dir(), "xpool", g_get_host_name(), NULL);
}

int pool_dir_create(const char *pool_dir, struct xp_error *err)
{
    if (g_mkdir_with_parents(pool_dir, 0700) < 0)
        return xp_fail_errno(err, "cannot make the pool's directory %s", pool_dir);
    return 0;
}

bool pool_dir_is_system(const char *pool_dir)
{
    g_autofree char *mark = g_build_filename(pool_dir, SYSTEM_POOL_MARK, NULL);
    struct stat status;

    return lstat(mark, &status) == 0 && status.st_uid == 0;
}

/* A sticky folder such as /tmp may be on the way, since nobody else can replace root's entries. */
static int check_way(const char *path, bool is_last, struct xp_error *err)
{
    g_autofree char *parent = g_path_get_dirname(path);
    struct stat entry;
    struct stat folder;

    if (lstat(path, &entry) < 0 || stat(path, &folder) < 0)
        return xp_fail_errno(err, "cannot look at %s", path);
    if (entry.st_uid != 0 || folder.st_uid != 0 ||
        (folder.st_mode & (S_IWGRP | S_IWOTH) && (is_last || !(folder.st_mode & S_ISVTX))))
        return xp_fail(err, "others than root can change %s", path);
    if (!(folder.st_mode & S_IXOTH))
        return xp_fail(err, "users cannot enter %s", path);
    return strcmp(parent, path) == 0 ? 0 : check_way(parent, false, err);
}

int pool_dir_check_roots(const char *pool_dir, struct xp_error *err)
{
    char *real = realpath(pool_dir, NULL);
    int rc = check_way(pool_dir, true, err) < 0 || (real && check_way(real, true, err) < 0);

    free(real);
    return rc ? xp_wrap(err, "%s cannot hold a system pool", pool_dir) : 0;
}
