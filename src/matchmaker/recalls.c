/* recalls.c - the part of negotiator.h that takes claims back for those who wait.
 *
 * A claim passes from job to job without the matchmaker, so only a recall moves a share. That needs
 * a look at the whole pool, which no single job may cost. So an account is reviewed when it begins
 * to wait and then once a second, a few wishes each time, and reviews pause for as long as keeps
 * them to a small part of the matchmaker's time. A wish that is costly to judge sees only a part of
 * the pool in each review, and only its own account's reviews pause for it. */
#include <string.h>

#include "base/order.h"
#include "matchmaker/review.h"

enum {
    LOOKS_PER_MS = 10,
    NEWCOMERS_CREDIT_MS = 5000,
    FIRST_WISHES = 4, /* of an account, which are in each of its reviews */
    OTHER_WISHES = 4, /* which take turns */
    MOST_WISHES = 16,
    MOST_PLANS = 16, /* of one wish for sets, each of which may cost a look at the whole pool */
};

/* The work of one account's review */
enum {
    REVIEW_STEPS = 4 * SLICE_STEPS,
    REVIEW_STEPS_PER_HOLDING = 300,
    PART_FOR_A_WISH = 4,    /* of what is left */
    PART_FOR_PROSPECTS = 3, /* of that */
};

/* The wish under review */
struct plea {
    struct review *review;
    struct wish *wish;
    GArray *prospects;
    bool may_reserve;
};

static struct prospect *prospect_at(const struct plea *plea, guint index)
{
    return &g_array_index(plea->prospects, struct prospect, index);
}

/* Prospects */

static void count_obstacle(void *claim XP_UNUSED, void *data, void *context)
{
    const struct holding *holding = data;
    struct prospect *prospect = context;

    prospect->obstacles += !holding->retiring;
    if (holding_yields(holding))
        prospect->newest_elastic = MAX(prospect->newest_elastic, holding->claim);
}

static void add_prospect(struct plea *plea, struct machine *machine)
{
    struct classad_compiled *job = &plea->wish->compiled;
    struct prospect prospect = { .machine = machine };

    plea->review->looks++;
    if (now_of(plea->review->negotiator) < wish_rebuffed_until(plea->wish, machine->host) ||
        !share_match_compiled(job, &machine->compiled_whole, &machine->total, &prospect.request))
        return;
    prospect.job_rank = classad_compiled_rank(job, &machine->compiled_whole);
    prospect.machine_rank = classad_compiled_rank(&machine->compiled_whole, job);
    prospect.was_reserved = g_hash_table_lookup(plea->review->former, machine) == plea->wish;
    g_hash_table_foreach(machine->holdings, count_obstacle, &prospect);
    plea->review->looks += 1 + g_hash_table_size(machine->holdings) / HOLDINGS_PER_LOOK;
    if (!classad_ration_is_spent())
        g_array_append_val(plea->prospects, prospect);
}

static void add_former_prospects(struct plea *plea)
{
    GHashTableIter each;
    void *machine;
    void *wish;

    g_hash_table_iter_init(&each, plea->review->former);
    while (g_hash_table_iter_next(&each, &machine, &wish)) {
        if (wish == plea->wish)
            add_prospect(plea, machine);
    }
}

/* If it has no time for all machines, it keeps to those that were reserved for it, and goes on
 * through the others from one review to the next. */
static void find_prospects(struct plea *plea, int64_t steps)
{
    struct wish *wish = plea->wish;
    GTree *machines = plea->review->negotiator->machines;
    g_autofree char *after = g_steal_pointer(&wish->reviewed_to);
    GTreeNode *node = after ? g_tree_upper_bound(machines, after) : NULL;
    int64_t stop_at = classad_work() + steps;

    if (after)
        add_former_prospects(plea);
    for (int left = g_tree_nnodes(machines); left > 0; left--, node = g_tree_node_next(node)) {
        struct machine *machine =
            g_tree_node_value(node = node ? node : g_tree_node_first(machines));

        if (!after || g_hash_table_lookup(plea->review->former, machine) != wish)
            add_prospect(plea, machine);
        if (classad_work() > stop_at) {
            wish->reviewed_to = g_strdup(machine->host);
            break;
        }
    }
}

static int compare_prospects(const void *a, const void *b)
{
    const struct prospect *left = a;
    const struct prospect *right = b;
    int order = XP_ORDER(right->was_reserved, left->was_reserved);

    if (!order)
        order = XP_ORDER(right->job_rank, left->job_rank);
    if (!order)
        order =
            XP_ORDER(right->machine->free.of[RESOURCE_CPUS], left->machine->free.of[RESOURCE_CPUS]);
    if (!order) /* a site's oldest member carries its site manager */
        order = XP_ORDER(right->newest_elastic, left->newest_elastic);
    return order ? order : XP_ORDER(left->obstacles, right->obstacles);
}

/* Gates */

/* Where jobs are counted, an elastic one stays however much it gives back. */
static bool would_leave(struct plea *plea, const struct gate *gate, const struct holding *holding)
{
    return (!holding_is_elastic(holding) || gate->kind == GATE_LIMIT || gate->kind == GATE_GROUP) &&
           review_is_owed(plea->review, plea->wish, holding);
}

/* Recalls the holders that the wish is owed, if they are enough to let it through. */
static bool clear_gate(struct plea *plea, const struct toll *toll, int64_t room)
{
    struct review *review = plea->review;
    g_autoptr(GList) holders = g_hash_table_get_keys(toll->gate->holders);
    g_autoptr(GPtrArray) pieces =
        review_pieces(toll->gate->holders, review_compare_victims, plea->wish->account);
    g_autoptr(GPtrArray) elastic = g_ptr_array_new();
    guint supposed = review->supposed->len;

    review->looks += pieces->len / HOLDINGS_PER_LOOK;
    for (guint i = 0; i < pieces->len && room < toll->amount; i++) {
        struct holding *holding = pieces->pdata[i];

        if (!would_leave(plea, toll->gate, holding))
            continue;
        room += tolls_amount(holding->tolls, toll->gate) / holding_pieces(holding);
        if (!holding->doomed)
            review_suppose_ended(review, holding);
        if (holding_yields(holding))
            g_ptr_array_add(elastic, holding);
    }
    review_rewind(review, supposed);
    for (guint i = 0; i < elastic->len && room >= toll->amount; i++)
        holding_ask_back(review->negotiator, elastic->pdata[i]);
    for (GList *each = holders; each; each = each->next) {
        if (toll->gate->used > toll->gate->cap || /* it was lowered */
            (room >= toll->amount && !review_is_own(plea->wish, each->data) &&
             review_is_owed(review, plea->wish, each->data)))
            holding_recall(review->negotiator, each->data);
    }
    return room >= toll->amount;
}

/* How many of its jobs the gates have room for; 0 if room is being made, and -1 if it cannot be. */
static int64_t pass_gates(struct plea *plea, const GArray *tolls)
{
    int64_t jobs = wish_wanted(plea->wish);

    for (guint i = 0; i < tolls->len; i++) {
        const struct toll *toll = toll_at(tolls, i);
        int64_t room = reservation_room(plea->review->negotiator, toll->gate, plea->wish);

        if (room >= toll->amount)
            jobs = MIN(jobs, room / toll->amount);
        else
            jobs = clear_gate(plea, toll, room) ? MIN(jobs, 0) : -1;
    }
    return jobs;
}

/* Machines */

/* Recalls each claim whose end alone would let the wish in. Returns whether it recalled any. */
static bool recall_singly(struct plea *plea, struct prospect *prospect)
{
    struct share fitting = { 0 };
    GHashTableIter each;
    void *item;
    bool recalled = false;

    g_hash_table_iter_init(&each, prospect->machine->holdings);
    while (g_hash_table_iter_next(&each, NULL, &item)) {
        struct holding *holding = item;
        struct share room = prospect->machine->free;

        review_add_piece(&room, holding);
        if (!share_covers(&room, &prospect->request) ||
            review_title(plea->review, plea->wish, prospect, holding) == TITLE_NONE ||
            !((prospect->one_end_will_do && share_covers(&room, &fitting)) ||
              review_fits(plea->review, plea->wish, prospect, &room)))
            continue;
        prospect->one_end_will_do = true;
        fitting = room;
        if (!review_is_own(plea->wish, holding)) {
            holding_recall(plea->review->negotiator, holding);
            recalled = true;
        }
    }
    return recalled;
}

/* A machine's own Rank beats another's reservation. */
static bool is_reservable(struct plea *plea, const struct prospect *prospect)
{
    struct machine *machine = prospect->machine;

    if (machine->reservation.wish && prospect->machine_rank > machine->reservation.rank) {
        reservation_end(plea->review->negotiator, machine);
        plea->review->negotiator->retry_ms = 0;
    }
    return !machine->reservation.wish && g_hash_table_size(machine->holdings) > 0;
}

static gboolean is_ranked_below(void *claim XP_UNUSED, void *holding, void *prospect)
{
    return ((struct holding *)holding)->terms.rank < ((struct prospect *)prospect)->machine_rank;
}

static bool may_evict_on(const struct plea *plea, const struct prospect *prospect)
{
    return plea->review->negotiator->rules->preemption || prospect->newest_elastic ||
           g_hash_table_find(prospect->machine->holdings, is_ranked_below, (void *)prospect);
}

/* Processors are left idle only if there is no other way, or they already are. */
static bool is_worth_draining(const struct plea *plea, const struct prospect *prospect,
                              bool hopeful)
{
    return prospect->was_reserved || (plea->may_reserve && !hopeful && !prospect->one_end_will_do);
}

/* Returns for how many jobs. */
static int64_t evict_for(struct plea *plea, int64_t wanted)
{
    int64_t jobs = 0;

    for (guint i = 0; i < plea->prospects->len && jobs < wanted; i++) {
        const struct prospect *prospect = prospect_at(plea, i);

        if (may_evict_on(plea, prospect) && is_reservable(plea, prospect))
            jobs += clearing_evict(plea->review, plea->wish, prospect, wanted - jobs);
    }
    return jobs;
}

/* Returns whether room is on its way. */
static bool seek_machines(struct plea *plea, int64_t wanted)
{
    bool hopeful = false;

    for (guint i = 0; i < plea->prospects->len; i++)
        hopeful |= recall_singly(plea, prospect_at(plea, i));
    review_find_debtors(plea->review, plea->wish, plea->prospects);
    /* A set loses the work of all its slots with any one, so it goes last. */
    plea->review->spares_sets = true;
    wanted -= evict_for(plea, wanted);
    plea->review->spares_sets = false;
    if (g_hash_table_size(plea->review->negotiator->crews) > 0)
        wanted -= evict_for(plea, wanted);
    for (guint i = 0; i < plea->prospects->len && wanted > 0; i++) {
        const struct prospect *prospect = prospect_at(plea, i);

        if (is_worth_draining(plea, prospect, hopeful) && is_reservable(plea, prospect))
            wanted -= clearing_drain(plea->review, plea->wish, prospect);
    }
    return hopeful || plea->wish->reserved->len > 0;
}

/* Wishes */

static void plead(struct plea *plea)
{
    struct negotiator *negotiator = plea->review->negotiator;
    const struct prospect *best = prospect_at(plea, 0);
    struct terms terms;
    GArray *tolls = wish_price(negotiator, plea->wish, best->machine, &best->request, &terms);
    int64_t jobs = terms_are_valid(&terms) ? pass_gates(plea, tolls) : -1;
    bool is_coming = jobs == 0 || (jobs > 0 && seek_machines(plea, jobs));

    if (is_coming && plea->may_reserve && tolls->len > 0)
        reservation_keep_gates(negotiator, plea->wish, tolls);
    else
        g_array_unref(tolls);
    terms_clear(&terms);
}

/* Reserves for the first set and keeps its gates. Returns for how many the gates have room. */
static int64_t plead_for_first_set(struct plea *plea, GPtrArray *former_plans)
{
    struct muster muster;
    int64_t sets;

    if (!muster_plan(plea->review, plea->wish, former_plans, &muster))
        return 0;
    sets = pass_gates(plea, muster.bill.tolls);
    if (sets > 0)
        muster_reserve(plea->review, &muster);
    if (sets >= 0 && muster.bill.tolls->len > 0)
        reservation_keep_gates(plea->review->negotiator, plea->wish,
                               g_steal_pointer(&muster.bill.tolls));
    muster_clear(&muster);
    return sets;
}

static void plead_for_sets(struct plea *plea)
{
    struct wish *wish = plea->wish;
    g_autoptr(GPtrArray) former_plans = wish->plans;
    struct muster muster;
    int64_t sets;

    wish->plans = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    if (!plea->may_reserve || wish_wanted(wish) <= 0)
        return;
    sets = plead_for_first_set(plea, former_plans);
    while (wish->plans->len < MIN(sets, MOST_PLANS) &&
           muster_plan(plea->review, wish, former_plans, &muster)) {
        muster_reserve(plea->review, &muster);
        muster_clear(&muster);
    }
}

static void review_wish(struct review *review, struct wish *wish, int64_t steps)
{
    struct negotiator *negotiator = review->negotiator;
    g_autoptr(GArray) prospects = g_array_new(FALSE, FALSE, sizeof(struct prospect));
    struct plea plea = { review, wish, prospects,
                         .may_reserve = now_of(negotiator) - wish->since_ms >=
                                        negotiator->rules->reservation_delay_ms };
    int64_t outer = classad_ration_begin(steps);

    if (wish_is_set(wish))
        plead_for_sets(&plea);
    else if (wish_wanted(wish) > 0)
        find_prospects(&plea, steps / PART_FOR_PROSPECTS);
    g_array_sort(prospects, compare_prospects);
    if (prospects->len > 0 && !classad_ration_is_spent())
        plead(&plea);
    classad_ration_end(outer);
}

/* Sets have steps of their own, which all go to the first that needs them. */
static void review_agenda(struct review *review, const GPtrArray *agenda)
{
    const struct negotiator *negotiator = review->negotiator;
    int64_t machines = g_tree_nnodes(negotiator->machines);
    int64_t for_holdings = REVIEW_STEPS_PER_HOLDING * negotiator->holdings;
    int64_t for_narrow = REVIEW_STEPS +
                         STEPS_PER_MACHINE * machines * MAX(agenda->len, PART_FOR_A_WISH) +
                         for_holdings;
    int64_t for_sets = SET_STEPS + SET_STEPS_PER_MACHINE * machines + for_holdings;

    for (guint i = 0; i < agenda->len; i++) {
        struct wish *wish = agenda->pdata[i];
        int64_t before = classad_work();

        review_wish(review, wish,
                    wish_is_set(wish) ? for_sets
                                      : for_narrow / MIN(agenda->len - i, PART_FOR_A_WISH));
        *(wish_is_set(wish) ? &for_sets : &for_narrow) -= classad_work() - before;
    }
}

/* Accounts */

/* What others are about to take cannot be taken twice. An account's own losses count only once they
 * have happened. */
static void suppose_taken(struct review *review, const struct account *account,
                          const struct machine *machine)
{
    GHashTableIter each;
    void *item;

    g_hash_table_iter_init(&each, machine->holdings);
    while (g_hash_table_iter_next(&each, NULL, &item)) {
        const struct holding *holding = item;

        for (int i = 0; i < holding->doomed && holding->account != account; i++)
            review_suppose_ended(review, holding);
    }
    review->looks++;
}

/* One that is about to have its look at what is free may well need nothing back. */
static void add_to_agenda(GPtrArray *agenda, GSequence *wishes, int position)
{
    struct wish *wish = g_sequence_get(g_sequence_get_iter_at_pos(wishes, position));

    if ((!wish->lag.place || wish->is_costly) && !g_ptr_array_find(agenda, wish, NULL))
        g_ptr_array_add(agenda, wish);
}

static int compare_agenda(const void *a, const void *b)
{
    return wish_compare(*(void *const *)a, *(void *const *)b, NULL);
}

static void fill_agenda(GPtrArray *agenda, struct account *account)
{
    int count = g_sequence_get_length(account->wishes);

    for (int i = 0; i < MIN(count, FIRST_WISHES); i++)
        add_to_agenda(agenda, account->wishes, i);
    for (int i = 0; i < OTHER_WISHES && agenda->len < MOST_WISHES; i++) {
        account->review_position = (account->review_position + 1) % count;
        add_to_agenda(agenda, account->wishes, account->review_position);
    }
    g_ptr_array_sort(agenda, compare_agenda);
}

/* The account's own reservations are undone, to be made again if they are still deserved. Returns
 * how many of its wishes kept gates. */
static int reopen(struct review *review, const struct account *account, GPtrArray *agenda)
{
    g_autoptr(GList) keepers = g_hash_table_get_keys(review->negotiator->keepers);
    int gatekeepers = 0;

    for (GList *each = keepers; each; each = each->next) {
        struct wish *wish = each->data;

        if (wish->account != account) {
            for (guint i = 0; i < wish->reserved->len; i++)
                suppose_taken(review, account, wish->reserved->pdata[i]);
            continue;
        }
        for (guint i = 0; i < wish->reserved->len; i++) {
            g_hash_table_insert(review->former, wish->reserved->pdata[i], wish);
            holdings_note_overstays(review->negotiator, wish->reserved->pdata[i]);
        }
        gatekeepers += wish->kept != NULL;
        reservations_end(review->negotiator, wish);
        g_ptr_array_add(agenda, wish);
    }
    return gatekeepers;
}

static gboolean is_let_go(void *machine, void *wish, void *context XP_UNUSED)
{
    return ((struct machine *)machine)->reservation.wish != wish;
}

/* Returns how many looks it took. */
static int64_t review_account(struct negotiator *negotiator, struct account *account)
{
    g_autoptr(GArray) supposed = g_array_new(FALSE, FALSE, sizeof(struct supposition));
    g_autoptr(GHashTable) former = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) agenda = g_ptr_array_new();
    g_autoptr(GHashTable) debtors = g_hash_table_new(NULL, NULL);
    struct review review = { negotiator, supposed, former, .debtors = debtors };
    int gatekeepers = reopen(&review, account, agenda);

    fill_agenda(agenda, account);
    review_agenda(&review, agenda);
    for (guint i = 0; i < agenda->len; i++)
        gatekeepers -= ((struct wish *)agenda->pdata[i])->kept != NULL;
    review_rewind(&review, 0);
    if (gatekeepers > 0 || g_hash_table_find(former, is_let_go, NULL))
        negotiator->retry_ms = 0;
    return review.looks;
}

static int64_t due_ms(const struct negotiator *negotiator, const struct account *account)
{
    if (!account || (negotiator->holdings == 0 && g_hash_table_size(negotiator->keepers) == 0))
        return NEVER;
    if (account->review_ms == 0)
        return negotiator->reviews_paid_ms - NEWCOMERS_CREDIT_MS;
    return MAX(account->review_ms, negotiator->reviews_paid_ms);
}

int64_t recalls_run(struct negotiator *negotiator)
{
    GQueue *contenders = &negotiator->contenders;
    int64_t now_ms = now_of(negotiator);

    while (due_ms(negotiator, g_queue_peek_head(contenders)) <= now_ms) {
        struct account *account = g_queue_peek_head(contenders);
        int64_t before = classad_work();

        if (now_ms >= account->review_rested_ms) {
            int64_t pause_ms = review_account(negotiator, account) / LOOKS_PER_MS;

            negotiator->reviews_paid_ms = MAX(negotiator->reviews_paid_ms, now_ms) + pause_ms;
            account->review_rested_ms =
                now_ms + backlog_rest_ms(MAX(classad_work() - before - SLICE_STEPS, 0));
        }
        account->review_ms = now_ms + REVIEW_INTERVAL_MS;
        g_queue_push_tail_link(contenders, g_queue_pop_head_link(contenders));
    }
    return due_ms(negotiator, g_queue_peek_head(contenders));
}
