#include "supervisor/log_keeper.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

/* Several processes append to a log through descriptors that they inherited, so it is copied and
 * emptied, not renamed. It is emptied even if the copy fails, as it does on a full disk. */
static void start_again(const char *path, off_t from, size_t most_bytes)
{
    g_autofree char *old_path = g_strconcat(path, ".old", NULL);
    int log = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    int old;

    if (log < 0)
        return;
    old = open(old_path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    /* The second takes what came during the first. */
    if (old < 0 || sendfile(old, log, &from, most_bytes) < 0 ||
        sendfile(old, log, &from, most_bytes) < 0)
        unlink(old_path);
    if (ftruncate(log, 0) < 0)
        xp_log("cannot empty %s: %m", path);
    if (old >= 0)
        close(old);
    close(log);
}

void log_keeper_trim(const char *pool_dir, int64_t most_bytes)
{
    g_autofree char *folder = g_build_filename(pool_dir, "log", NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;

        if (g_str_has_suffix(name, ".log") && lstat(path, &status) == 0 &&
            S_ISREG(status.st_mode) && status.st_size > most_bytes)
            start_again(path, status.st_size - most_bytes, most_bytes);
    }
}
