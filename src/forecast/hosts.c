#include "forecast/hosts.h"

static void host_free(void *data)
{
    struct host *host = data;

    g_free(host->name);
    g_free(host->pool_host);
    g_free(host);
}

static char *text_of(const struct classad *slot, const char *name)
{
    char *text = classad_eval_string(slot, name, NULL);

    return text ? text : g_strdup("");
}

/* From Cpus and its kin, with that before each name. */
static struct share amounts_of(const struct classad *slot, const char *prefix)
{
    g_auto(GStrv) names = resource_names(slot);
    struct share share = { 0 };

    for (int i = 0; names[i]; i++) {
        g_autofree char *name = g_strconcat(prefix, names[i], NULL);
        int64_t amount = classad_int_or(slot, name, 0);

        share.of[i] = CLAMP(amount, 0, SHARE_LARGEST_AMOUNT);
    }
    return share;
}

static struct host *host_new(const struct classad *slot, bool counts_load)
{
    struct host host = { text_of(slot, "Machine"), text_of(slot, "PoolHost"), slot,
                         .total = amounts_of(slot, "Total") };

    host.room = counts_load && share_static_slots(slot) == 0 ? amounts_of(slot, "") : host.total;
    return g_memdup2(&host, sizeof host);
}

/* A partitionable slot shows what is free, to which planned jobs' shares are added. Static slots
 * do not, so other jobs' are taken from the whole. */
static void count_claim(struct host *host, const struct classad *slot, const struct survey *survey)
{
    g_autofree char *owner = text_of(slot, "RemoteOwner");
    g_autofree char *name = text_of(slot, "Name");
    struct share share = amounts_of(slot, "");
    bool is_static = share_static_slots(slot) > 0;
    bool is_planned = g_str_equal(owner, survey->previews.user) &&
                      !g_hash_table_contains(survey->unplanned_slots, name);

    host->runs_planned_jobs |= is_planned;
    if (is_planned && !is_static)
        share_add(&host->room, &share);
    if (!is_planned && is_static)
        share_subtract(&host->room, &share);
}

static bool is_claimed(const struct classad *slot)
{
    return classad_lookup(slot, "RemoteOwner");
}

/* The slots of a host follow each other. */
GPtrArray *hosts_of_survey(const struct survey *survey, bool counts_load)
{
    GPtrArray *hosts = g_ptr_array_new_with_free_func(host_free);
    struct host *host = NULL;

    for (guint i = 0; i < survey->slots->len; i++) {
        const struct classad *slot = survey->slots->pdata[i];
        g_autofree char *pool_host = text_of(slot, "PoolHost");

        if (!host || !g_str_equal(host->pool_host, pool_host))
            g_ptr_array_add(hosts, host = host_new(slot, counts_load));
        if (is_claimed(host->ad) && !is_claimed(slot))
            host->ad = slot;
        if (counts_load && is_claimed(slot))
            count_claim(host, slot, survey);
    }
    return hosts;
}

const struct host *hosts_find(const GPtrArray *hosts, const char *name)
{
    for (guint i = 0; i < hosts->len; i++) {
        const struct host *host = hosts->pdata[i];

        if (g_ascii_strcasecmp(host->name, name) == 0)
            return host;
    }
    return NULL;
}
