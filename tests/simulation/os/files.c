#include "simulation/os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/process.h"
#include "simulation/chance.h"
#include "simulation/os/descriptor.h"
#include "simulation/os/stand_in.h"
#include "simulation/tally.h"

/* Writes only ever append. */
struct open_file {
    struct description description;
    struct file *file;
    size_t offset;
};

static GTree *files;

struct file *file_at(const char *path)
{
    struct file *file = files ? g_tree_lookup(files, path) : NULL;

    if (!file)
        errno = ENOENT;
    return file;
}

struct file *file_store(const char *path, const char *text)
{
    struct file *file = g_new(struct file, 1);

    if (!files)
        files = g_tree_new((GCompareFunc)strcmp);
    *file = (struct file){ g_string_new(text), .synced = strlen(text) };
    g_tree_insert(files, g_strdup(path), file);
    return file;
}

static gboolean lose_unsynced(void *path UNUSED, void *value, void *host)
{
    struct file *file = value;

    if (file->writer == host && file->text->len > file->synced) {
        file->synced = chance_between((int64_t)file->synced, (int64_t)file->text->len - 1);
        g_string_truncate(file->text, file->synced);
        TALLY("Disk: a file lost what was not synced");
    }
    return FALSE;
}

void files_lose_power(const struct host *host)
{
    g_tree_foreach(files, lose_unsynced, (void *)host);
}

/* By name */

static bool is_folder(const char *path)
{
    return g_str_has_prefix(path, WORLD_ROOT) && !strchr(strrchr(path, '/'), '.');
}

/* models/spawning.c answers for the second. */
static bool is_blank(const char *path)
{
    return strcmp(path, "/dev/null") == 0 || strcmp(path, PROCESS_CHILDREN_PATH) == 0;
}

static void describe(const struct file *file, struct stat *status)
{
    *status = (struct stat){ .st_mode = (file ? S_IFREG : S_IFDIR) | ACCESSPERMS,
                             .st_ino = (uintptr_t)file,
                             .st_size = file ? (off_t)file->text->len : 0 };
}

STAND_IN(stat);
int stand_in_stat(const char *restrict path, struct stat *restrict status)
{
    describe(file_at(path), status);
    return file_at(path) || is_folder(path) ? 0 : -1;
}

STAND_IN(access);
int stand_in_access(const char *path, int mode UNUSED)
{
    return is_folder(path) || is_blank(path) || file_at(path) ? 0 : -1;
}

STAND_IN(g_file_test);
gboolean stand_in_g_file_test(const char *path, GFileTest test)
{
    return file_at(path) ? (test & ~G_FILE_TEST_IS_DIR) != 0
                         : is_folder(path) && test & (G_FILE_TEST_IS_DIR | G_FILE_TEST_EXISTS);
}

STAND_IN(realpath);
char *stand_in_realpath(const char *restrict path, char *restrict place UNUSED)
{
    return strdup(path);
}

STAND_IN(mkdir);
int stand_in_mkdir(const char *path UNUSED, mode_t mode UNUSED)
{
    return 0;
}

STAND_IN(unlink);
int stand_in_unlink(const char *path)
{
    return file_at(path) && g_tree_remove(files, path) ? 0 : -1;
}

STAND_IN(rename);
int stand_in_rename(const char *from, const char *to)
{
    if (!file_at(from))
        return -1;
    g_tree_insert(files, g_strdup(to), file_at(from));
    return stand_in_unlink(from);
}

STAND_IN(g_file_get_contents);
gboolean stand_in_g_file_get_contents(const char *path, char **text, gsize *size, GError **error)
{
    const struct file *file = file_at(path);

    *text = file ? g_memdup2(file->text->str, file->text->len + 1) : NULL;
    if (file && size)
        *size = file->text->len;
    if (!file)
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "there is no such file");
    return file != NULL;
}

STAND_IN(g_file_set_contents_full);
gboolean stand_in_g_file_set_contents_full(const char *path, const char *text, gssize size,
                                           GFileSetContentsFlags flags UNUSED, int mode UNUSED,
                                           GError **error UNUSED)
{
    g_autofree char *whole = size < 0 ? g_strdup(text) : g_strndup(text, size);

    process_pass(POINT_BEFORE_SYNC);
    file_store(path, whole);
    process_pass(POINT_AFTER_SYNC);
    return TRUE;
}

/* Its callers only ever read. */
STAND_IN(fopen);
FILE *stand_in_fopen(const char *restrict path, const char *restrict mode UNUSED)
{
    const struct file *file = file_at(path);

    return file ? fmemopen(file->text->str, file->text->len, "r") : NULL;
}

/* By descriptor */

static ssize_t copy_out(const struct file *file, void *bytes, size_t size, size_t offset)
{
    size_t count = offset < file->text->len ? MIN(size, file->text->len - offset) : 0;

    if (count > 0)
        memcpy(bytes, file->text->str + offset, count);
    return (ssize_t)count;
}

static ssize_t read_file(struct description *description, void *bytes, size_t size)
{
    struct open_file *opened = (struct open_file *)description;
    ssize_t count = copy_out(opened->file, bytes, size, opened->offset);

    opened->offset += count;
    return count;
}

static ssize_t write_file(struct description *description, const void *bytes, size_t size)
{
    struct open_file *opened = (struct open_file *)description;
    struct file *file = opened->file;
    bool is_full = world_now_us < self->host->disk_full_until_us;
    size_t part = is_full && chance_one_in(2) ? 0 : chance_between(0, (int64_t)size);

    file->writer = self->host;
    g_string_append_len(file->text, bytes, (gssize)part);
    process_pass(POINT_IN_WRITE);
    if (is_full) {
        TALLY("Disk: a write found no room");
        errno = ENOSPC;
        size = part;
    }
    g_string_append_len(file->text, (const char *)bytes + part, (gssize)(size - part));
    opened->offset = file->text->len;
    return is_full && size == 0 ? -1 : (ssize_t)size;
}

static void close_file(struct description *description)
{
    struct file *file = ((struct open_file *)description)->file;

    if (file->lock_holder == description)
        file->lock_holder = NULL;
}

static const struct description_kind file_kind = { description_is_always_readable, read_file,
                                                   write_file, .close = close_file };

static struct file *file_of(int fd)
{
    const struct open_file *opened = descriptor_find(fd, &file_kind);

    return opened ? opened->file : NULL;
}

STAND_IN(open);
int stand_in_open(const char *path, int flags, ...)
{
    struct open_file opened = { { .kind = &file_kind }, .file = file_at(path) };

    if (is_blank(path) || is_folder(path))
        return descriptor_add_null();
    if (!opened.file && !(flags & O_CREAT))
        return -1;
    if (!opened.file || flags & O_TRUNC)
        opened.file = file_store(path, "");
    return descriptor_add(g_memdup2(&opened, sizeof opened));
}

STAND_IN(fstat);
int stand_in_fstat(int fd, struct stat *status)
{
    describe(file_of(fd), status);
    return 0;
}

STAND_IN(pread);
ssize_t stand_in_pread(int fd, void *bytes, size_t size, off_t offset)
{
    return file_of(fd) ? copy_out(file_of(fd), bytes, size, offset) : 0;
}

/* Its one caller asks where a write has ended. */
STAND_IN(lseek);
off_t stand_in_lseek(int fd, off_t offset UNUSED, int whence UNUSED)
{
    const struct open_file *opened = descriptor_find(fd, &file_kind);

    return opened ? (off_t)opened->offset : -1;
}

STAND_IN(flock);
int stand_in_flock(int fd, int operation UNUSED)
{
    struct file *file = file_of(fd);

    while (file && file->lock_holder)
        process_sleep(10 * MILLISECOND);
    if (file)
        file->lock_holder = descriptor_find(fd, NULL);
    return 0;
}

STAND_IN(fdatasync);
int stand_in_fdatasync(int fd)
{
    struct file *file = file_of(fd);

    if (!file)
        return 0;
    process_pass(POINT_BEFORE_SYNC);
    file->synced = file->text->len;
    if (file->on_sync)
        file->on_sync(file);
    process_pass(POINT_AFTER_SYNC);
    return 0;
}

STAND_IN(fsync);
int stand_in_fsync(int fd)
{
    return stand_in_fdatasync(fd);
}
