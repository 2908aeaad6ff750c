#include "transfer/receipts.h"

#include <unistd.h>

#include "transfer/files.h"
#include "transfer/offer.h"
#include "transfer/vigil.h"

struct promise {
    int64_t label;
    struct vigil vigil;
    struct stat arrived;
    char *version; /* NULL unless it has been found good */
};

struct receipts {
    GArray *promises;
};

static void promise_clear(void *promise)
{
    vigil_end(&((struct promise *)promise)->vigil);
    g_free(((struct promise *)promise)->version);
}

struct receipts *receipts_new(void)
{
    struct receipts *receipts = g_new(struct receipts, 1);

    receipts->promises = g_array_new(FALSE, FALSE, sizeof(struct promise));
    g_array_set_clear_func(receipts->promises, promise_clear);
    return receipts;
}

void receipts_free(struct receipts *receipts)
{
    if (!receipts)
        return;
    g_array_unref(receipts->promises);
    g_free(receipts);
}

static bool is_earlier(struct timespec one, struct timespec other)
{
    return one.tv_sec < other.tv_sec || (one.tv_sec == other.tv_sec && one.tv_nsec < other.tv_nsec);
}

/* By the least that its file system can tell. A write within the same tick then changes the time,
 * which is all that a blind vigil leaves to go by. */
static bool backdate(int fd, struct stat *status)
{
    struct timespec written = status->st_mtim;
    struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, written };

    if (--times[1].tv_nsec < 0)
        times[1] = (struct timespec){ written.tv_sec - 1, 999999999 };
    return futimens(fd, times) == 0 && fstat(fd, status) == 0 &&
           is_earlier(status->st_mtim, written);
}

void receipts_promise(struct receipts *receipts, int64_t label, const char *path)
{
    struct promise promise = { .label = label };
    int fd = files_open(path, &promise.arrived);

    if (fd < 0)
        return;
    if (backdate(fd, &promise.arrived) && vigil_begin(&promise.vigil, fd))
        g_array_append_val(receipts->promises, promise);
    close(fd);
}

static bool is_as_it_arrived(const struct promise *promise, const struct stat *status)
{
    return status->st_nlink > 0 && status->st_size == promise->arrived.st_size &&
           status->st_mtim.tv_sec == promise->arrived.st_mtim.tv_sec &&
           status->st_mtim.tv_nsec == promise->arrived.st_mtim.tv_nsec;
}

/* The vigil covers the time until the tick has passed, and the time of change all after it. */
void receipts_verify(struct receipts *receipts)
{
    int64_t steady_us = 0;

    for (guint i = 0; i < receipts->promises->len; i++) {
        struct promise *promise = &g_array_index(receipts->promises, struct promise, i);
        struct stat shown;
        int64_t tick_end_us;

        if (fstat(promise->vigil.fd, &shown) < 0 || !is_as_it_arrived(promise, &shown))
            continue;
        tick_end_us = files_tick_end_us(&shown);
        steady_us = MAX(steady_us, tick_end_us);
        promise->version = offer_version(&shown);
    }
    files_wait_until(steady_us);
    for (guint i = 0; i < receipts->promises->len; i++) {
        struct promise *promise = &g_array_index(receipts->promises, struct promise, i);

        if (vigil_is_disturbed(&promise->vigil))
            g_clear_pointer(&promise->version, g_free);
    }
}

void receipts_put(struct frame_buffer *out, const struct receipts *receipts)
{
    for (guint i = 0; i < receipts->promises->len; i++) {
        const struct promise *promise = &g_array_index(receipts->promises, struct promise, i);

        if (promise->version) {
            frame_put_int(out, promise->label);
            frame_put_string(out, promise->version);
        }
    }
}
