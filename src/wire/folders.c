#include "wire/folders.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/launch.h"
#include "config/pool_dir.h"

static const struct folder {
    const char *name;
    mode_t system_mode;
    bool is_the_daemons; /* else root's */
} folders[] = {
    { SPOOL_FOLDER, 0700, true },
    { CACHE_FOLDER, 0711, true },
    { SCRATCH_FOLDER, 0711, false },
};

/* Only root can write in a system pool's directory, so nobody else chose what these paths name. */
static int hand_over(const char *path, const struct folder *folder, uid_t daemon_uid)
{
    if (chown(path, folder->is_the_daemons ? daemon_uid : 0, 0) < 0)
        return -1;
    return chmod(path, folder->system_mode);
}

int folders_make(const char *pool_dir, const struct trust *trust, struct xp_error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(pool_dir, folders[i].name, NULL);

        if ((mkdir(path, 0700) < 0 && errno != EEXIST) ||
            (trust->is_system && hand_over(path, &folders[i], trust->daemon_uid) < 0))
            return xp_fail_errno(err, "cannot make the folder %s", path);
    }
    return 0;
}
