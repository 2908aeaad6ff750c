#include "startd/value_log.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "transfer/files.h"

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"

struct value_log {
    char *path;
    char *new_path;
    char *boot; /* the file starts with it */
    int fd;
};

struct value_log *value_log_new(const char *spool_dir)
{
    struct value_log *log = g_new(struct value_log, 1);

    *log = (struct value_log){ .path = g_build_filename(spool_dir, "values.log", NULL),
                               .new_path = g_build_filename(spool_dir, "values.new", NULL),
                               .fd = -1 };
    if (!g_file_get_contents(BOOT_ID_PATH, &log->boot, NULL, NULL))
        log->boot = g_strdup("");
    return log;
}

static void close_file(struct value_log *log)
{
    if (log->fd >= 0)
        close(log->fd);
    log->fd = -1;
}

void value_log_free(struct value_log *log)
{
    close_file(log);
    g_free(log->path);
    g_free(log->new_path);
    g_free(log->boot);
    g_free(log);
}

GBytes *value_log_read(const struct value_log *log)
{
    g_autofree char *bytes = NULL;
    gsize size;

    if (!g_file_get_contents(log->path, &bytes, &size, NULL) || !g_str_has_prefix(bytes, log->boot))
        return g_bytes_new(NULL, 0);
    return g_bytes_new(bytes + strlen(log->boot), size - strlen(log->boot));
}

static int start_over(struct value_log *log, const struct frame_buffer *records)
{
    close_file(log);
    if (records->size == 0) {
        unlink(log->path);
        return 0;
    }
    if ((log->fd = open(log->new_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) < 0 ||
        files_write(log->fd, log->boot, strlen(log->boot)) < 0 ||
        files_write(log->fd, records->data, records->size) < 0)
        return -1;
    return rename(log->new_path, log->path);
}

int value_log_write(struct value_log *log, const struct frame_buffer *records, bool replaces,
                    struct xp_error *err)
{
    if ((replaces ? start_over(log, records) : files_write(log->fd, records->data, records->size)) <
        0)
        return xp_fail_errno(err, "the startd cannot write %s", log->path);
    return 0;
}
