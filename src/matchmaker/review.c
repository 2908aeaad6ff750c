#include "matchmaker/review.h"

#include <string.h>

void review_suppose(struct review *review, struct account *account, int64_t weight)
{
    account_suppose(account, weight);
    g_array_append_vals(review->supposed, &(struct supposition){ account, weight, NULL }, 1);
}

void review_suppose_ended(struct review *review, const struct holding *holding)
{
    struct crew *crew = holding->crew;

    if (crew && crew->is_supposed_ended)
        return;
    review_suppose(review, holding->account, -(crew ? crew->weight : holding->terms.weight));
    if (crew) {
        crew->is_supposed_ended = true;
        g_array_index(review->supposed, struct supposition, review->supposed->len - 1).ended = crew;
    }
}

void review_rewind(struct review *review, guint count)
{
    for (guint i = count; i < review->supposed->len; i++) {
        const struct supposition *each = &g_array_index(review->supposed, struct supposition, i);

        account_suppose(each->account, -each->weight);
        if (each->ended)
            each->ended->is_supposed_ended = false;
    }
    g_array_set_size(review->supposed, count);
}

/* Whether the taker, with that much more, would still get the next slot before the holder, with
 * that claim less. */
static bool comes_first(struct review *review, struct account *taker, int64_t more,
                        const struct holding *holding)
{
    guint count = review->supposed->len;
    int order;

    review_suppose(review, taker, more);
    if (!holding->doomed)
        review_suppose_ended(review, holding);
    order = account_compare(&review->negotiator->accounts, taker, holding->account);
    review_rewind(review, count);
    return order < 0;
}

bool review_is_owed(struct review *review, const struct wish *wish, const struct holding *holding)
{
    return holding->account == wish->account || comes_first(review, wish->account, 0, holding);
}

/* The machine's Rank may have changed since the grant, or may read the clock. */
static bool is_outranked(struct review *review, const struct prospect *prospect,
                         const struct holding *holding)
{
    if (holding->terms.rank >= prospect->machine_rank)
        return false;
    if (!holding->class_ad)
        return true;
    review->looks++;
    return classad_rank(holding->machine->whole, holding->class_ad) < prospect->machine_rank;
}

enum title review_title(struct review *review, const struct wish *wish,
                        const struct prospect *prospect, const struct holding *holding)
{
    if (is_outranked(review, prospect, holding))
        return TITLE_BY_RANK;
    if (holding->terms.rank > prospect->machine_rank || !review_is_owed(review, wish, holding))
        return TITLE_NONE;
    return holding->account == wish->account ? TITLE_OWN : TITLE_BY_SHARE;
}

static int compare_ends(const void *a, const void *b, void *negotiator)
{
    const struct holding *left = *(void *const *)a;
    const struct holding *right = *(void *const *)b;
    int order = ORDER(holding_ends_ms(negotiator, left), holding_ends_ms(negotiator, right));

    if (!order)
        order = ORDER(left->crew != NULL, right->crew != NULL);
    return order ? order : ORDER(right->claim, left->claim);
}

/* One to which the wish has no title counts too, if no job is there to take it over. */
GPtrArray *review_leavers(struct review *review, const struct wish *wish,
                          const struct prospect *prospect)
{
    GPtrArray *leavers = g_ptr_array_new();
    GHashTableIter each;
    void *holding;

    g_hash_table_iter_init(&each, prospect->machine->holdings);
    while (g_hash_table_iter_next(&each, NULL, &holding)) {
        if (review_title(review, wish, prospect, holding) != TITLE_NONE ||
            !holding_has_successor(holding))
            g_ptr_array_add(leavers, holding);
    }
    g_ptr_array_sort_with_data(leavers, compare_ends, review->negotiator);
    review->looks += 1 + g_hash_table_size(prospect->machine->holdings) / HOLDINGS_PER_LOOK;
    return leavers;
}

/* Evicting */

static void describe(struct classad *ad, const char *side, const struct accounts *accounts,
                     struct account *account)
{
    static const char *const endings[] = { "UserPrio", "UserResourcesInUse", "GroupResourcesInUse",
                                           "GroupQuota" };
    const struct group *group = account_group(account);
    const double values[] = { account_priority(accounts, account), (double)account->counted / UNIT,
                              (double)group->held / UNIT, (double)group->quota / UNIT };
    g_autofree char *group_attribute = g_strconcat(side, "Group", NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *name = g_strconcat(side, endings[i], NULL);

        classad_set_real(ad, name, values[i]);
    }
    classad_set_string(ad, group_attribute, group_name(group));
}

static bool rules_allow_eviction(struct review *review, const struct wish *wish,
                                 const struct holding *holding)
{
    const struct negotiator *negotiator = review->negotiator;
    struct classad *slot = machine_view(holding->machine, &holding->share);
    struct classad *job = classad_copy(wish->demand.ad);
    bool allowed;

    classad_set_string(slot, "RemoteOwner", holding->owner);
    classad_set_string(slot, "RemoteUser", holding->account->name);
    classad_set_int(slot, "EnteredCurrentState", holding->since_s);
    describe(slot, "Remote", &negotiator->accounts, holding->account);
    describe(job, "Submitter", &negotiator->accounts, wish->account);
    allowed = classad_expr_holds(negotiator->rules->preemption, slot, job);
    classad_unref(slot);
    classad_unref(job);
    review->looks += 4;
    return allowed;
}

/* The taker must end up behind, by a tenth of what it holds. Else two would evict each other in
 * turn, or lose work over a difference that the next few job boundaries make up. */
static bool is_far_behind(struct review *review, struct account *taker, int64_t weight,
                          const struct holding *holding)
{
    return comes_first(review, taker, weight - 1 + taker->counted / (INT64_C(10) * UNIT) * UNIT,
                       holding);
}

static bool owes_eviction(struct review *review, const struct wish *wish, int64_t weight,
                          const struct holding *holding)
{
    return holding->number == 0 && is_far_behind(review, wish->account, weight, holding) &&
           rules_allow_eviction(review, wish, holding);
}

static void find_debtors_on(struct review *review, const struct wish *wish,
                            const struct prospect *prospect, int64_t weight)
{
    GHashTableIter each;
    void *item;

    g_hash_table_iter_init(&each, prospect->machine->holdings);
    while (g_hash_table_iter_next(&each, NULL, &item)) {
        struct holding *holding = item;

        if (!g_hash_table_contains(review->debtors, holding->account) &&
            review_title(review, wish, prospect, holding) == TITLE_BY_SHARE &&
            owes_eviction(review, wish, weight, holding))
            g_hash_table_insert(review->debtors, holding->account, holding);
    }
}

/* A debtor counts only where one end will do, since elsewhere it may be unable to pay. */
void review_find_debtors(struct review *review, const struct wish *wish, const GArray *prospects)
{
    g_hash_table_remove_all(review->debtors);
    for (guint i = 0; review->negotiator->rules->preemption && i < prospects->len; i++) {
        const struct prospect *prospect = &g_array_index(prospects, struct prospect, i);

        if (prospect->one_end_will_do)
            find_debtors_on(
                review, wish, prospect,
                negotiator_weigh(review->negotiator, prospect->machine, &prospect->request));
    }
}

/* Such a victim would only pass the loss on, and two jobs would have been evicted for one. */
static bool has_richer_debtor(struct review *review, const struct holding *victim)
{
    GHashTableIter each;
    void *other;

    review->looks += g_hash_table_size(review->debtors) / 8;
    g_hash_table_iter_init(&each, review->debtors);
    while (g_hash_table_iter_next(&each, NULL, &other)) {
        if (((struct holding *)other)->account != victim->account &&
            is_far_behind(review, victim->account, 0, other))
            return true;
    }
    return false;
}

bool review_may_evict(struct review *review, const struct wish *wish, int64_t weight,
                      const struct holding *holding, enum title title)
{
    if (holding->crew && review->spares_sets)
        return false;
    if (title != TITLE_BY_SHARE)
        return title == TITLE_BY_RANK;
    return review->negotiator->rules->preemption && owes_eviction(review, wish, weight, holding) &&
           !has_richer_debtor(review, holding);
}

/* Making room */

bool review_fits(struct review *review, const struct wish *wish, const struct prospect *prospect,
                 const struct share *room)
{
    struct classad *view;
    struct share request;
    bool fits;

    if (room->of[RESOURCE_CPUS] <= 0)
        return false;
    view = machine_view(prospect->machine, room);
    fits = share_match(wish->demand.ad, view, room, &request);
    classad_unref(view);
    review->looks++;
    return fits;
}

bool review_is_own(const struct wish *wish, const struct holding *holding)
{
    return !wish_is_set(wish) && strcmp(holding->owner, wish->owner) == 0 &&
           strcmp(holding->terms.schedd, wish->schedd) == 0 &&
           strcmp(holding->terms.asked, wish->terms.asked) == 0;
}
