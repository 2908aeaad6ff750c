#include "launcher/spares.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "launcher/scratch.h"

enum part { FOLDER, JOB_AD, MACHINE_AD, PART_COUNT };
enum {
    KEEP_MS = 200,
    MOST_SPARES = 256,
    SHARE_OF_DESCRIPTORS = 8, /* they take at most one in this many */
};

static const char *const part_names[PART_COUNT] = { ".", SCRATCH_JOB_AD, SCRATCH_MACHINE_AD };

/* The launcher writes only through descriptors from before the first job, so nothing that a job
 * puts in an ad's place is ever opened. */
struct spare {
    struct spares *spares;
    TAILQ_ENTRY(spare) link;
    int64_t lineage;
    uid_t uid;
    char path[PATH_MAX];
    bool is_hidden; /* it no longer has its last job's path */
    int64_t kept_until_ms;
    struct {
        int fd;
        struct stat made; /* but an ad's size is kept current */
    } parts[PART_COUNT];
    ssize_t attribute_names_size; /* of the folder, whose default ACL would reach new files */
};

struct spares {
    const struct powers *powers;
    TAILQ_HEAD(, spare) kept; /* oldest first */
    rlim_t room;              /* for how many more */
    struct event *hiding;
    struct event *expiry;
};

static void spare_free(struct spare *spare)
{
    for (int part = 0; part < PART_COUNT; part++) {
        if (spare->parts[part].fd >= 0)
            close(spare->parts[part].fd);
    }
    spare->spares->room++;
    free(spare);
}

static void discard(struct spare *spare)
{
    char *path = xp_strdup(spare->path);

    spare_free(spare);
    scratch_delete(path);
    free(path);
}

static int move(struct spare *spare, const char *path, const char *suffix)
{
    char moved[PATH_MAX];

    if (snprintf(moved, sizeof moved, "%s%s", path, suffix) >= (int)sizeof moved ||
        rename(spare->path, moved) < 0)
        return -1;
    memcpy(spare->path, moved, strlen(moved) + 1);
    return 0;
}

static int give_to(const struct spare *spare, uid_t uid)
{
    return spare->spares->powers->is_system ? fchown(spare->parts[FOLDER].fd, uid, -1) : 0;
}

/* Lending */

static int open_parts(struct spare *spare)
{
    int folder_fd = open(spare->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    for (int part = 0; part < PART_COUNT; part++) {
        spare->parts[part].fd = part == FOLDER
                                    ? folder_fd
                                    : openat(folder_fd, part_names[part],
                                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    }
    for (int part = 0; part < PART_COUNT; part++) {
        if (fstat(spare->parts[part].fd, &spare->parts[part].made) < 0)
            return -1;
    }
    spare->attribute_names_size = flistxattr(folder_fd, NULL, 0);
    return 0;
}

static struct spare *make(struct spares *spares, const struct launch_request *request)
{
    struct spare *spare;

    if (spares->room == 0 || scratch_make_empty(request->scratch) < 0)
        return NULL;
    spare = xp_alloc(sizeof *spare);
    *spare = (struct spare){ spares, .lineage = request->lineage, .uid = request->uid };
    spares->room--;
    snprintf(spare->path, sizeof spare->path, "%s", request->scratch);
    if (open_parts(spare) == 0)
        return spare;
    discard(spare);
    return NULL;
}

static struct spare *inherit(struct spares *spares, const struct launch_request *request)
{
    struct spare *spare = TAILQ_FIRST(&spares->kept);

    while (spare && (spare->lineage != request->lineage || spare->uid != request->uid))
        spare = TAILQ_NEXT(spare, link);
    if (!spare)
        return NULL;
    TAILQ_REMOVE(&spares->kept, spare, link);
    if (move(spare, request->scratch, "") == 0)
        return spare;
    discard(spare);
    return NULL;
}

static int rewrite(struct spare *spare, enum part part, const char *text)
{
    int fd = spare->parts[part].fd;
    off_t size = (off_t)strlen(text);

    if (pwrite(fd, text, size, 0) != size)
        return -1;
    return size < spare->parts[part].made.st_size ? ftruncate(fd, size) : 0;
}

struct spare *spares_lend(struct spares *spares, const struct launch_request *request)
{
    struct spare *spare;

    if (!request->lineage ||
        !((spare = inherit(spares, request)) || (spare = make(spares, request))))
        return NULL;
    if (rewrite(spare, JOB_AD, request->job_ad) == 0 &&
        rewrite(spare, MACHINE_AD, request->machine_ad) == 0 && give_to(spare, spare->uid) == 0)
        return spare;
    discard(spare);
    return NULL;
}

/* Taking back */

static bool is_as_made(struct spare *spare, enum part part)
{
    struct stat *made = &spare->parts[part].made;
    struct stat now;

    if ((part == FOLDER
             ? lstat(spare->path, &now)
             : fstatat(spare->parts[FOLDER].fd, part_names[part], &now, AT_SYMLINK_NOFOLLOW)) < 0)
        return false;
    made->st_size = now.st_size;
    return now.st_dev == made->st_dev && now.st_ino == made->st_ino &&
           now.st_mode == made->st_mode && now.st_nlink == made->st_nlink &&
           now.st_uid == made->st_uid && now.st_gid == made->st_gid;
}

static bool holds_only_the_ads(int folder_fd)
{
    _Alignas(struct dirent64) char entries[1024];
    int count = 0;
    ssize_t size = lseek(folder_fd, 0, SEEK_SET);

    while (size >= 0 && count <= 4 && (size = getdents64(folder_fd, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen)
            count++;
    }
    return size == 0 && count == 4; /* with . and .. */
}

static bool is_swept(const struct spare *spare)
{
    int folder_fd = spare->parts[FOLDER].fd;

    if (holds_only_the_ads(folder_fd))
        return true;
    scratch_sweep(spare->path, folder_fd);
    return holds_only_the_ads(folder_fd);
}

static bool is_untouched(struct spare *spare)
{
    int folder_fd = spare->parts[FOLDER].fd;

    return is_swept(spare) && is_as_made(spare, FOLDER) && is_as_made(spare, JOB_AD) &&
           is_as_made(spare, MACHINE_AD) &&
           flistxattr(folder_fd, NULL, 0) == spare->attribute_names_size;
}

static void watch_expiry(struct spares *spares)
{
    struct timeval delay = xp_timeval(KEEP_MS);

    if (!TAILQ_EMPTY(&spares->kept) && !evtimer_pending(spares->expiry, NULL))
        evtimer_add(spares->expiry, &delay);
}

/* Root takes it first, so that it cannot change after the check, and its uid can serve another. */
bool spare_take_back(struct spare *spare)
{
    if (!spare)
        return false;
    if (give_to(spare, 0) < 0 || !is_untouched(spare)) {
        spare_free(spare);
        return false;
    }
    spare->is_hidden = false;
    spare->kept_until_ms = xp_boot_ms() + KEEP_MS;
    TAILQ_INSERT_TAIL(&spare->spares->kept, spare, link);
    evtimer_add(spare->spares->hiding, &(struct timeval){ 0 });
    watch_expiry(spare->spares);
    return true;
}

/* This waits for the loop's next round, so that the job's end is told first. */
static void on_hiding(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct spares *spares = context;

    for (struct spare *next = TAILQ_FIRST(&spares->kept); next;) {
        struct spare *spare = next;

        next = TAILQ_NEXT(spare, link);
        if (!spare->is_hidden && !(spare->is_hidden = move(spare, spare->path, ".spare") == 0)) {
            TAILQ_REMOVE(&spares->kept, spare, link);
            discard(spare);
        }
    }
}

void spare_write_off(struct spare *spare)
{
    if (spare)
        spare_free(spare);
}

static void discard_until(struct spares *spares, int64_t now_ms)
{
    for (struct spare *next = TAILQ_FIRST(&spares->kept); next && next->kept_until_ms <= now_ms;) {
        struct spare *spare = next;

        next = TAILQ_NEXT(spare, link);
        TAILQ_REMOVE(&spares->kept, spare, link);
        discard(spare);
    }
}

static void on_expiry(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *spares)
{
    discard_until(spares, xp_boot_ms());
    watch_expiry(spares);
}

void spares_clear(struct spares *spares)
{
    discard_until(spares, INT64_MAX);
}

struct spares *spares_new(struct event_base *base, const struct powers *powers)
{
    struct spares *spares = xp_alloc(sizeof *spares);
    struct rlimit descriptors = { 0 };

    getrlimit(RLIMIT_NOFILE, &descriptors);
    spares->powers = powers;
    TAILQ_INIT(&spares->kept);
    spares->room = MIN(descriptors.rlim_cur / SHARE_OF_DESCRIPTORS / PART_COUNT, MOST_SPARES);
    spares->hiding = evtimer_new(base, on_hiding, spares);
    spares->expiry = evtimer_new(base, on_expiry, spares);
    return spares;
}
