#include "transfer/bequest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "transfer/cache_entry.h"
#include "transfer/files.h"
#include "transfer/names.h"
#include "transfer/vigil.h"

/* It tells the next agent that the outputs are delivered, though some are missing. */
#define NOTE_FILE NAME_OWN_PREFIX "delivered"

enum { LONGEST_NOTE = 200 };

struct heirloom {
    char *path; /* NULL once it is settled */
    int64_t size;
    struct vigil vigil;
};

struct bequest {
    struct staging *staging;
    GArray *heirlooms; /* by label, from 1 */
};

static void heirloom_clear(void *data)
{
    struct heirloom *heirloom = data;

    if (heirloom->path)
        vigil_end(&heirloom->vigil);
    g_clear_pointer(&heirloom->path, g_free);
}

struct bequest *bequest_new(struct staging *staging)
{
    struct bequest *bequest = g_new(struct bequest, 1);

    *bequest = (struct bequest){ staging, g_array_new(FALSE, FALSE, sizeof(struct heirloom)) };
    g_array_set_clear_func(bequest->heirlooms, heirloom_clear);
    return bequest;
}

void bequest_free(struct bequest *bequest)
{
    if (!bequest)
        return;
    g_array_unref(bequest->heirlooms);
    g_free(bequest);
}

/* NULL if a link leads out of the sandbox, to a file that is not the job's to give away. */
static char *place_in_sandbox(const char *scratch, const char *path)
{
    g_autofree char *sandbox = realpath(scratch, NULL);
    g_autofree char *place = realpath(path, NULL);

    if (!sandbox || !place || !g_str_has_prefix(place, sandbox) || place[strlen(sandbox)] != '/')
        return NULL;
    return g_steal_pointer(&place);
}

int64_t bequest_add(struct bequest *bequest, int fd, const struct stat *status, const char *path)
{
    struct heirloom heirloom = { .size = status->st_size };
    g_autofree char *place = NULL;

    if (!bequest || heirloom.size < TALK_LEAST_VERSIONED_BYTES ||
        !(place = place_in_sandbox(bequest->staging->order.scratch, path)) ||
        !vigil_begin(&heirloom.vigil, fd))
        return 0;
    if (vigil_is_blind(&heirloom.vigil)) {
        vigil_end(&heirloom.vigil);
        return 0;
    }
    heirloom.path = g_steal_pointer(&place);
    g_array_append_val(bequest->heirlooms, heirloom);
    return bequest->heirlooms->len;
}

/* The note */

static char *heading_of(const struct stage_order *order)
{
    return g_strdup_printf("%" PRId64 " " JOB_ID_FORMAT " %d\n", order->token,
                           JOB_ID_PARTS(order->run.job), order->run.attempt);
}

/* It need not be synced: no run outlives its host. */
static bool write_note(const struct staging *staging)
{
    g_autofree char *heading = heading_of(&staging->order);
    g_autofree char *note = g_strdup_printf("%s%" PRId64 "\n", heading, staging->haul.bytes);
    int fd = files_create(staging->order.scratch, NOTE_FILE, 0);
    int rc = fd < 0 ? -1 : files_write(fd, note, strlen(note));

    return fd >= 0 && close(fd) == 0 && rc == 0;
}

int bequest_was_settled(struct staging *staging)
{
    g_autofree char *path = name_join(staging->order.scratch, NOTE_FILE);
    g_autofree char *heading = heading_of(&staging->order);
    g_autofree char *note = NULL;
    int64_t bytes;

    if (access(path, F_OK) < 0)
        return 0;
    if (!(note = files_try_to_read(path, LONGEST_NOTE, &staging->mishap)))
        return -1;
    if (!g_str_has_prefix(note, heading))
        return 0;
    bytes = g_ascii_strtoll(note + strlen(heading), NULL, 10);
    staging->haul = (struct haul){ MAX(bytes, 0), MAX(bytes, 0) };
    return 1;
}

/* Entering */

static void enter(struct staging *staging, struct heirloom *heirloom, const char *version,
                  bool may_move)
{
    const struct stage_order *order = &staging->order;
    g_autofree char *entry = cache_entry_path(order->cache, order->schedd, version);
    bool is_taken;
    struct cache_filling *filling =
        cache_filling_begin(staging->pool_dir, entry, heirloom->size, &is_taken);

    if (!filling)
        return;
    if (!may_move || !vigil_tighten(&heirloom->vigil) ||
        !cache_filling_adopt(filling, heirloom->path, heirloom->vigil.fd))
        cache_filling_copy(filling, heirloom->vigil.fd);
    staging->cached_bytes += cache_filling_end(filling, !vigil_is_disturbed(&heirloom->vigil));
}

void bequest_settle(struct bequest *bequest, struct frame *receipts)
{
    GArray *heirlooms = bequest->heirlooms;
    bool may_move = receipts->at < receipts->end && write_note(bequest->staging);

    while (receipts->at < receipts->end) {
        int64_t label = frame_get_range(receipts, 1, heirlooms->len);
        const char *version = frame_get_string(receipts);
        struct heirloom *heirloom;

        if (receipts->bad)
            return;
        heirloom = &g_array_index(heirlooms, struct heirloom, label - 1);
        if (heirloom->path && !vigil_is_disturbed(&heirloom->vigil))
            enter(bequest->staging, heirloom, version, may_move);
        heirloom_clear(heirloom);
    }
}
