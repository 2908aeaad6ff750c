#include "agent/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "transfer/files.h"

enum { READ_SIZE = 256 << 10 };

struct batch {
    GString *text;
    GArray *ends;   /* size_t: where each event ends in the text */
    guint found;    /* how many of the events are in the file already */
    size_t present; /* how much of the text is */
};

static void compose(struct batch *batch, const struct log_entry *entries, size_t count)
{
    *batch = (struct batch){ g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(size_t)), 0, 0 };
    for (size_t i = 0; i < count; i++) {
        for (int job = 0; job < entries[i].count; job++) {
            log_entry_print(batch->text, &entries[i], job);
            g_array_append_val(batch->ends, batch->text->len);
        }
    }
}

static size_t next_event_size(const struct batch *batch)
{
    if (batch->found == batch->ends->len)
        return 0;
    return g_array_index(batch->ends, size_t, batch->found) - batch->present;
}

/* Returns how much of the window is done with: all but what may be the start of the next event.
 * Other writers' events may stand between ours. */
static size_t find_events(struct batch *batch, const GString *window)
{
    size_t at = 0;
    size_t size;

    while ((size = next_event_size(batch)) > 0) {
        const char *match =
            memmem(window->str + at, window->len - at, batch->text->str + batch->present, size);

        if (!match)
            return window->len - at > size ? window->len - size : at;
        at = match - window->str + size;
        batch->present += size;
        batch->found++;
    }
    return at;
}

static void find_torn_event(struct batch *batch, const GString *tail)
{
    for (size_t at = 0; at < tail->len; at++) {
        if ((at == 0 || tail->str[at - 1] == '\n') && tail->len - at < next_event_size(batch) &&
            memcmp(tail->str + at, batch->text->str + batch->present, tail->len - at) == 0) {
            batch->present += tail->len - at;
            return;
        }
    }
}

/* If every event is present, *offset is left at the end of the last. */
static int skip_present(int fd, int64_t *offset, struct batch *batch)
{
    GString *window = g_string_new(NULL);
    ssize_t count = 1;

    while (count > 0 && next_event_size(batch) > 0) {
        size_t kept = window->len;
        size_t done;

        g_string_set_size(window, kept + READ_SIZE);
        count = TEMP_FAILURE_RETRY(pread(fd, window->str + kept, READ_SIZE, *offset + kept));
        g_string_truncate(window, kept + MAX(count, 0));
        done = find_events(batch, window);
        g_string_erase(window, 0, (gssize)done);
        *offset += (int64_t)done;
    }
    find_torn_event(batch, window);
    g_string_free(window, TRUE);
    return count < 0 ? -1 : 0;
}

/* In one write, unless the disk fills, so that readers never meet half of an event. */
static int write_rest(int fd, struct batch *batch)
{
    while (batch->present < batch->text->len) {
        ssize_t count = TEMP_FAILURE_RETRY(
            write(fd, batch->text->str + batch->present, batch->text->len - batch->present));

        if (count < 0)
            return -1;
        batch->present += count;
    }
    return 0;
}

/* Pages that could not be stored stay in memory as if they had been. They are dropped, so that the
 * next try finds only the events that are on the disk. */
static int sync_events(int fd)
{
    int code;

    if (fdatasync(fd) == 0 || errno == EINVAL)
        return 0;
    code = errno;
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    errno = code;
    return -1;
}

static enum log_result append(int fd, struct log_append *request, struct batch *batch)
{
    int64_t *offset = &request->offset;
    bool may_be_new = *offset == 0;
    struct stat status;

    /* Keeps out an agent that is being replaced. Some file systems have no locks. */
    TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
    if (fstat(fd, &status) < 0)
        return LOG_FAILED;
    if (!S_ISREG(status.st_mode))
        return write_rest(fd, batch) < 0 ? LOG_FAILED : LOG_WRITTEN;
    if (status.st_size < *offset) {
        *offset = status.st_size;
        return LOG_REWOUND;
    }
    if (request->repeated && skip_present(fd, offset, batch) < 0)
        return LOG_FAILED;
    if (batch->present < batch->text->len &&
        (write_rest(fd, batch) < 0 || (*offset = lseek(fd, 0, SEEK_CUR)) < 0))
        return LOG_FAILED;
    if (sync_events(fd) < 0 || (may_be_new && files_sync_name(request->path) < 0))
        return LOG_FAILED;
    return LOG_WRITTEN;
}

enum log_result log_file_append(struct log_append *request, struct xp_error *err)
{
    int fd = open(request->path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    enum log_result result = LOG_FAILED;
    struct batch batch;

    compose(&batch, request->entries, request->count);
    if (fd >= 0)
        result = append(fd, request, &batch);
    if (result == LOG_FAILED)
        xp_fail_errno(err, "cannot write the event log %s", request->path);
    if (fd >= 0)
        close(fd);
    g_string_free(batch.text, TRUE);
    g_array_unref(batch.ends);
    return result;
}
