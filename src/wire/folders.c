#include "wire/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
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

/* A database syncs only its own folder, and those above it may be as new. */
static void sync_names(const char *path)
{
    g_autofree char *folder = g_strdup(path);

    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        int fd;

        slash[1] = '\0';
        if ((fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0) {
            fsync(fd);
            close(fd);
        }
    }
}

int folders_make(const char *pool_dir, const struct trust *trust, struct xp_error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(pool_dir, folders[i].name, NULL);
        bool is_new = mkdir(path, 0700) == 0;

        if ((!is_new && errno != EEXIST) ||
            (trust->is_system && hand_over(path, &folders[i], trust->daemon_uid) < 0))
            return xp_fail_errno(err, "cannot make the folder %s", path);
        if (is_new && strcmp(folders[i].name, SPOOL_FOLDER) == 0)
            sync_names(path);
    }
    return 0;
}
