/* granting.c - the part of negotiator.h that gives out what is free, a slot at a time, each to the
 * account that is owed it most. */
#include <string.h>

#include "matchmaker/negotiator_internal.h"

struct candidate {
    struct machine *machine;
    int64_t changes; /* its, when it was judged */
    struct share request;
    double job_rank;
    double machine_rank;
    int cached_inputs;
    int64_t misfit;
};

/* An account's way through its wishes, in one round. */
struct turn {
    struct account *account;
    GSequenceIter *next;
    GSequence *candidates; /* for that wish; NULL until they are needed */
    GArray *vacancies;     /* the same, if it asks for sets */
};

void granting_hold_back(struct negotiator *negotiator, struct wish *wish)
{
    g_hash_table_add(negotiator->held_back, wish);
}

bool granting_may_pay(struct negotiator *negotiator, struct wish *wish, const GArray *tolls)
{
    for (guint i = 0; i < tolls->len; i++) {
        const struct toll *toll = toll_at(tolls, i);

        if (toll->amount > reservation_room(negotiator, toll->gate, wish)) {
            granting_hold_back(negotiator, wish);
            return false;
        }
    }
    return true;
}

bool granting_is_rebuffed(struct negotiator *negotiator, struct wish *wish,
                          const struct machine *machine)
{
    int64_t rebuffed_ms = wish_rebuffed_until(wish, machine->host);

    if (now_of(negotiator) >= rebuffed_ms)
        return false;
    negotiator->retry_ms = MIN(negotiator->retry_ms, rebuffed_ms);
    granting_hold_back(negotiator, wish);
    return true;
}

/* Choosing a machine */

static int64_t changes_of(const struct machine *machine)
{
    return machine->carvings + machine->grants_sent;
}

/* Among equals the fuller machine goes first, which keeps others whole for wide jobs. But an
 * elastic set should have few members: it fills one, and then takes the smallest that will do, or
 * else the largest. */
static int64_t misfit_of(const struct wish *wish, const struct candidate *candidate)
{
    int64_t free_cpus = candidate->machine->free.of[RESOURCE_CPUS];
    int64_t slots = wish->set.grows ? wish_wanted(wish) : wish->set.most_slots - wish->bundle.slots;

    if (bundle_claim_on(&wish->bundle, candidate->machine))
        return 0;
    return free_cpus / candidate->request.of[RESOURCE_CPUS] >= slots ? free_cpus
                                                                     : INT64_MAX - free_cpus;
}

static int compare_candidates(const void *a, const void *b, void *context XP_UNUSED)
{
    const struct candidate *left = a;
    const struct candidate *right = b;
    int order = ORDER(right->job_rank, left->job_rank);

    if (!order)
        order = ORDER(right->machine_rank, left->machine_rank);
    if (!order)
        order = ORDER(right->cached_inputs, left->cached_inputs);
    if (!order)
        order = ORDER(left->misfit, right->misfit);
    return order ? order : strcmp(left->machine->host, right->machine->host);
}

static void consider(struct negotiator *negotiator, GSequence *candidates, struct wish *wish,
                     struct machine *machine)
{
    struct candidate candidate = { machine, .changes = changes_of(machine) };

    if (granting_is_rebuffed(negotiator, wish, machine) || machine->free.of[RESOURCE_CPUS] <= 0 ||
        !share_match(wish->demand.ad, machine->ad, &machine->free, &candidate.request))
        return;
    candidate.job_rank = classad_rank(wish->demand.ad, machine->ad);
    candidate.machine_rank = classad_rank(machine->ad, wish->demand.ad);
    candidate.cached_inputs = machine_count_marks(machine, &wish->demand.inputs);
    candidate.misfit = misfit_of(wish, &candidate);
    g_sequence_insert_sorted(candidates, g_memdup2(&candidate, sizeof candidate),
                             compare_candidates, NULL);
}

/* The one with most room for it, on machines of the best rank. */
static const char *best_site(struct negotiator *negotiator, const struct wish *wish,
                             GSequence *candidates)
{
    g_autoptr(GHashTable) by_site = g_hash_table_new(NULL, NULL);
    GSequenceIter *each = g_sequence_get_begin_iter(candidates);
    const struct candidate *first = g_sequence_get(each);
    const char *best = first->machine->site;

    for (; !g_sequence_iter_is_end(each); each = g_sequence_iter_next(each)) {
        const struct candidate *candidate = g_sequence_get(each);
        const char *site = candidate->machine->site;
        struct share room =
            reservation_leaves(negotiator, candidate->machine, wish, candidate->machine_rank);
        gsize cpus =
            GPOINTER_TO_SIZE(g_hash_table_lookup(by_site, site)) + MAX(room.of[RESOURCE_CPUS], 0);

        if (candidate->job_rank != first->job_rank)
            break;
        if (cpus > GPOINTER_TO_SIZE(g_hash_table_lookup(by_site, best)))
            best = site;
        g_hash_table_insert(by_site, (char *)site, GSIZE_TO_POINTER(cpus));
    }
    return best;
}

static void keep_site(GSequence *candidates, const char *site)
{
    for (GSequenceIter *next = g_sequence_get_begin_iter(candidates);
         !g_sequence_iter_is_end(next);) {
        GSequenceIter *each = next;

        next = g_sequence_iter_next(next);
        if (((struct candidate *)g_sequence_get(each))->machine->site != site)
            g_sequence_remove(each);
    }
}

/* A set that grows names its site in its Requirements. */
static bool chooses_site(const struct wish *wish)
{
    return wish_is_elastic(wish) && !wish->set.spans_sites && !wish->set.grows;
}

static GSequence *find_candidates(struct negotiator *negotiator, struct wish *wish)
{
    GSequence *candidates = g_sequence_new(g_free);
    GHashTableIter machines;
    void *machine;

    g_hash_table_iter_init(&machines, wish->settled ? negotiator->fresh : negotiator->open);
    while (g_hash_table_iter_next(&machines, &machine, NULL))
        consider(negotiator, candidates, wish, machine);
    if (chooses_site(wish) && !g_sequence_is_empty(candidates))
        keep_site(candidates,
                  wish->bundle.site ? wish->bundle.site : best_site(negotiator, wish, candidates));
    return candidates;
}

static bool try_grant(struct negotiator *negotiator, struct wish *wish,
                      const struct candidate *best)
{
    struct machine *machine = best->machine;
    struct terms terms;
    GArray *tolls = wish_price(negotiator, wish, machine, &best->request, &terms);
    struct share room = reservation_leaves(negotiator, machine, wish, terms.rank);

    if (!terms_are_valid(&terms) || !share_covers(&room, &best->request) ||
        !granting_may_pay(negotiator, wish, tolls)) {
        granting_hold_back(negotiator, wish);
        g_array_unref(tolls);
        terms_clear(&terms);
        return false;
    }
    if (!wish_is_elastic(wish))
        holding_announce(negotiator,
                         holding_begin(negotiator, wish, machine, &best->request, terms, tolls),
                         wish->demand.ad, NULL);
    else if (!bundle_add(negotiator, wish, machine, &best->request, terms, tolls))
        return false;
    reservations_note_grant(negotiator, wish, machine);
    return true;
}

/* A machine is judged again after each grant, since both sides may read what is left of it. */
static bool win_slot(struct negotiator *negotiator, struct turn *turn, struct wish *wish)
{
    if (!turn->candidates)
        turn->candidates = find_candidates(negotiator, wish);
    while (!g_sequence_is_empty(turn->candidates)) {
        GSequenceIter *first = g_sequence_get_begin_iter(turn->candidates);
        struct candidate best = *(struct candidate *)g_sequence_get(first);
        bool is_stale = best.changes != changes_of(best.machine);

        g_sequence_remove(first);
        if (!is_stale && !try_grant(negotiator, wish, &best))
            continue;
        consider(negotiator, turn->candidates, wish, best.machine);
        if (!is_stale)
            return true;
    }
    return false;
}

/* The bundle of a job that is yet to start counts as promised from its first slot. */
static bool wants_more(const struct wish *wish)
{
    if (wish->bundle.slots > 0 && !wish->set.grows)
        return wish->bundle.slots < wish->set.most_slots;
    return wish_wanted(wish) > 0;
}

/* False if the wish can use nothing more. */
static bool grant_one(struct negotiator *negotiator, struct turn *turn, struct wish *wish)
{
    if (wants_more(wish) && granting_may_pay(negotiator, wish, wish->tolls) &&
        (wish_is_set(wish) ? set_grant(negotiator, wish, &turn->vacancies)
                           : win_slot(negotiator, turn, wish)))
        return true;
    if (wish->bundle.slots == 0)
        return false;
    bundle_grant(negotiator, wish);
    if (chooses_site(wish))
        g_clear_pointer(&turn->candidates, g_sequence_free);
    return true;
}

/* Choosing an account */

static void clear_turn(void *turn)
{
    g_clear_pointer(&((struct turn *)turn)->candidates, g_sequence_free);
    g_clear_pointer(&((struct turn *)turn)->vacancies, g_array_unref);
}

/* False when the account can use nothing more. */
static bool take_turn(struct negotiator *negotiator, struct turn *turn)
{
    for (; !g_sequence_iter_is_end(turn->next); turn->next = g_sequence_iter_next(turn->next)) {
        struct wish *wish = g_sequence_get(turn->next);

        if (grant_one(negotiator, turn, wish))
            return true;
        wish->settled = wish_wanted(wish) > 0;
        g_hash_table_remove(negotiator->unsettled, wish);
        clear_turn(turn);
    }
    return false;
}

/* A grant can change the order of any two, by way of their groups, so they are not kept sorted. */
static guint most_owed(struct negotiator *negotiator, const GArray *turns)
{
    guint best = 0;

    for (guint i = 1; i < turns->len; i++) {
        if (account_compare(&negotiator->accounts, g_array_index(turns, struct turn, i).account,
                            g_array_index(turns, struct turn, best).account) < 0)
            best = i;
    }
    return best;
}

/* Goes on while any of those machines is left. */
static void play_round(struct negotiator *negotiator, GArray *turns, GHashTable *machines)
{
    g_array_set_clear_func(turns, clear_turn);
    while (turns->len > 0 && g_hash_table_size(machines) > 0) {
        guint best = most_owed(negotiator, turns);

        if (!take_turn(negotiator, &g_array_index(turns, struct turn, best)))
            g_array_remove_index_fast(turns, best);
    }
}

static void add_turn(void *account, void *wishes, void *turns)
{
    g_array_append_vals(turns, &(struct turn){ account, .next = g_sequence_get_begin_iter(wishes) },
                        1);
}

static void serve_all(struct negotiator *negotiator)
{
    g_autoptr(GArray) turns = g_array_new(FALSE, FALSE, sizeof(struct turn));

    for (GList *each = negotiator->contenders.head; each; each = each->next)
        add_turn(each->data, ((struct account *)each->data)->wishes, turns);
    play_round(negotiator, turns, negotiator->fresh);
}

static void file_by_account(void *data, void *value XP_UNUSED, void *by_account)
{
    struct wish *wish = data;
    GSequence *wishes = g_hash_table_lookup(by_account, wish->account);

    if (!wishes) {
        wishes = g_sequence_new(NULL);
        g_hash_table_insert(by_account, wish->account, wishes);
    }
    g_sequence_insert_sorted(wishes, wish, wish_compare, NULL);
}

static void serve_unsettled(struct negotiator *negotiator)
{
    g_autoptr(GHashTable) by_account =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_sequence_free);
    g_autoptr(GArray) turns = g_array_new(FALSE, FALSE, sizeof(struct turn));

    g_hash_table_foreach(negotiator->unsettled, file_by_account, by_account);
    g_hash_table_foreach(by_account, add_turn, turns);
    play_round(negotiator, turns, negotiator->open);
}

static gboolean try_again(void *wish, void *value XP_UNUSED, void *negotiator)
{
    ((struct wish *)wish)->settled = false;
    wish_wake(negotiator, wish);
    return TRUE;
}

void granting_run(struct negotiator *negotiator)
{
    if (now_of(negotiator) >= negotiator->retry_ms) {
        negotiator->retry_ms = NEVER;
        g_hash_table_foreach_remove(negotiator->held_back, try_again, negotiator);
    }
    if (g_hash_table_size(negotiator->fresh) > 0)
        serve_all(negotiator);
    g_hash_table_remove_all(negotiator->fresh);
    if (g_hash_table_size(negotiator->open) > 0 && g_hash_table_size(negotiator->unsettled) > 0)
        serve_unsettled(negotiator);
    bundles_grant_all(negotiator);
}
