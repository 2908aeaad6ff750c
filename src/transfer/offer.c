#include "transfer/offer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "transfer/files.h"
#include "transfer/kept.h"
#include "transfer/names.h"
#include "transfer/tally.h"

/* A small file is sent at once, since to ask whether it is cached would cost more; but not those of
 * a job that has many, or one that was sent a moment ago, unless they are tiny. */
enum { MANY_SMALL_BYTES = 1 << 20, TINY_BYTES = 1 << 10 };
enum { MOST_REMEMBERED = 1024 };

struct offer {
    struct tunnel *tunnel;
    GHashTable *sent;
    struct tally tally;
    int64_t unversioned_bytes;
    GPtrArray *paths; /* of the inputs that have a version */
    GPtrArray *versions;
    int64_t steady_us; /* from when any change to one of them alters its version */
    mode_t added_mode; /* these two for the entry being listed */
    bool is_kept;
};

void offer_free(struct offer *offer)
{
    if (!offer)
        return;
    g_ptr_array_unref(offer->paths);
    g_ptr_array_unref(offer->versions);
    g_free(offer);
}

char *offer_version(const struct stat *status)
{
    g_autofree char *facts = g_strdup_printf(
        "%ju %ju %jd %jd.%ld %jd.%ld", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
        (intmax_t)status->st_size, (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
        (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);

    return name_digest("version", facts);
}

static bool is_still(int fd, const char *version)
{
    struct stat status;
    g_autofree char *now = fstat(fd, &status) == 0 ? offer_version(&status) : NULL;

    return g_strcmp0(now, version) == 0;
}

/* Takes over fd. */
static int send_content(struct offer *offer, int fd, const struct stat *status, const char *path,
                        const char *version, struct mishap *mishap)
{
    int rc = tunnel_send_range(offer->tunnel, fd, 0, status->st_size, path, mishap);

    if (rc == 0)
        tunnel_end_content(offer->tunnel, version && is_still(fd, version));
    close(fd);
    return rc;
}

static struct frame_buffer *begin_entry(struct offer *offer, const char *name, mode_t mode)
{
    struct frame_buffer *out = tunnel_begin(offer->tunnel, TALK_INPUT);

    frame_put_string(out, name);
    frame_put_int(out, mode | offer->added_mode);
    frame_put_int(out, offer->is_kept);
    return out;
}

/* NULL if the file is to be sent at once. */
static char *version_to_offer(struct offer *offer, const struct stat *status)
{
    char *version = status->st_size < TINY_BYTES ? NULL : offer_version(status);

    if (version && (status->st_size >= TALK_LEAST_VERSIONED_BYTES ||
                    offer->unversioned_bytes >= MANY_SMALL_BYTES ||
                    g_hash_table_contains(offer->sent, version)))
        return version;
    if (g_hash_table_size(offer->sent) >= MOST_REMEMBERED)
        g_hash_table_remove_all(offer->sent);
    if (version)
        g_hash_table_add(offer->sent, version);
    offer->unversioned_bytes += status->st_size;
    return NULL;
}

/* It opens even a file that may be cached: that checks the owner's rights, and makes NFS look. */
static int list_file(struct offer *offer, const char *path, const char *name, struct mishap *mishap)
{
    struct stat status;
    int fd = files_open(path, &status);
    struct frame_buffer *out;
    char *version;
    int64_t tick_end_us;

    if (fd < 0)
        return mishap_errno(mishap, "cannot read the input %s", path);
    if (tally_bytes(&offer->tally, status.st_size, mishap) < 0) {
        close(fd);
        return -1;
    }
    version = version_to_offer(offer, &status);
    out = begin_entry(offer, name, status.st_mode);
    frame_put_int(out, status.st_size);
    frame_put_int(out, status.st_mtim.tv_sec);
    frame_put_string(out, version);
    if (!version)
        return send_content(offer, fd, &status, path, NULL, mishap);
    close(fd);
    tick_end_us = files_tick_end_us(&status);
    offer->steady_us = MAX(offer->steady_us, tick_end_us);
    g_ptr_array_add(offer->paths, g_strdup(path));
    g_ptr_array_add(offer->versions, version);
    return 0;
}

static int list_entry(void *context, const char *path, const char *name, const struct stat *status,
                      struct mishap *mishap)
{
    struct offer *offer = context;

    if (tally_name(&offer->tally, path, mishap) < 0)
        return -1;
    if (S_ISREG(status->st_mode) && list_file(offer, path, name, mishap) < 0)
        return -1;
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        return mishap_set(mishap, MISHAP_FAILED, EINVAL,
                          "the input %.800s is neither a file nor a folder", path);
    if (S_ISDIR(status->st_mode) && *name)
        begin_entry(offer, name, status->st_mode);
    return tunnel_keep_up(offer->tunnel, mishap);
}

static int list_single(struct offer *offer, const struct plan *plan, enum plan_text which,
                       struct mishap *mishap)
{
    const char *given = plan->text[which];
    g_autofree char *path = name_resolve(plan->text[PLAN_DIRECTORY], given);
    g_autofree char *name = name_last(given);

    offer->added_mode = which == PLAN_PROGRAM ? S_IXUSR | S_IXGRP | S_IXOTH : 0;
    return !*given || name_is_url(given) ? 0 : list_file(offer, path, name, mishap);
}

/* Of two with one name, the later counts. */
static int list_all(struct offer *offer, const struct plan *plan, struct run_id run,
                    struct mishap *mishap)
{
    g_autofree char *kept = NULL;

    if (plan->number[PLAN_KEEPS_EVICTED] && kept_latest(plan, run, &kept, mishap) < 0)
        return -1;
    for (char **input = plan->inputs; *input; input++) {
        g_autofree char *path = name_resolve(plan->text[PLAN_DIRECTORY], *input);
        g_autofree char *name = plan_arrival(plan, *input);

        if (!name_is_url(*input) && files_walk(path, name, list_entry, offer, mishap) < 0)
            return -1;
    }
    if (list_single(offer, plan, PLAN_STDIN, mishap) < 0 ||
        list_single(offer, plan, PLAN_PROGRAM, mishap) < 0)
        return -1;
    offer->added_mode = 0;
    offer->is_kept = true;
    offer->tally.most_mib = -1;
    return kept ? files_walk(kept, "", list_entry, offer, mishap) : 0;
}

struct offer *offer_list(struct tunnel *tunnel, GHashTable *sent, const struct plan *plan,
                         struct run_id run, struct mishap *mishap)
{
    struct offer *offer = g_new0(struct offer, 1);

    offer->tunnel = tunnel;
    offer->sent = sent;
    offer->tally = (struct tally){ "input", .most_mib = plan->number[PLAN_MOST_INPUT_MIB] };
    offer->paths = g_ptr_array_new_with_free_func(g_free);
    offer->versions = g_ptr_array_new_with_free_func(g_free);
    if (list_all(offer, plan, run, mishap) < 0) {
        offer_free(offer);
        return NULL;
    }
    files_wait_until(offer->steady_us);
    tunnel_begin(tunnel, TALK_DONE);
    return offer;
}

int offer_send(struct offer *offer, int64_t index, struct mishap *mishap)
{
    struct stat status;
    const char *path;
    int fd;

    if (index < 0 || index >= offer->paths->len)
        return mishap_garbled(mishap);
    path = offer->paths->pdata[index];
    if ((fd = files_open(path, &status)) < 0)
        return mishap_errno(mishap, "cannot read the input %s", path);
    return send_content(offer, fd, &status, path, offer->versions->pdata[index], mishap);
}
