/* granting.c - the part of negotiator.h that gives out what is free, a slot at a time, each to the
 * account that is owed it most. What an account has no time for in a round goes in its backlog. */
#include "matchmaker/lineup.h"
#include "matchmaker/negotiator_internal.h"

enum { STEPS_PER_GRANT = 4000 }; /* are not counted, since the pool's size bounds the grants */

enum { COSTLY_STEPS = SLICE_STEPS / 10 };

enum outcome { GRANTED, FINISHED, PUT_OFF };

/* An account's way through its wishes, in one round. */
struct turn {
    struct account *account;
    GSequence *wishes;
    GSequenceIter *next;   /* NULL until its first turn, which most never get */
    struct search *search; /* for that wish; NULL until it is needed */
    GArray *vacancies;     /* the same, if it asks for sets */
    int64_t work;
    bool has_begun;    /* with that wish, */
    int64_t wish_work; /* which has taken so much */
    int64_t allowance; /* of so much */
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

bool granting_try(struct negotiator *negotiator, struct wish *wish, struct machine *machine,
                  const struct share *request)
{
    struct terms terms;
    GArray *tolls = wish_price(negotiator, wish, machine, request, &terms);
    struct share room = reservation_leaves(negotiator, machine, wish, terms.rank);

    if (!terms_are_valid(&terms) || classad_ration_is_spent() || !share_covers(&room, request) ||
        !granting_may_pay(negotiator, wish, tolls)) {
        granting_hold_back(negotiator, wish);
        g_array_unref(tolls);
        terms_clear(&terms);
        return false;
    }
    if (!wish_is_elastic(wish))
        holding_announce(negotiator,
                         holding_begin(negotiator, wish, machine, request, terms, tolls),
                         wish->demand.ad, NULL);
    else if (!bundle_add(negotiator, wish, machine, request, terms, tolls))
        return false;
    reservations_note_grant(negotiator, wish, machine);
    return true;
}

/* A wish's turn */

static bool win_slot(struct negotiator *negotiator, struct turn *turn, struct wish *wish)
{
    if (!turn->search && !search_is_hopeless(negotiator, wish))
        turn->search = search_new(negotiator, wish);
    return turn->search && search_win_slot(turn->search);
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
    g_clear_pointer(&turn->search, search_free); /* it went by that bundle */
    return true;
}

/* Work */

static bool is_resting(const struct negotiator *negotiator, const struct account *account)
{
    return now_of(negotiator) < account->rested_ms;
}

/* An ordinary wish is never cut short, however large the pool. */
static int64_t allowance_for(const struct negotiator *negotiator, const struct wish *wish)
{
    return SLICE_STEPS +
           (wish->is_costly ? 0 : (int64_t)STEPS_PER_MACHINE * negotiator->board.open);
}

static bool proves_costly(const struct negotiator *negotiator, const struct turn *turn,
                          const struct wish *wish)
{
    int64_t for_set =
        wish_is_set(wish) ? (int64_t)SET_STEPS_PER_MACHINE * negotiator->board.open : 0;

    return turn->wish_work > turn->allowance - SLICE_STEPS + COSTLY_STEPS + for_set;
}

static bool must_wait(const struct negotiator *negotiator, const struct turn *turn,
                      const struct wish *wish)
{
    if (turn->has_begun)
        return turn->wish_work >= turn->allowance;
    if (wish->is_costly && !wish->lag.place && turn->account->lagging > 0)
        return true;
    return turn->work >= SLICE_STEPS || (wish->is_costly && is_resting(negotiator, turn->account));
}

/* The search stops itself at the allowance. The ration is for the machine at which it passes it,
 * and is so much larger that a taste which others share is not spoilt by this wish's work. */
static bool grant_within_allowance(struct negotiator *negotiator, struct turn *turn,
                                   struct wish *wish)
{
    int64_t work = -classad_work();
    int64_t outer;
    bool is_granted;

    if (!turn->has_begun) {
        turn->wish_work = 0;
        turn->allowance = allowance_for(negotiator, wish);
    }
    turn->has_begun = true;
    negotiator->stop_at = classad_work() + turn->allowance - turn->wish_work;
    outer = classad_ration_begin(2 * turn->allowance - turn->wish_work);
    is_granted = grant_one(negotiator, turn, wish);
    classad_ration_end(outer);
    work = MAX(work + classad_work() - (is_granted ? STEPS_PER_GRANT : 0), 0);
    turn->wish_work += work;
    turn->work += work;
    if (!wish->is_costly && (wish->cut || proves_costly(negotiator, turn, wish))) {
        wish->is_costly = true;
        wish->cut = is_granted ? CUT_IN_PASS : wish->cut; /* its search kept no verdicts */
    }
    if (wish->is_costly)
        turn->account->rested_ms =
            MAX(turn->account->rested_ms, now_of(negotiator)) + backlog_rest_ms(work);
    return is_granted;
}

static enum outcome serve(struct negotiator *negotiator, struct turn *turn, struct wish *wish)
{
    bool is_granted;
    enum cut cut;

    if (!wants_more(wish) && wish->bundle.slots == 0)
        return FINISHED;
    if (must_wait(negotiator, turn, wish)) {
        backlog_add(negotiator, wish);
        return PUT_OFF;
    }
    if (wish->lag.place && !wish->settled && !wish->lag.verdicts && !turn->has_begun) {
        wish->lag.first = 0;
        wish->settled = true;
    }
    is_granted = grant_within_allowance(negotiator, turn, wish);
    if (!(cut = wish->cut))
        return is_granted ? GRANTED : FINISHED;
    wish->cut = CUT_NONE;
    backlog_add(negotiator, wish);
    if (cut == CUT_AFTER_PASS || wish_is_set(wish))
        backlog_begin_pass(negotiator, wish, wish_is_set(wish) ? 0 : wish->lag.end);
    return PUT_OFF;
}

/* If something has unsettled it during a pass, it needs another. */
static void finish(struct negotiator *negotiator, struct wish *wish)
{
    if (wish->lag.place && !wish->settled && wish_wanted(wish) > 0) {
        backlog_begin_pass(negotiator, wish, 0);
        return;
    }
    backlog_remove(negotiator, wish);
    wish->settled = wish_wanted(wish) > 0;
    g_hash_table_remove(negotiator->unsettled, wish);
}

/* Choosing an account */

static void clear_turn(void *turn)
{
    g_clear_pointer(&((struct turn *)turn)->search, search_free);
    g_clear_pointer(&((struct turn *)turn)->vacancies, g_array_unref);
    ((struct turn *)turn)->has_begun = false;
}

/* False when the account can use nothing more. */
static bool take_turn(struct negotiator *negotiator, struct turn *turn)
{
    bool is_backlog = turn->wishes == turn->account->backlog;

    if (!turn->next)
        turn->next = g_sequence_get_begin_iter(turn->wishes);
    while (!g_sequence_iter_is_end(turn->next)) {
        struct wish *wish = g_sequence_get(turn->next);
        enum outcome outcome =
            wish->lag.place && !is_backlog ? PUT_OFF : serve(negotiator, turn, wish);

        if (outcome == GRANTED)
            return true;
        clear_turn(turn);
        if (outcome == PUT_OFF && is_backlog)
            break;
        turn->next = g_sequence_iter_next(turn->next);
        if (outcome == FINISHED)
            finish(negotiator, wish);
    }
    return false;
}

/* Goes on while that count of machines is above 0. */
static void play_round(struct negotiator *negotiator, GArray *turns, const guint *machines)
{
    struct lineup *lineup = lineup_new(&negotiator->accounts);
    struct turn *turn;

    g_array_set_clear_func(turns, clear_turn);
    for (guint i = 0; i < turns->len; i++) {
        turn = &g_array_index(turns, struct turn, i);
        lineup_add(lineup, turn->account, turn);
    }
    while (*machines > 0 && (turn = lineup_first(lineup)))
        lineup_advance(lineup, take_turn(negotiator, turn));
    lineup_free(lineup);
}

static void add_turn(void *account, void *wishes, void *turns)
{
    g_array_append_vals(turns, &(struct turn){ account, .wishes = wishes }, 1);
}

static void serve_all(struct negotiator *negotiator)
{
    g_autoptr(GArray) turns = g_array_new(FALSE, FALSE, sizeof(struct turn));

    for (GList *each = negotiator->contenders.head; each; each = each->next) {
        struct account *account = each->data;

        if (account->lagging == 0 || account->lagging < g_sequence_get_length(account->wishes))
            add_turn(account, account->wishes, turns);
    }
    play_round(negotiator, turns, &negotiator->board.fresh);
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
    play_round(negotiator, turns, &negotiator->board.open);
}

static void serve_backlogs(struct negotiator *negotiator)
{
    g_autoptr(GArray) turns = g_array_new(FALSE, FALSE, sizeof(struct turn));
    GHashTableIter each;
    void *account;

    g_hash_table_iter_init(&each, negotiator->behind);
    while (g_hash_table_iter_next(&each, &account, NULL)) {
        if (!is_resting(negotiator, account))
            add_turn(account, ((struct account *)account)->backlog, turns);
    }
    play_round(negotiator, turns, &negotiator->board.open);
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
    if (negotiator->board.fresh > 0 && negotiator->contenders.length > 0)
        serve_all(negotiator);
    if (negotiator->board.open > 0 && g_hash_table_size(negotiator->unsettled) > 0)
        serve_unsettled(negotiator);
    if (negotiator->board.open > 0 && negotiator_is_behind(negotiator))
        serve_backlogs(negotiator);
    if (negotiator->board.open == 0 && negotiator_is_behind(negotiator))
        backlogs_settle(negotiator);
    bundles_grant_all(negotiator);
    board_mark_seen(&negotiator->board);
    if (board_tidy(&negotiator->board))
        tastes_forget(&negotiator->tastes);
}
