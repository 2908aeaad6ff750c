#include "transfer/unpacker.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "transfer/delivery.h"
#include "transfer/names.h"

struct unpacker {
    struct unpackers *all;
    int host;
    const struct plan *plan;
    struct delivery *delivery; /* NULL while nothing waits to be shown */
    bool is_in_file;
    int item;      /* of that file */
    GArray *items; /* of what waits to be shown */
};

void unpackers_clear(struct unpackers *all)
{
    g_clear_pointer(&all->hidden_names, g_hash_table_unref);
    g_clear_pointer(&all->makers, g_hash_table_unref);
}

struct unpacker *unpacker_new(struct unpackers *all, int host, const struct plan *plan)
{
    if (!all->makers) {
        all->hidden_names = g_hash_table_new(g_str_hash, g_str_equal);
        all->makers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    return g_memdup2(
        &(struct unpacker){ all, host, plan, .items = g_array_new(FALSE, FALSE, sizeof(int)) },
        sizeof(struct unpacker));
}

void unpacker_free(struct unpacker *unpacker)
{
    delivery_free(unpacker->delivery);
    g_array_unref(unpacker->items);
    g_free(unpacker);
}

/* A rank's temporary file may have come with another rank's outputs. Only such a one is deleted
 * again: never what was there before, or what another host has sent too. */

static bool is_maker(const struct unpacker *unpacker, const char *path)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(unpacker->all->makers, path)) == unpacker->host + 1;
}

static void note_maker(struct unpacker *unpacker, const char *path)
{
    struct stat status;

    if (is_maker(unpacker, path) || g_hash_table_remove(unpacker->all->makers, path))
        return;
    if (lstat(path, &status) < 0 && errno == ENOENT)
        g_hash_table_insert(unpacker->all->makers, g_strdup(path),
                            GINT_TO_POINTER(unpacker->host + 1));
}

static int withdraw(struct unpacker *unpacker, const struct plan_place *place, const char *path)
{
    if (is_maker(unpacker, path)) {
        g_hash_table_remove(unpacker->all->makers, path);
        delivery_withdraw(place);
    }
    return 0;
}

/* Entries */

static int take_at(struct unpacker *unpacker, enum crate_entry entry,
                   const struct plan_place *place, mode_t mode, struct mishap *mishap)
{
    g_autofree char *path = name_join(place->base, place->rest);

    if (entry == CRATE_GONE)
        return withdraw(unpacker, place, path);
    note_maker(unpacker, path);
    if (entry == CRATE_FOLDER) {
        g_array_append_val(unpacker->items, unpacker->item);
        return delivery_take_folder(unpacker->delivery, place, mode, mishap);
    }
    unpacker->is_in_file = true;
    return delivery_open_file(unpacker->delivery, place, mode | S_IRUSR, mishap);
}

static int take_named(struct unpacker *unpacker, enum crate_entry entry, struct frame *in,
                      struct mishap *mishap)
{
    int item = (int)frame_get_range(in, PLAN_ITEM_UNLISTED, INT32_MAX);
    const char *inside = frame_get_string(in);
    mode_t mode = (mode_t)frame_get_range(in, 0, UINT16_MAX);
    struct plan_place place = { 0 };
    int rc;

    unpacker->item = item;
    if (in->bad || item == PLAN_ITEM_STDOUT || item == PLAN_ITEM_STDERR ||
        !plan_admits(unpacker->plan, item, inside, entry == CRATE_FOLDER, &place))
        rc = mishap_set(mishap, MISHAP_GARBLED, EPERM,
                        "the job may have no such output as '%.200s'", inside);
    else
        rc = take_at(unpacker, entry, &place, mode, mishap);
    plan_place_clear(&place);
    return rc;
}

static int take_entry(struct unpacker *unpacker, struct frame *in, struct mishap *mishap)
{
    enum crate_entry entry = frame_get_range(in, CRATE_FOLDER, CRATE_TORN);
    size_t size = 0;
    const void *bytes = entry == CRATE_BYTES ? frame_get_bytes(in, &size) : NULL;

    if (in->bad || unpacker->is_in_file != (entry >= CRATE_BYTES))
        return mishap_garbled(mishap);
    if (entry < CRATE_BYTES)
        return take_named(unpacker, entry, in, mishap);
    if (entry == CRATE_BYTES)
        return delivery_write(unpacker->delivery, bytes, size, mishap);
    if (entry == CRATE_WHOLE)
        g_array_append_val(unpacker->items, unpacker->item);
    unpacker->is_in_file = false;
    return delivery_close_file(unpacker->delivery, entry == CRATE_WHOLE, mishap);
}

static int show(struct unpacker *unpacker, GArray *made, struct mishap *mishap)
{
    if (delivery_sync(unpacker->delivery, mishap) < 0 ||
        delivery_show(unpacker->delivery, mishap) < 0 ||
        delivery_seal(&unpacker->delivery, 1, mishap) < 0)
        return -1;
    if (unpacker->plan->number[PLAN_LISTS_OUTPUTS])
        g_array_append_vals(made, unpacker->items->data, unpacker->items->len);
    g_array_set_size(unpacker->items, 0);
    g_clear_pointer(&unpacker->delivery, delivery_free);
    return 0;
}

int unpacker_take(struct unpacker *unpacker, struct frame *crate, GArray *made,
                  struct mishap *mishap)
{
    if (!unpacker->delivery) {
        unpacker->delivery = delivery_new(unpacker->plan);
        delivery_share_names(unpacker->delivery, unpacker->all->hidden_names);
        if (delivery_check_directory(unpacker->plan, mishap) < 0)
            return -1;
    }
    while (crate->at < crate->end) {
        if (take_entry(unpacker, crate, mishap) < 0)
            return -1;
    }
    return unpacker->is_in_file ? 0 : show(unpacker, made, mishap);
}

/* Where only a folder's contents go, there is no telling. */
bool unpacker_finds(const struct plan *plan, int item)
{
    struct plan_place place = { 0 };
    bool finds = !plan_place(plan, item, "", &place) || access(place.base, F_OK) == 0;

    plan_place_clear(&place);
    return finds;
}
