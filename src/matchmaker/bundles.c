/* bundles.c - the part of negotiator.h that grants the slots of an elastic set.
 *
 * They are won one at a time, as those of any job are, so shares and caps hold exactly. But they
 * are granted together, as one claim on each machine, once the wish can win no more. */
#include <string.h>

#include "base/order.h"
#include "matchmaker/negotiator_internal.h"

struct holding *bundle_claim_on(const struct bundle *bundle, const struct machine *machine)
{
    return bundle->by_machine ? g_hash_table_lookup(bundle->by_machine, machine) : NULL;
}

/* The machine's list of free GPUs does not shrink until it has answered. */
static bool has_another_gpu(const struct wish *wish, const struct holding *holding)
{
    struct machine *machine = holding->machine;
    struct vacancy before = vacancy_of(machine, machine->host, machine->ad, &machine->free);
    int slots = holding->terms.slots + 1;

    share_add(&before.room, &holding->share);
    return vacancy_take(&before, &before.room, &wish->set, 0, slots).slots == slots;
}

static bool widen(struct negotiator *negotiator, const struct wish *wish, struct holding *holding,
                  const struct share *slot, int64_t weight)
{
    struct terms terms = terms_copy(&holding->terms);

    terms.slots++;
    terms.weight += weight;
    g_clear_pointer(&terms.limits, g_free);
    terms_add_limits(&terms, wish->demand.ad, holding->machine->ad, terms.slots);
    if (!terms_are_valid(&terms) || classad_ration_is_spent() ||
        (slot->of[RESOURCE_GPUS] > 0 && !has_another_gpu(wish, holding))) {
        terms_clear(&terms);
        return false;
    }
    holding_widen(negotiator, holding, slot, terms);
    return true;
}

static bool has_its_half(const struct set *set, const struct holding *holding)
{
    return set->spreads && !set->grows && 2 * holding->terms.slots >= set->most_slots;
}

bool bundle_add(struct negotiator *negotiator, struct wish *wish, struct machine *machine,
                const struct share *slot, struct terms terms, GArray *tolls)
{
    struct bundle *bundle = &wish->bundle;
    struct holding *holding = bundle_claim_on(bundle, machine);
    bool is_added = true;

    if (!bundle->by_machine) {
        *bundle = (struct bundle){ g_hash_table_new(NULL, NULL), .set = terms.set,
                                   .site = machine->site };
        g_hash_table_add(negotiator->bundling, wish);
    }
    if (holding) {
        is_added = !has_its_half(&wish->set, holding) &&
                   widen(negotiator, wish, holding, slot, terms.weight);
        terms_clear(&terms);
        g_array_unref(tolls);
    } else {
        g_hash_table_insert(bundle->by_machine, machine,
                            holding_begin(negotiator, wish, machine, slot, terms, tolls));
    }
    bundle->slots += is_added;
    return is_added;
}

static int compare_members(const void *a, const void *b)
{
    const struct holding *left = a;
    const struct holding *right = b;
    int order = strcmp(left->machine->site, right->machine->site);

    return order ? order : XP_ORDER(left->claim, right->claim);
}

void bundle_grant(struct negotiator *negotiator, struct wish *wish)
{
    g_autoptr(GHashTable) by_machine = wish->bundle.by_machine;
    g_autoptr(GList) holdings = g_list_sort(g_hash_table_get_values(by_machine), compare_members);
    g_autoptr(GArray) slots = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(int)), 1);
    struct set_member member = { wish->bundle.set, 0, (int)g_hash_table_size(by_machine), slots };

    wish->bundle = (struct bundle){ 0 };
    g_hash_table_remove(negotiator->bundling, wish);
    for (GList *each = holdings; each; each = each->next, member.index++) {
        g_autofree char *text = NULL;

        g_array_index(slots, int, 0) = ((struct holding *)each->data)->terms.slots;
        text = set_member_text(&member);
        holding_announce(negotiator, each->data, wish->demand.ad, text);
    }
}

void bundles_grant_all(struct negotiator *negotiator)
{
    g_autoptr(GList) wishes = g_hash_table_get_keys(negotiator->bundling);

    for (GList *each = wishes; each; each = each->next)
        bundle_grant(negotiator, each->data);
}
