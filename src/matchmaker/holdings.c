/* holdings.c - the part of negotiator.h that follows each claim, and charges it to its account and
 * at its gates for as long as it stands. */
#include <string.h>

#include "matchmaker/negotiator_internal.h"

/* A schedd evicts a member after a minute, unless its job has no recovery. */
enum { LONGEST_YIELDING_MS = 90 * 1000 };

/* Charging */

static void keep(const struct negotiator *negotiator, const struct holding *holding)
{
    g_autofree char *terms = terms_to_text(&holding->terms);
    struct claim_report claim = { .id = holding->claim, .owner = holding->owner, .terms = terms };

    negotiator->actions->keep(holding->machine->host, &claim, negotiator->context);
}

static void pay(struct negotiator *negotiator, struct holding *holding)
{
    holding->account->claims++;
    account_hold(&negotiator->accounts, holding->account, holding->terms.weight);
    tolls_pay(holding->tolls, holding);
    if (holding->tolls->len > 0)
        keep(negotiator, holding);
}

static void charge(struct negotiator *negotiator, struct holding *holding)
{
    g_autofree char *name =
        accounts_name_for(&negotiator->accounts, holding->owner, holding->terms.asked);

    holding->account = accounts_get(&negotiator->accounts, name);
    holding->tolls = tolls_new(negotiator->gates, negotiator->rules, &holding->terms,
                               holding->owner, holding->account->leaf);
    pay(negotiator, holding);
}

static void discharge(struct negotiator *negotiator, struct holding *holding)
{
    holding->account->claims--;
    account_hold(&negotiator->accounts, holding->account, -holding->terms.weight);
    tolls_refund(holding->tolls, holding);
    if (holding->tolls->len > 0) {
        negotiator->actions->forget(holding->machine->host, holding->claim, negotiator->context);
        negotiator->retry_ms = 0;
    }
    g_array_unref(holding->tolls);
}

/* `act` may end the holding. */
static void each_holding(struct negotiator *negotiator, struct machine *machine,
                         void (*act)(struct negotiator *negotiator, struct holding *holding))
{
    g_autoptr(GList) holdings = g_hash_table_get_values(machine->holdings);

    for (GList *each = holdings; each; each = each->next)
        act(negotiator, each->data);
}

void holdings_charge(struct negotiator *negotiator, struct machine *machine)
{
    each_holding(negotiator, machine, charge);
}

void holdings_discharge(struct negotiator *negotiator, struct machine *machine)
{
    each_holding(negotiator, machine, discharge);
}

/* An end that moved on with the clock would let others go ahead of a wide job for ever. */
static void fix_end(const struct negotiator *negotiator, struct holding *holding)
{
    if (holding->terms.duration_s > 0)
        holding->ends_ms = holding_ends_ms(negotiator, holding);
}

static void retire(struct negotiator *negotiator, struct holding *holding)
{
    const char *host = holding->machine->host;

    if (holding->retiring || g_hash_table_contains(negotiator->absent, host))
        return;
    holding->retiring = true;
    fix_end(negotiator, holding);
    negotiator->actions->retire(host, holding->claim, -1, negotiator->context);
}

/* Promises */

static void begin_promise(struct negotiator *negotiator, struct holding *holding, struct wish *wish)
{
    holding->wish = wish;
    if (wish->set.grows)
        wish->promised += holding->terms.slots;
    else
        wish->promised += !holding->crew || holding->crew->promises++ == 0;
    holding->of_wish.data = holding->by_age.data = holding;
    g_queue_push_tail_link(&wish->promises, &holding->of_wish);
    g_queue_push_tail_link(&negotiator->promises_by_age, &holding->by_age);
    g_hash_table_insert(negotiator->promises, &holding->claim, holding);
}

void holding_end_promise(struct negotiator *negotiator, struct holding *holding)
{
    struct wish *wish = g_steal_pointer(&holding->wish);

    if (!wish)
        return;
    if (wish->set.grows)
        wish->promised -= holding->terms.slots;
    else
        wish->promised -= !holding->crew || --holding->crew->promises == 0;
    g_queue_unlink(&wish->promises, &holding->of_wish);
    g_queue_unlink(&negotiator->promises_by_age, &holding->by_age);
    g_hash_table_remove(negotiator->promises, &holding->claim);
    wish_wake(negotiator, wish);
}

void negotiator_claim_offered(struct negotiator *negotiator, const char *schedd, int64_t claim)
{
    struct holding *holding = g_hash_table_lookup(negotiator->promises, &claim);

    if (holding && strcmp(holding->wish->schedd, schedd) == 0) {
        wish_pardon(holding->wish, holding->machine->host);
        holding_end_promise(negotiator, holding);
    }
}

/* The machine is cut off from the matchmaker or from that schedd, and the job must go elsewhere. */
int64_t holdings_expire_promises(struct negotiator *negotiator)
{
    struct holding *oldest;

    while ((oldest = g_queue_peek_head(&negotiator->promises_by_age))) {
        if (now_of(negotiator) < oldest->granted_ms + PROMISE_PATIENCE_MS)
            return oldest->granted_ms + PROMISE_PATIENCE_MS;
        if (oldest->number > 0)
            negotiator_close_machine(negotiator, oldest->machine);
        wish_rebuff(negotiator, oldest->wish, oldest->machine->host,
                    oldest->number > 0 ? REBUFF_UNANSWERED : REBUFF_UNREACHABLE);
        crew_disband(negotiator, oldest->crew);
        retire(negotiator, oldest);
        holding_end_promise(negotiator, oldest);
    }
    return NEVER;
}

/* Beginning and ending */

static struct holding *add(struct negotiator *negotiator, const struct holding *filled)
{
    struct holding *holding = g_memdup2(filled, sizeof *filled);

    g_hash_table_insert(holding->machine->holdings, &holding->claim, holding);
    negotiator->holdings++;
    crew_join(negotiator, holding);
    if (holding->crew || holding->machine->reservation.wish)
        fix_end(negotiator, holding);
    return holding;
}

static void carve(struct negotiator *negotiator, struct machine *machine, const struct share *share)
{
    machine_carve(machine, share);
    board_post(&negotiator->board, machine);
}

/* A machine may list any id, also one that has yet to be given out. */
static int64_t new_claim(struct negotiator *negotiator, const struct machine *machine)
{
    while (g_hash_table_contains(machine->holdings, &negotiator->next_claim))
        negotiator->next_claim++;
    return negotiator->next_claim++;
}

struct holding *holding_begin(struct negotiator *negotiator, struct wish *wish,
                              struct machine *machine, const struct share *share,
                              struct terms terms, GArray *tolls)
{
    struct holding filled = {
        .claim = new_claim(negotiator, machine),
        .machine = machine,
        .owner = g_strdup(wish->owner),
        .share = *share,
        .terms = terms,
        .class_ad = classad_ref(wish->demand.ad),
        .account = wish->account,
        .tolls = tolls,
        .granted_ms = now_of(negotiator),
    };
    struct holding *holding = add(negotiator, &filled);

    pay(negotiator, holding);
    begin_promise(negotiator, holding, wish);
    carve(negotiator, machine, share);
    machine_add_marks(machine, &wish->demand.inputs);
    return holding;
}

void holding_widen(struct negotiator *negotiator, struct holding *holding, const struct share *slot,
                   struct terms terms)
{
    discharge(negotiator, holding);
    holding->crew->weight += terms.weight - holding->terms.weight;
    holding->wish->promised += holding->wish->set.grows != 0;
    terms_clear(&holding->terms);
    holding->terms = terms;
    share_add(&holding->share, slot);
    charge(negotiator, holding);
    carve(negotiator, holding->machine, slot);
}

void holding_announce(struct negotiator *negotiator, struct holding *holding,
                      struct classad *class_ad, const char *member)
{
    const struct wish *wish = holding->wish;
    g_autofree char *terms = terms_to_text(&holding->terms);
    struct grant grant = {
        .claim = holding->claim,
        .schedd = wish->schedd,
        .class_id = wish->demand.class_id,
        .owner = wish->owner,
        .share = holding->share,
        .class_ad = class_ad,
        .terms = terms,
        .member = member,
    };

    holding->number = ++holding->machine->grants_sent;
    negotiator->actions->grant(holding->machine->host, &grant, negotiator->context);
}

struct holding *holding_adopt(struct negotiator *negotiator, struct machine *machine,
                              const struct claim_report *claim)
{
    struct holding filled = {
        .claim = claim->id,
        .machine = machine,
        .owner = g_strdup(claim->owner),
        .terms = terms_parse(claim->terms, units_of((double)claim->share.of[RESOURCE_CPUS])),
    };
    struct holding *holding = add(negotiator, &filled);

    charge(negotiator, holding);
    return holding;
}

static gboolean is_another(void *member, void *value XP_UNUSED, void *holding)
{
    return member != holding;
}

/* An elastic job runs on without it, and must still count as running. */
static void pass_lead_on(struct negotiator *negotiator, struct holding *leader)
{
    struct holding *heir = g_hash_table_find(leader->crew->members, is_another, leader);

    if (heir) {
        discharge(negotiator, heir);
        heir->terms.is_follower = false;
        charge(negotiator, heir);
    }
}

static void end(struct negotiator *negotiator, struct holding *holding)
{
    holding_end_promise(negotiator, holding);
    discharge(negotiator, holding);
    if (holding->crew && holding_is_elastic(holding) && !holding->terms.is_follower)
        pass_lead_on(negotiator, holding);
    crew_leave(negotiator, holding);
    g_hash_table_remove(holding->machine->holdings, &holding->claim);
    negotiator->holdings--;
    classad_unref(holding->class_ad);
    terms_clear(&holding->terms);
    g_free(holding->owner);
    g_free(holding);
}

void holdings_end_all(struct negotiator *negotiator, struct machine *machine)
{
    each_holding(negotiator, machine, end);
}

/* Without its class, only the machine can say how it ranks the job under today's Rank. */
static void learn_rank(struct holding *holding, const char *details)
{
    struct classad *ad = details ? classad_parse(details, CLASSAD_NEW, NULL) : NULL;

    if (ad)
        classad_eval_real(ad, "CurrentRank", NULL, &holding->terms.rank);
    classad_unref(ad);
}

static void note_listed(struct negotiator *negotiator, struct machine *machine,
                        const struct claim_report *claim)
{
    struct holding *holding = g_hash_table_lookup(machine->holdings, &claim->id);

    if (!holding)
        holding = holding_adopt(negotiator, machine, claim);
    if (!holding->class_ad)
        learn_rank(holding, claim->details);
    holding->number = 0;
    holding->report = machine->reports;
    holding->share = claim->share;
    holding->since_s = claim->since;
    holding->retiring |= claim->retiring;
    if (holding->retiring)
        fix_end(negotiator, holding);
}

void holdings_update(struct negotiator *negotiator, struct machine *machine, int64_t answered)
{
    g_autoptr(GList) holdings = g_hash_table_get_values(machine->holdings);

    for (guint i = 0; i < machine->claims->len; i++)
        note_listed(negotiator, machine, &g_array_index(machine->claims, struct claim_report, i));
    for (GList *each = holdings; each; each = each->next) {
        struct holding *holding = each->data;

        if (holding->report == machine->reports)
            continue;
        if (holding->number > 0 && holding->number > answered) {
            machine_carve(machine, &holding->share);
            continue;
        }
        if (holding->wish && holding->number > 0 && !holding->retiring) { /* it was refused */
            wish_rebuff(negotiator, holding->wish, machine->host, REBUFF_REFUSED);
            holding->retiring = true;
            crew_disband(negotiator, holding->crew);
        }
        end(negotiator, holding);
    }
}

int64_t holdings_strand(struct negotiator *negotiator, struct machine *machine)
{
    g_autoptr(GList) holdings = g_hash_table_get_values(machine->holdings);
    int64_t longest_lease_s = -1;

    for (GList *each = holdings; each; each = each->next) {
        struct holding *holding = each->data;

        if (holding->wish)
            crew_disband(negotiator, holding->crew);
        if (holding->tolls->len == 0) {
            end(negotiator, holding);
            continue;
        }
        holding_end_promise(negotiator, holding);
        holding->number = 0;
        holding->retiring = holding->evicted = false; /* the order may have been lost */
        longest_lease_s = MAX(longest_lease_s, holding->terms.lease_s);
    }
    return longest_lease_s;
}

/* Taking back */

/* Nobody tells when a claim passes to its next job, so the first is assumed while it may run. */
int64_t holding_ends_ms(const struct negotiator *negotiator, const struct holding *holding)
{
    int64_t duration_ms = holding->terms.duration_s * 1000;
    int64_t now_ms = now_of(negotiator);

    if (holding_yields(holding))
        return now_ms;
    if (duration_ms == 0)
        return now_ms + negotiator->rules->backfill_horizon_ms;
    if (holding->ends_ms > 0)
        return holding->ends_ms;
    if (holding->granted_ms > 0 && holding->granted_ms + duration_ms > now_ms)
        return holding->granted_ms + duration_ms;
    return now_ms + duration_ms;
}

bool holding_has_successor(const struct holding *holding)
{
    for (GSequenceIter *each = g_sequence_get_begin_iter(holding->account->wishes);
         !g_sequence_iter_is_end(each); each = g_sequence_iter_next(each)) {
        if (wish_wanted(g_sequence_get(each)) > 0)
            return true;
    }
    return false;
}

void holding_recall(struct negotiator *negotiator, struct holding *holding)
{
    if (!holding->crew || (holding->crew->is_disbanded && !holding_is_elastic(holding)))
        retire(negotiator, holding);
}

void holding_ask_back(struct negotiator *negotiator, struct holding *holding)
{
    if (holding->overdue_ms == 0)
        holding->overdue_ms = now_of(negotiator) + LONGEST_YIELDING_MS;
    holding->evicted = true;
    retire(negotiator, holding);
}

static void note_overstay(struct negotiator *negotiator, struct holding *holding)
{
    if (!holding_yields(holding) || holding->overdue_ms == 0 ||
        now_of(negotiator) < holding->overdue_ms)
        return;
    holding->overstays = true;
    holding->evicted = false;
    holding->ends_ms = 0;
}

void holdings_note_overstays(struct negotiator *negotiator, struct machine *machine)
{
    each_holding(negotiator, machine, note_overstay);
}

/* The machine ignores the order while the job has time left. So it is repeated at each review, and
 * lapses with the need for it. */
void holding_evict(struct negotiator *negotiator, struct holding *holding)
{
    holding->evicted = holding->retiring = true;
    negotiator->actions->retire(holding->machine->host, holding->claim, holding->terms.retirement_s,
                                negotiator->context);
}
