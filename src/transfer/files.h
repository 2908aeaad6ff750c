/* files.h - the few things that both agents do with files and folders. All of them may block, and
 * those without a mishap set errno. */
#ifndef XP_TRANSFER_FILES_H
#define XP_TRANSFER_FILES_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "transfer/mishap.h"

typedef int files_visit_fn(void *context, const char *path, const char *name,
                           const struct stat *status, struct mishap *mishap);

/* Visits path as `name`, and then all that is in it. Links are followed. Within a folder it passes
 * over xpool's own files, links that dangle or loop, what is neither a file nor a folder, and what
 * is deleted meanwhile. */
int files_walk(const char *path, const char *name, files_visit_fn *visit, void *context,
               struct mishap *mishap);
/* The same, for a path that may itself have been deleted. */
int files_walk_if_there(const char *path, const char *name, files_visit_fn *visit, void *context,
                        struct mishap *mishap);
/* The names in a folder, for g_strfreev(). NULL, with errno, if it cannot be read to its end. */
char **files_names(const char *path);
/* The same, but a folder that is missing or forbidden has none. Any other fault, which must
 * not pass for an empty folder, gives NULL. */
char **files_list(const char *path, struct mishap *mishap);
/* As stat(), and by the same rule: what is missing or forbidden leaves *status zeroed. */
int files_look_at(const char *path, struct stat *status, struct mishap *mishap);
/* As open(), but it does not wait for the other end of a FIFO. */
int files_open_unblocked(const char *path, int flags);
/* Opens a regular file for reading, and fails on anything else without waiting for it. */
int files_open(const char *path, struct stat *status);
/* Opens, and makes if need be, the folder that a relative path is in, through no link. */
int files_enter(const char *base, const char *path);
/* Opens a new file there, in place of any other. */
int files_create(const char *base, const char *path, mode_t mode);
int files_write(int fd, const void *bytes, size_t size);
/* As sendfile(), for any regular file. */
ssize_t files_send(int from_fd, off_t *offset, int to_fd, size_t most);
/* Appends all of one file to another. It gives up once stop_fd, which may be -1, can be read. */
int files_copy(int from_fd, int to_fd, int stop_fd);
/* Its first bytes, up to `most`, as a string that the caller frees. Empty if it cannot be read. */
char *files_read(const char *path, size_t most);
/* The same, but NULL if descriptors have run out, which must not pass for an empty file. */
char *files_try_to_read(const char *path, size_t most, struct mishap *mishap);
/* What may still be written on its file system; INT64_MAX if that is not known. */
int64_t files_free_bytes(const char *path);
/* Waits, and returns false as soon as stop_fd can be read. */
bool files_pause(int stop_fd, int pause_ms);
/* The boot time from which a write would give the file another time than that, or 0 if it is past.
 * Several files should share one wait: if their server's clock is ahead, each costs a tick. */
int64_t files_tick_end_us(const struct stat *status);
void files_wait_until(int64_t boot_us);
/* Both, for one file. */
void files_outwait_tick(const struct stat *status);
int files_sync(const char *path);
/* Syncs its folder, without which a crash may lose a new file whole. */
int files_sync_name(const char *path);
/* Deletes it and all in it, as far as it can, and follows no link. */
void files_remove(const char *path);

#endif
