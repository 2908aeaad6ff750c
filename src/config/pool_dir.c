#include "config/pool_dir.h"

#include <glib.h>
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
