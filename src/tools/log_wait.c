#include "tools/log_wait.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/clock.h"
#include "job/event_reader.h"
#include "tools/phrase.h"
#include "tools/progress.h"

/* inotify does not see what another host writes to a shared file system. */
enum { REREAD_MS = 2000 };

struct pending_job {
    job_id id; /* first, so that the struct can be looked up by its id */
    char *hold_reason;
};

struct follower {
    const struct log_wait *wait;
    struct event_reader *reader;
    GHashTable *pending; /* a set of struct pending_job */
    bool *range_seen;
    int64_t ended;
    bool newly_held;
    bool hold_reported;
};

static guint hash_job(const void *id)
{
    return (guint)(*(const guint64 *)id * 0x9e3779b97f4a7c15U >> 32);
}

static void free_job(void *element)
{
    struct pending_job *job = element;

    g_free(job->hold_reason);
    g_free(job);
}

static bool is_awaited(struct follower *follower, job_id id)
{
    const GArray *ranges = follower->wait->ranges;
    bool awaited = ranges->len == 0;

    for (guint i = 0; i < ranges->len; i++) {
        struct job_range range = g_array_index(ranges, struct job_range, i);

        if (range.first <= id && id <= range.last)
            awaited = follower->range_seen[i] = true;
    }
    return awaited;
}

/* Not only its submit event shows that a job is queued, since the log may have lost its start. */
static void take_event(struct follower *follower, const struct logged_event *event)
{
    struct pending_job *job;

    switch (event->code) {
    case LOGGED_TERMINATED:
    case LOGGED_ABORTED:
        g_hash_table_remove(follower->pending, &event->job);
        follower->ended++;
        break;
    case LOGGED_SUBMITTED:
    case LOGGED_EXECUTING:
    case LOGGED_HELD:
    case LOGGED_RELEASED:
        job = g_new(struct pending_job, 1);
        job->id = event->job;
        job->hold_reason = event->code == LOGGED_HELD ? g_strdup(event->detail) : NULL;
        g_hash_table_add(follower->pending, job);
        follower->newly_held |= event->code == LOGGED_HELD;
        break;
    default:
        break;
    }
}

static void narrate(const struct logged_event *event)
{
    static const char *const words[] = {
        [LOGGED_SUBMITTED] = "submitted",
        [LOGGED_EXECUTING] = "executing",
        [LOGGED_TERMINATED] = "completed",
        [LOGGED_ABORTED] = "aborted",
    };

    if ((size_t)event->code < G_N_ELEMENTS(words) && words[event->code])
        printf(JOB_ID_FORMAT ".0 %s\n", JOB_ID_PARTS(event->job), words[event->code]);
    fflush(stdout);
}

static int catch_up(struct follower *follower, struct xp_error *err)
{
    struct logged_event event;
    int rc;

    while ((rc = event_reader_next(follower->reader, &event, err)) > 0) {
        if (!is_awaited(follower, event.job))
            continue;
        take_event(follower, &event);
        if (follower->wait->narrates)
            narrate(&event);
    }
    return rc;
}

static int check_jobs_are_named(const struct follower *follower, struct xp_error *err)
{
    const struct log_wait *wait = follower->wait;

    for (guint i = 0; i < wait->ranges->len; i++) {
        struct job_range range = g_array_index(wait->ranges, struct job_range, i);

        if (follower->range_seen[i])
            continue;
        if (range.first == range.last)
            return xp_fail(err, "%s has no event of job " JOB_ID_FORMAT, wait->path,
                           JOB_ID_PARTS(range.first));
        return xp_fail(err, "%s has no event of cluster %d", wait->path,
                       job_id_cluster(range.first));
    }
    if (follower->ended == 0 && g_hash_table_size(follower->pending) == 0)
        return xp_fail(err, "%s has no job events; name the file that the submit file calls 'log'",
                       wait->path);
    return 0;
}

static bool is_done(const struct follower *follower)
{
    if (follower->wait->enough > 0)
        return follower->ended >= follower->wait->enough;
    return g_hash_table_size(follower->pending) == 0;
}

/* Only after catching up, since an old hold may have been released further down. */
static void report_hold(struct follower *follower)
{
    const struct pending_job *first = NULL;
    GHashTableIter each;
    void *element;

    g_hash_table_iter_init(&each, follower->pending);
    while (g_hash_table_iter_next(&each, &element, NULL)) {
        const struct pending_job *job = element;

        if (job->hold_reason && (!first || job->id < first->id))
            first = job;
    }
    if (first)
        progress_note_hold(first->id, first->hold_reason);
    follower->hold_reported = first != NULL;
    follower->newly_held = false;
}

static void sleep_until_change(int inotify, int64_t most_ms)
{
    struct pollfd watch = { .fd = inotify, .events = POLLIN };
    char changes[4096];

    if (poll(&watch, 1, (int)most_ms) > 0) {
        while (read(inotify, changes, sizeof changes) > 0)
            continue;
    }
}

static int fail_expired(const struct follower *follower, struct xp_error *err)
{
    int64_t named = follower->ended + g_hash_table_size(follower->pending);
    int64_t awaited = follower->wait->enough > 0 ? follower->wait->enough : named;

    xp_fail(err, "time expired; %" PRId64 " of %s ended", follower->ended,
            phrase_jobs(awaited).text);
    if (err && awaited > named)
        xp_fail(err, "%s, and the log names only %" PRId64, err->text, named);
    return -1;
}

static int follow(struct follower *follower, int inotify, struct xp_error *err)
{
    const struct log_wait *wait = follower->wait;
    int64_t deadline_ms = wait->timeout_ms < 0 ? INT64_MAX : xp_boot_ms() + wait->timeout_ms;

    for (;;) {
        int64_t left_ms;

        /* Each time, because the path may name a new file. If it fails, rereading makes up. */
        inotify_add_watch(inotify, wait->path, IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF);
        if (catch_up(follower, err) < 0 || check_jobs_are_named(follower, err) < 0)
            return -1;
        if (is_done(follower))
            return 0;
        if (follower->newly_held && !follower->hold_reported)
            report_hold(follower);
        if ((left_ms = deadline_ms - xp_boot_ms()) <= 0)
            return fail_expired(follower, err);
        sleep_until_change(inotify, MIN(left_ms, REREAD_MS));
    }
}

int log_wait_run(const struct log_wait *wait, struct xp_error *err)
{
    struct follower follower = { .wait = wait, .reader = event_reader_open(wait->path, err) };
    int inotify, rc;

    if (!follower.reader)
        return -1;
    follower.pending = g_hash_table_new_full(hash_job, g_int64_equal, free_job, NULL);
    follower.range_seen = g_new0(bool, wait->ranges->len);
    inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    rc = follow(&follower, inotify, err);
    if (inotify >= 0)
        close(inotify);
    g_free(follower.range_seen);
    g_hash_table_unref(follower.pending);
    event_reader_free(follower.reader);
    return rc;
}
