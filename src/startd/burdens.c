/* burdens.c - the part of slots.h that keeps each user's job ads from taking the startd's memory.
 *
 * Parsed, an ad may take forty times its text, and each claim has its own copy of a cluster's. */
#include "classad/footprint.h"
#include "startd/slots_internal.h"

enum { FREE_BYTES = 64 << 10 }; /* of each ad, so that ordinary jobs always run */

/* What an ad adds to its owner's total, for as long as anything refers to it. */
struct burden {
    int64_t *total;
    int64_t bytes;
};

static int64_t *owners_total(const struct run *run)
{
    GHashTable *totals = run->holder->slots->ad_bytes;
    g_autofree char *owner = run_find_owner(run);
    int64_t *total = g_hash_table_lookup(totals, owner);

    if (!total) {
        total = g_new0(int64_t, 1);
        g_hash_table_insert(totals, g_steal_pointer(&owner), total);
    }
    return total;
}

/* NULL for an ad of ordinary size. */
static struct burden *burden_new(const struct run *run, const struct classad *ad)
{
    int64_t bytes = (int64_t)classad_footprint(ad) - FREE_BYTES;
    struct burden *burden;

    if (bytes <= 0)
        return NULL;
    burden = g_rc_box_new(struct burden);
    *burden = (struct burden){ owners_total(run), bytes };
    *burden->total += bytes;
    return burden;
}

static void lift(void *data)
{
    const struct burden *burden = data;

    *burden->total -= burden->bytes;
}

void burden_unref(struct burden *burden)
{
    if (burden)
        g_rc_box_release_full(burden, lift);
}

static bool is_too_heavy(const struct burden *burden, const struct slots *slots)
{
    return burden && *burden->total > slots->machine.most_ad_bytes;
}

bool run_count_ads(struct run *run, bool brings_cluster)
{
    const struct slots *slots = run->holder->slots;
    struct claim *claim = run->claim;

    if (brings_cluster)
        claim->burden = burden_new(run, claim->cluster);
    run->cluster_burden = claim->burden ? g_rc_box_acquire(claim->burden) : NULL;
    run->burden = burden_new(run, run->job);
    return !is_too_heavy(run->burden, slots) &&
           !(brings_cluster && is_too_heavy(claim->burden, slots));
}

bool run_count_values(const struct run *run, const struct classad *values, struct burden **burden)
{
    burden_unref(*burden);
    *burden = burden_new(run, values);
    return !is_too_heavy(*burden, run->holder->slots);
}
