/* search.c - the part of negotiator.h that finds a wish the best machine for each of its slots.
 *
 * A search goes down the ranking of the wish's taste until a machine takes it. Where that would not
 * pay, it has a ranking of its own, of just the machines that would.
 *
 * One that takes too long is cut short. The wish is costly from then on, and keeps its verdict on
 * each listing, so that the next search goes on where this one stopped. */
#include "matchmaker/negotiator_internal.h"

enum { FEW_MACHINES = 32, DEEPENING = 3 };

/* For each use of a taste: how far its ranking may be deepened at once, and in all. */
enum { STRIDE_PER_USE = 2 * FIRST_DEPTH, DEPTH_PER_USE = 8 * FIRST_DEPTH };

/* On a listing that fits. */
struct verdict {
    struct share request;
    struct merit merit;
};

struct search {
    struct negotiator *negotiator;
    struct wish *wish;
    struct taste *taste; /* NULL if the ranking is its own */
    struct ranking *ranking;
    GArray *trail;
    const char *site; /* to which it keeps, or NULL */
    enum cut missed;  /* whether it has left listings unjudged, and which */
    bool has_offered;
};

static bool fits(struct wish *wish, struct listing *listing, struct share *request)
{
    return !listing->refuses_all && room_covers(listing->room, wish->least) &&
           share_match_compiled(&wish->compiled, &listing->ad, &listing->machine->free, request);
}

static bool is_out_of_time(const struct search *search)
{
    return classad_work() > search->negotiator->stop_at;
}

/* Verdicts */

/* Most are a bare no, and take no memory of their own. */
static void *key_of(int64_t serial)
{
    return GSIZE_TO_POINTER(serial);
}

static struct verdict *make_verdict(struct wish *wish, struct listing *listing)
{
    int64_t outer = classad_ration_begin(CLASSAD_MAX_EVAL_STEPS);
    struct verdict verdict = { 0 };
    bool does_fit = fits(wish, listing, &verdict.request);

    /* A Rank that is too much counts as 0, as any error does. */
    if (does_fit)
        taste_rate(&wish->compiled, &wish->demand.inputs, listing, &verdict.merit);
    classad_ration_end(outer);
    return does_fit ? g_memdup2(&verdict, sizeof verdict) : NULL;
}

/* NULL if it does not fit, or there is no time to find out. */
static const struct verdict *verdict_on(struct search *search, guint number)
{
    const struct board *board = &search->negotiator->board;
    struct lag *lag = &search->wish->lag;
    int64_t serial = board_serial_at(board, number);
    void *verdict = NULL;

    if (g_hash_table_lookup_extended(lag->verdicts, key_of(serial), NULL, &verdict))
        return verdict;
    if (is_out_of_time(search)) {
        if (search->missed != CUT_IN_PASS)
            search->missed = serial < lag->end ? CUT_IN_PASS : CUT_AFTER_PASS;
        return NULL;
    }
    verdict = make_verdict(search->wish, listing_at(board, number));
    g_hash_table_insert(lag->verdicts, key_of(serial), verdict);
    return verdict;
}

/* Rankings */

/* An elastic set should have few members: it fills one, and then takes the smallest that will do,
 * or else the largest. */
static int64_t elastic_misfit(const struct wish *wish, const struct listing *listing,
                              const struct share *request)
{
    int64_t cpus = listing->room.cpus;
    int64_t slots = wish->set.grows ? wish_wanted(wish) : wish->set.most_slots - wish->bundle.slots;

    if (bundle_claim_on(&wish->bundle, listing->machine))
        return 0;
    return cpus / request->of[RESOURCE_CPUS] >= slots ? cpus : INT64_MAX - cpus;
}

static bool judge(struct listing *listing, struct merit *merit, void *context)
{
    struct search *search = context;
    struct wish *wish = search->wish;
    struct share request;

    if (is_out_of_time(search)) {
        search->missed = CUT_IN_PASS;
        return false;
    }
    if (!fits(wish, listing, &request) ||
        granting_is_rebuffed(search->negotiator, wish, listing->machine))
        return false;
    taste_rate(&wish->compiled, &wish->demand.inputs, listing, merit);
    if (wish_is_elastic(wish))
        merit->misfit = elastic_misfit(wish, listing, &request);
    return true;
}

static bool judge_once(struct listing *listing, struct merit *merit, void *context)
{
    struct search *search = context;
    const struct verdict *verdict = verdict_on(search, merit->listing);

    if (!verdict || granting_is_rebuffed(search->negotiator, search->wish, listing->machine))
        return false;
    merit->job_rank = verdict->merit.job_rank;
    merit->machine_rank = verdict->merit.machine_rank;
    merit->cached_inputs = verdict->merit.cached_inputs;
    merit->misfit = wish_is_elastic(search->wish)
                        ? elastic_misfit(search->wish, listing, &verdict->request)
                        : verdict->merit.misfit;
    return true;
}

static void rank_alone(struct search *search, guint depth)
{
    struct board *board = &search->negotiator->board;

    taste_release(&search->negotiator->tastes, g_steal_pointer(&search->taste));
    search->ranking = ranking_new(board, wish_first_unjudged(board, search->wish), depth,
                                  search->wish->is_costly ? judge_once : judge, search);
    g_array_set_size(search->trail, 0);
}

static bool is_worth_sharing(const struct board *board, const struct wish *wish)
{
    guint unjudged = wish->settled ? board->fresh : board->open;

    if (wish->lag.place)
        unjudged = MIN(board->listings->len - wish_first_unjudged(board, wish), board->open);
    return unjudged > FEW_MACHINES && unjudged >= board->open / 2 && !wish_is_elastic(wish) &&
           !wish->is_costly;
}

/* A taste's ranking grows with the number that use it. A wish that needs more of it is hard to
 * please, and is better served by leaving out the machines that it rejects. False at the end. */
static bool look_further(struct search *search)
{
    guint depth = ranking_depth(search->ranking);

    if (depth == RANKING_EVERYTHING)
        return false;
    if (!search->taste)
        ranking_deepen(search->ranking, DEEPENING * depth);
    else if (depth < DEPTH_PER_USE * search->taste->uses)
        ranking_deepen(search->ranking,
                       MIN(DEEPENING * depth, STRIDE_PER_USE * search->taste->uses));
    else
        rank_alone(search, search->wish->changing ? RANKING_EVERYTHING : FIRST_DEPTH);
    return true;
}

/* Sites */

struct site_tally {
    struct search *search;
    GHashTable *cpus; /* by site */
    const char *best;
    double job_rank;
};

static bool tally_site(const struct merit *merit, void *context)
{
    struct site_tally *tally = context;
    struct negotiator *negotiator = tally->search->negotiator;
    const struct machine *machine = listing_at(&negotiator->board, merit->listing)->machine;
    struct share room =
        reservation_leaves(negotiator, machine, tally->search->wish, merit->machine_rank);
    gsize cpus = GPOINTER_TO_SIZE(g_hash_table_lookup(tally->cpus, machine->site)) +
                 MAX(room.of[RESOURCE_CPUS], 0);

    if (tally->best && merit->job_rank != tally->job_rank)
        return true;
    if (!tally->best || cpus > GPOINTER_TO_SIZE(g_hash_table_lookup(tally->cpus, tally->best)))
        tally->best = machine->site;
    tally->job_rank = merit->job_rank;
    g_hash_table_insert(tally->cpus, (char *)machine->site, GSIZE_TO_POINTER(cpus));
    return false;
}

/* The one with most room for it, on machines of the best rank. */
static const char *best_site(struct search *search)
{
    g_autoptr(GHashTable) cpus = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) trail = ranking_trail_new();
    struct site_tally tally = { .search = search, .cpus = cpus };

    ranking_offer(search->ranking, trail, search->wish->least, tally_site, &tally);
    return tally.best;
}

/* A set that grows names its site in its Requirements. */
static bool chooses_site(const struct wish *wish)
{
    return wish_is_elastic(wish) && !wish->set.spans_sites && !wish->set.grows;
}

/* Searching */

/* A verdict that may be random is left to the search, or it would have to come out well twice. */
bool search_is_hopeless(struct negotiator *negotiator, struct wish *wish)
{
    const struct board *board = &negotiator->board;
    struct share request;

    if (!wish->settled || wish->changing || wish->is_costly || wish->lag.place ||
        board->fresh > FEW_MACHINES)
        return false;
    for (guint i = board->first_fresh; i < board->listings->len; i++) {
        struct listing *listing = listing_at(board, i);

        if (listing->machine && (listing->machine->changing || fits(wish, listing, &request)))
            return false;
    }
    return !classad_ration_is_spent();
}

/* It goes on from the wish's last search, if that had the same taste. */
static GArray *resume_trail(struct wish *wish, const struct taste *taste)
{
    if (!taste || taste->serial != wish->trail_taste)
        g_clear_pointer(&wish->trail, g_array_unref);
    return wish->trail ? g_steal_pointer(&wish->trail) : ranking_trail_new();
}

/* Only if what it passed over will be unfit until it changes. */
static void leave_trail(struct search *search)
{
    struct wish *wish = search->wish;

    if (!wish->changing && !wish->is_costly &&
        !g_hash_table_contains(search->negotiator->held_back, wish)) {
        wish->trail = g_array_ref(search->trail);
        wish->trail_taste = search->taste->serial;
    }
}

struct search *search_new(struct negotiator *negotiator, struct wish *wish)
{
    struct search *search = g_new(struct search, 1);

    *search = (struct search){ .negotiator = negotiator, .wish = wish };
    if (wish->is_costly && !wish->lag.verdicts) {
        wish->lag.verdicts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        wish->lag.end = negotiator->board.next_serial;
    }
    if (is_worth_sharing(&negotiator->board, wish))
        search->taste =
            taste_hold(&negotiator->tastes, &wish->demand, negotiator->changing_machines > 0);
    search->trail = resume_trail(wish, search->taste);
    if (search->taste)
        search->ranking = search->taste->ranking;
    else
        rank_alone(search, RANKING_EVERYTHING);
    if (chooses_site(wish))
        search->site = wish->bundle.site ? wish->bundle.site : best_site(search);
    return search;
}

void search_free(struct search *search)
{
    if (search->taste) {
        leave_trail(search);
        taste_release(&search->negotiator->tastes, search->taste);
    } else {
        ranking_free(search->ranking);
    }
    if (!search->wish->lag.place)
        backlog_forget_verdicts(search->wish);
    g_array_unref(search->trail);
    g_free(search);
}

/* The machine judges the grant again, so an old verdict will do. */
static bool take_on_verdict(struct search *search, guint number)
{
    struct negotiator *negotiator = search->negotiator;
    int64_t serial = board_serial_at(&negotiator->board, number);
    struct share request = verdict_on(search, number)->request;
    int64_t outer = classad_ration_begin(CLASSAD_MAX_EVAL_STEPS);
    bool is_taken = granting_try(negotiator, search->wish,
                                 listing_at(&negotiator->board, number)->machine, &request);

    classad_ration_end(outer);
    if (!is_taken)
        g_hash_table_insert(search->wish->lag.verdicts, key_of(serial), NULL);
    search->has_offered = true;
    return is_taken;
}

/* A costly wish always gets to try one machine, or new listings could take up all its slices. */
static bool must_stop(struct search *search)
{
    if ((search->taste && search->taste->is_spoilt) ||
        (is_out_of_time(search) && (search->has_offered || !search->wish->is_costly)))
        search->missed = CUT_IN_PASS;
    return search->missed == CUT_IN_PASS;
}

/* Also ends the offers if the search must stop. */
static bool take(const struct merit *merit, void *context)
{
    struct search *search = context;
    struct listing *listing = listing_at(&search->negotiator->board, merit->listing);
    struct machine *machine = listing->machine;
    struct share request;

    if (must_stop(search))
        return true;
    if (search->site && machine->site != search->site)
        return false;
    if (search->wish->is_costly)
        return take_on_verdict(search, merit->listing);
    return fits(search->wish, listing, &request) &&
           !granting_is_rebuffed(search->negotiator, search->wish, machine) &&
           granting_try(search->negotiator, search->wish, machine, &request);
}

bool search_win_slot(struct search *search)
{
    struct wish *wish = search->wish;
    bool is_taken = false;

    while (!must_stop(search) &&
           !(is_taken = ranking_offer(search->ranking, search->trail, wish->least, take, search))) {
        if (!wish->is_costly && (must_stop(search) || classad_ration_is_spent()))
            search->missed = CUT_IN_PASS;
        else if (!look_further(search))
            break;
    }
    if (is_taken && search->missed != CUT_IN_PASS)
        return true;
    wish->cut = search->missed;
    return false;
}
