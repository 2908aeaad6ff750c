#include "matchmaker/review.h"
#include "base/order.h"

#include <string.h>

enum { RANK_STEPS = 2000 };

void review_suppose(struct review *review, struct account *account, int64_t weight)
{
    account_suppose(account, weight);
    g_array_append_vals(review->supposed, &(struct supposition){ account, weight, NULL }, 1);
}

void review_suppose_ended(struct review *review, const struct holding *holding)
{
    struct crew *crew = holding_is_elastic(holding) ? NULL : holding->crew;

    if (crew && crew->is_supposed_ended)
        return;
    review_suppose(review, holding->account,
                   -(crew ? crew->weight : holding->terms.weight / holding_pieces(holding)));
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
    if (!holding->doomed || holding_is_elastic(holding))
        review_suppose_ended(review, holding);
    order = account_compare(&review->negotiator->accounts, taker, holding->account);
    review_rewind(review, count);
    return order < 0;
}

/* An elastic claim goes back at once, not at the end of some job, and so would follow every ripple
 * in usage. Hence a margin of a tenth, which only a newcomer who cannot be recalled in turn is
 * spared. */
static int64_t margin_for(struct review *review, const struct wish *wish, struct account *holder)
{
    const struct accounts *accounts = &review->negotiator->accounts;
    struct account *taker = wish->account;

    if (taker->counted == 0 && !wish_is_elastic(wish) &&
        2 * account_usage(accounts, taker) < account_usage(accounts, holder))
        return 0;
    return (taker->counted + UNIT / 2) / 10;
}

/* Its job would win it again, unless the wish goes first. */
static bool is_owed_piece(struct review *review, const struct wish *wish,
                          const struct holding *holding)
{
    if (holding->wish || holding->terms.set == wish->set.grows)
        return false;
    if (holding->account == wish->account)
        return wish->demand.priority > holding->terms.priority;
    return comes_first(review, wish->account, margin_for(review, wish, holding->account), holding);
}

bool review_is_owed(struct review *review, const struct wish *wish, const struct holding *holding)
{
    if (holding_is_elastic(holding))
        return is_owed_piece(review, wish, holding);
    return holding->account == wish->account || comes_first(review, wish->account, 0, holding);
}

/* The machine's Rank may have changed since the grant, or may read the clock. But what it reads of
 * the holder's job must not use up the time of the wish under review. */
static bool is_outranked(struct review *review, const struct prospect *prospect,
                         const struct holding *holding)
{
    int64_t outer;
    double rank;

    if (holding->terms.rank >= prospect->machine_rank)
        return false;
    if (!holding->class_ad || holding->is_costly_to_rank)
        return true;
    review->looks++;
    outer = classad_ration_begin(RANK_STEPS);
    rank = classad_rank(holding->machine->whole, holding->class_ad);
    ((struct holding *)holding)->is_costly_to_rank = classad_ration_end(outer) < 0;
    return holding->is_costly_to_rank || rank < prospect->machine_rank;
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

/* Pieces */

void review_add_piece(struct share *room, const struct holding *holding)
{
    for (int i = 0; i < SHARE_SIZE; i++)
        room->of[i] += holding->share.of[i] / holding_pieces(holding);
}

GPtrArray *review_pieces(GHashTable *holdings, GCompareDataFunc compare, void *context)
{
    g_autoptr(GList) sorted =
        g_list_sort_with_data(g_hash_table_get_values(holdings), compare, context);
    GPtrArray *pieces = g_ptr_array_new();

    for (GList *each = sorted; each; each = each->next) {
        for (int i = 0; i < holding_pieces(each->data); i++)
            g_ptr_array_add(pieces, each->data);
    }
    return pieces;
}

int review_compare_victims(const void *a, const void *b, void *taker)
{
    const struct holding *left = a;
    const struct holding *right = b;
    int order = XP_ORDER(right->evicted, left->evicted);

    if (!order)
        order = XP_ORDER(holding_yields(right), holding_yields(left));
    if (!order)
        order = XP_ORDER(right->account == taker, left->account == taker);
    if (!order)
        order = XP_ORDER(left->terms.rank, right->terms.rank);
    if (!order)
        order = XP_ORDER(left->terms.retirement_s, right->terms.retirement_s);
    return order ? order : XP_ORDER(right->claim, left->claim);
}

static int compare_ends(const void *a, const void *b, void *negotiator)
{
    const struct holding *left = a;
    const struct holding *right = b;
    int order = XP_ORDER(holding_ends_ms(negotiator, left), holding_ends_ms(negotiator, right));

    if (!order)
        order = XP_ORDER(left->crew != NULL, right->crew != NULL);
    return order ? order : XP_ORDER(right->claim, left->claim);
}

bool review_lapses(const struct holding *holding)
{
    return !holding_is_elastic(holding) && !holding_has_successor(holding);
}

GPtrArray *review_leavers(struct review *review, const struct wish *wish,
                          const struct prospect *prospect)
{
    g_autoptr(GPtrArray) pieces =
        review_pieces(prospect->machine->holdings, compare_ends, review->negotiator);
    GPtrArray *leavers = g_ptr_array_new();

    for (guint i = 0; i < pieces->len; i++) {
        if (review_title(review, wish, prospect, pieces->pdata[i]) != TITLE_NONE ||
            review_lapses(pieces->pdata[i]))
            g_ptr_array_add(leavers, pieces->pdata[i]);
    }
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
    if (holding_yields(holding))
        return true;
    return review->negotiator->rules->preemption && holding->number == 0 &&
           is_far_behind(review, wish->account, weight, holding) &&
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
    for (guint i = 0; i < prospects->len; i++) {
        const struct prospect *prospect = &g_array_index(prospects, struct prospect, i);

        if (prospect->one_end_will_do &&
            (review->negotiator->rules->preemption || prospect->newest_elastic))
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
    if (holding->crew && review->spares_sets && !holding_yields(holding))
        return false;
    if (title != TITLE_BY_SHARE)
        return title == TITLE_BY_RANK || (title == TITLE_OWN && holding_yields(holding));
    return owes_eviction(review, wish, weight, holding) && !has_richer_debtor(review, holding);
}

/* Making room */

void review_doom(struct review *review, struct holding *holding, bool evicts)
{
    holding->doomed++;
    if (holding_yields(holding))
        holding_ask_back(review->negotiator, holding);
    else if (evicts)
        holding_evict(review->negotiator, holding);
}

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
