/* musters.c - the part of dispatch.h that collects the claims of a set as they arrive.
 *
 * A set that does not become whole soon goes back, so no job keeps half of what another needs.
 * An elastic one starts on what has come, and the rest joins it as growth does. */
#include "schedd/gang.h"

enum { PATIENCE_MS = 5000, ELASTIC_PATIENCE_MS = 250 };

struct muster {
    int64_t set;
    int64_t class_id;
    int count;
    GArray *berths;
    int64_t began_ms;
};

static void berth_clear(void *data)
{
    struct berth *berth = data;

    classad_unref(berth->machine);
    g_array_unref(berth->member.slots);
}

static void muster_free(void *muster)
{
    g_array_unref(((struct muster *)muster)->berths);
    g_free(muster);
}

GHashTable *musters_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, muster_free);
}

int musters_add(struct host *host, int64_t claim, int64_t class_id, const struct classad *machine,
                const char *member)
{
    struct dispatch *dispatch = host->dispatch;
    struct berth berth = { .host = host, .claim = claim };
    struct muster *muster;

    if (!set_member_read(member, &berth.member))
        return -1;
    if (!(muster = g_hash_table_lookup(dispatch->musters, &berth.member.set))) {
        muster = g_new(struct muster, 1);
        *muster = (struct muster){ berth.member.set, class_id, berth.member.count,
                                   g_array_new(FALSE, FALSE, sizeof berth),
                                   schedd_now_ms(dispatch->schedd) };
        g_array_set_clear_func(muster->berths, berth_clear);
        g_hash_table_insert(dispatch->musters, &muster->set, muster);
    }
    berth.machine = classad_ref(machine);
    g_array_append_val(muster->berths, berth);
    return 0;
}

static bool is_lost(const struct berth *berth)
{
    return !g_hash_table_contains(berth->host->claims, &berth->claim);
}

static bool has_lost_a_claim(const struct muster *muster)
{
    for (guint i = 0; i < muster->berths->len; i++) {
        if (is_lost(berth_at(muster->berths, i)))
            return true;
    }
    return false;
}

static int compare_berths(const void *a, const void *b)
{
    return ((const struct berth *)a)->member.index - ((const struct berth *)b)->member.index;
}

static bool awaits_more(const struct muster *muster, const struct schedd *schedd,
                        const struct job_class *class)
{
    return (int)muster->berths->len < muster->count &&
           !(class_ad_most_slots(class->ad) > 0 &&
             schedd_is_due(schedd, muster->began_ms + ELASTIC_PATIENCE_MS));
}

/* Those that the gang, which may be NULL, does not take go back. */
static void hand_over(const struct muster *muster, struct gang *gang)
{
    for (guint i = 0; i < muster->berths->len; i++) {
        const struct berth *berth = berth_at(muster->berths, i);

        if (!gang || is_lost(berth) || !gang_grow(gang, berth))
            claims_release(berth->host, berth->claim);
    }
}

/* Returns whether the muster is over. */
static gboolean settle(void *set XP_UNUSED, void *data, void *context)
{
    struct muster *muster = data;
    struct dispatch *dispatch = context;
    struct schedd *schedd = dispatch->schedd;
    struct job_class *class = classes_find(schedd->classes, muster->class_id);
    struct gang *gang = gang_of_set(dispatch, muster->set);
    struct host *home = host_summon(dispatch, schedd->settings.pool_host);

    g_array_sort(muster->berths, compare_berths);
    if (!gang && class && class_ad_is_set(class->ad) && !class->lacking_slots &&
        !dispatch->draining && !dispatch->schedd->refusal && !has_lost_a_claim(muster) &&
        !schedd_is_due(schedd, muster->began_ms + PATIENCE_MS)) {
        if (awaits_more(muster, schedd, class) || !home->listed)
            return FALSE;
        if (gang_begin(home, job_class_first_job(class), muster->berths))
            return TRUE;
    }
    hand_over(muster, gang);
    return TRUE;
}

void dispatch_start_gangs(struct dispatch *dispatch)
{
    g_hash_table_foreach_remove(dispatch->musters, settle, dispatch);
}
