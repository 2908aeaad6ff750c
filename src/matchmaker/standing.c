/* standing.c - the part of standing.h that makes ads. */
#include "matchmaker/standing.h"

#include <string.h>

#include "matchmaker/negotiator_internal.h"

static struct classad *add_ad(GPtrArray *ads, const char *type, const char *name)
{
    struct classad *ad = classad_new();

    classad_set_string(ad, "MyType", type);
    classad_set_string(ad, "Name", name);
    g_ptr_array_add(ads, ad);
    return ad;
}

static void set_amount(struct classad *ad, const char *name, int64_t units)
{
    classad_set_real(ad, name, (double)units / UNIT);
}

static GList *sorted_keys(GHashTable *table)
{
    return g_list_sort(g_hash_table_get_keys(table), (GCompareFunc)strcmp);
}

static void add_idle_jobs(struct classad *ad, const struct account *account)
{
    int64_t jobs = 0;
    bool more = false;

    for (GSequenceIter *each = g_sequence_get_begin_iter(account->wishes);
         !g_sequence_iter_is_end(each); each = g_sequence_iter_next(each)) {
        const struct wish *wish = g_sequence_get(each);

        if (wish->set.grows)
            continue;
        jobs += MAX(wish_wanted(wish), 0);
        more |= wish->demand.count >= LARGEST_DEMAND;
    }
    classad_set_int(ad, "IdleJobs", jobs);
    classad_set_bool(ad, "HasMoreIdleJobs", more);
}

void standing_of_users(struct negotiator *negotiator, GPtrArray *ads)
{
    const struct accounts *accounts = negotiator_accounts(negotiator);
    g_autoptr(GList) names = sorted_keys(accounts->by_name);

    for (GList *each = names; each; each = each->next) {
        struct account *account = g_hash_table_lookup(accounts->by_name, each->data);
        struct classad *ad = add_ad(ads, "Submitter", account->name);

        classad_set_string(ad, "AccountingGroup", group_name(account_group(account)));
        classad_set_int(ad, "RunningJobs", account->claims);
        add_idle_jobs(ad, account);
        set_amount(ad, "WeightedResourcesUsed", account->held);
        set_amount(ad, "PoolWeight", negotiator->total_weight);
        classad_set_real(ad, "RecentUsage", account_usage(accounts, account));
        classad_set_real(ad, "PriorityFactor", account_factor(accounts, account));
        classad_set_real(ad, "Priority", account_priority(accounts, account));
    }
}

void standing_of_groups(struct negotiator *negotiator, GPtrArray *ads)
{
    const GPtrArray *groups = negotiator->accounts.groups->named;

    for (guint i = 0; i < groups->len; i++) {
        const struct group *group = groups->pdata[i];
        struct classad *ad = add_ad(ads, "Group", group_name(group));

        set_amount(ad, "EffectiveQuota", group->quota);
        set_amount(ad, "WeightedResourcesUsed", group->held);
        classad_set_bool(ad, "AcceptSurplus", group->rule->takes_surplus);
    }
}

void standing_of_limits(struct negotiator *negotiator, GPtrArray *ads)
{
    g_autoptr(GList) gates = g_hash_table_get_keys(negotiator->gates);
    g_autoptr(GList) names = sorted_keys(negotiator->rules->limits);

    for (GList *each = gates; each; each = each->next) {
        struct gate *gate = each->data;

        if (gate->kind == GATE_LIMIT &&
            !g_hash_table_contains(negotiator->rules->limits, gate->name))
            names = g_list_insert_sorted(names, gate->name, (GCompareFunc)strcmp);
    }
    for (GList *each = names; each; each = each->next) {
        const struct gate *gate = gates_find(negotiator->gates, GATE_LIMIT, each->data);
        struct classad *ad;

        if (g_str_has_suffix(each->data, ".")) /* the default of a set */
            continue;
        ad = add_ad(ads, "Limit", each->data);
        set_amount(ad, "Limit", sharing_rules_limit(negotiator->rules, each->data));
        set_amount(ad, "InUse", gate ? gate->used : 0);
    }
}
