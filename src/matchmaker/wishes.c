/* wishes.c - the part of negotiator.h that keeps the schedds' demands, by account. */
#include <string.h>

#include "base/log.h"
#include "base/order.h"
#include "job/job_attributes.h"
#include "matchmaker/negotiator_internal.h"

enum { FIRST_PAUSE_MS = 50, LONGEST_PAUSE_MS = 60 * 1000 };

/* Each try at an unreachable schedd keeps a slot from others for PROMISE_PATIENCE_MS. */
enum { LONGEST_ABSENCE_MS = 5 * 60 * 1000 };

/* For a demand's account, limits and durations together. Past it they count as error. */
enum { TERMS_STEPS = 20000 };

struct rebuff {
    int64_t until_ms;
    int64_t pause_ms;
    enum rebuff_cause cause;
};

static guint hash_wish(const void *wish)
{
    return g_int64_hash(&((const struct wish *)wish)->demand.class_id);
}

static gboolean same_wish(const void *a, const void *b)
{
    const struct wish *left = a;
    const struct wish *right = b;

    return left->demand.class_id == right->demand.class_id &&
           strcmp(left->schedd, right->schedd) == 0;
}

GHashTable *wishes_new(void)
{
    return g_hash_table_new(hash_wish, same_wish);
}

int wish_compare(const void *a, const void *b, void *unused XP_UNUSED)
{
    const struct demand *left = &((const struct wish *)a)->demand;
    const struct demand *right = &((const struct wish *)b)->demand;
    int order = XP_ORDER(right->priority, left->priority);

    if (!order)
        order = XP_ORDER(left->submitted, right->submitted);
    return order ? order : XP_ORDER(left->first, right->first);
}

bool wish_precedes(struct negotiator *negotiator, const struct wish *a, const struct wish *b)
{
    if (a->account == b->account)
        return wish_compare(a, b, NULL) < 0;
    return account_compare(&negotiator->accounts, a->account, b->account) < 0;
}

void wish_wake(struct negotiator *negotiator, struct wish *wish)
{
    if (!wish->settled && !wish->lag.place && wish_wanted(wish) > 0)
        g_hash_table_add(negotiator->unsettled, wish);
}

/* Terms */

/* The job may give up time that the machine would allow it, but cannot ask for more. */
static int64_t retirement_s(const struct negotiator *negotiator, const struct classad *job,
                            const struct machine *machine)
{
    int64_t allowed = 0;
    int64_t wanted = INT64_MAX;

    if (!classad_eval_int(machine->whole, "MaxJobRetirementTime", job, &allowed))
        allowed = (int64_t)sharing_rules_number(negotiator->rules->retirement, machine->whole, job);
    classad_eval_int(job, "MaxJobRetirementTime", machine->whole, &wanted);
    return CLAMP(MIN(allowed, wanted), 0, TERMS_LONGEST_S);
}

struct terms wish_terms_on(const struct negotiator *negotiator, const struct wish *wish,
                           const struct machine *machine)
{
    struct terms terms = terms_copy(&wish->terms);

    terms.rank = classad_rank(machine->whole, wish->demand.ad);
    terms.retirement_s = retirement_s(negotiator, wish->demand.ad, machine);
    if (wish_is_elastic(wish)) {
        int64_t set = wish->set.grows ? wish->set.grows : wish->bundle.set;

        terms.set = set ? set : negotiator->next_claim;
        terms.is_follower = g_hash_table_contains(negotiator->crews, &terms.set);
        terms.priority = wish->demand.priority;
    }
    if (terms.lease_s == 0)
        terms.lease_s = negotiator->rules->default_lease_s;
    return terms;
}

GArray *wish_price(struct negotiator *negotiator, const struct wish *wish,
                   const struct machine *machine, const struct share *share, struct terms *terms)
{
    *terms = wish_terms_on(negotiator, wish, machine);
    terms->weight = negotiator_weigh(negotiator, machine, share);
    if (wish->limits_vary)
        terms_set_limits(terms, wish->demand.ad, machine->ad);
    return tolls_new(negotiator->gates, negotiator->rules, terms, wish->owner, wish->account->leaf);
}

/* Machines that refuse */

void wish_rebuff(struct negotiator *negotiator, struct wish *wish, const char *host,
                 enum rebuff_cause cause)
{
    int64_t least_ms = cause == REBUFF_REFUSED ? FIRST_PAUSE_MS : PROMISE_PATIENCE_MS;
    int64_t longest_ms = cause == REBUFF_UNREACHABLE ? LONGEST_ABSENCE_MS : LONGEST_PAUSE_MS;
    struct rebuff *rebuff;

    if (!wish->rebuffs)
        wish->rebuffs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!(rebuff = g_hash_table_lookup(wish->rebuffs, host))) {
        rebuff = g_new0(struct rebuff, 1);
        g_hash_table_insert(wish->rebuffs, g_strdup(host), rebuff);
    }
    if (now_of(negotiator) < rebuff->until_ms) /* it was granted along with the last */
        return;
    if (cause == REBUFF_UNREACHABLE && rebuff->cause != cause)
        xp_log("the machine %s does not reach the submit host %s", host, wish->schedd);
    rebuff->cause = cause;
    rebuff->pause_ms = CLAMP(2 * rebuff->pause_ms, least_ms, longest_ms);
    rebuff->until_ms = now_of(negotiator) + rebuff->pause_ms;
}

void wish_pardon(struct wish *wish, const char *host)
{
    if (wish->rebuffs)
        g_hash_table_remove(wish->rebuffs, host);
}

bool wish_is_unreachable(const struct wish *wish, const char *host)
{
    const struct rebuff *rebuff = wish->rebuffs ? g_hash_table_lookup(wish->rebuffs, host) : NULL;

    return rebuff && rebuff->cause == REBUFF_UNREACHABLE;
}

int64_t wish_rebuffed_until(const struct wish *wish, const char *host)
{
    const struct rebuff *rebuff = wish->rebuffs ? g_hash_table_lookup(wish->rebuffs, host) : NULL;

    return rebuff ? rebuff->until_ms : 0;
}

/* Coming and going */

/* A newcomer is reviewed before all others. */
void wish_enrol(struct negotiator *negotiator, struct wish *wish)
{
    g_autofree char *name =
        accounts_name_for(&negotiator->accounts, wish->owner, wish->terms.asked);
    struct account *account = accounts_get(&negotiator->accounts, name);

    if (g_sequence_is_empty(account->wishes)) {
        account->review_ms = 0;
        g_queue_push_head_link(&negotiator->contenders, &account->link);
    }
    wish->account = account;
    wish->place = g_sequence_insert_sorted(account->wishes, wish, wish_compare, NULL);
    wish->tolls =
        tolls_new(negotiator->gates, negotiator->rules, &wish->terms, wish->owner, account->leaf);
    wish->settled = false;
    wish_wake(negotiator, wish);
}

void wish_withdraw(struct negotiator *negotiator, struct wish *wish)
{
    reservations_let_go(negotiator, wish);
    backlog_remove(negotiator, wish);
    g_array_unref(wish->tolls);
    g_sequence_remove(wish->place);
    if (g_sequence_is_empty(wish->account->wishes))
        g_queue_unlink(&negotiator->contenders, &wish->account->link);
}

static void drop_wish(struct negotiator *negotiator, struct wish *wish)
{
    while (wish->promises.length > 0)
        holding_end_promise(negotiator, g_queue_peek_head(&wish->promises));
    wish_withdraw(negotiator, wish);
    g_hash_table_remove(negotiator->unsettled, wish);
    g_hash_table_remove(negotiator->held_back, wish);
    g_hash_table_remove(negotiator->wishes, wish);
    negotiator->changing_wishes -= wish->changing;
    g_clear_pointer(&wish->rebuffs, g_hash_table_unref);
    g_ptr_array_unref(wish->reserved);
    terms_clear(&wish->terms);
    set_clear(&wish->set);
    g_ptr_array_unref(wish->plans);
    g_clear_pointer(&wish->trail, g_array_unref);
    classad_compiled_clear(&wish->compiled);
    classad_unref(wish->demand.ad);
    g_free(wish->reviewed_to);
    g_free(wish->owner);
    g_free(wish->schedd);
    g_free(wish);
}

/* Also by way of what machines read of it. A machine that may read anything is watched itself. */
static bool reads_clock(const struct negotiator *negotiator, const struct classad *job)
{
    struct machine_reads named = { .names = negotiator->reads.names };
    struct classad_reads reads;
    bool changing;

    classad_reads_init(&reads);
    class_ad_add_reads(&reads, job);
    machine_reads_follow(&named, job, &reads);
    changing = reads.changing || reads.unknown;
    classad_reads_clear(&reads);
    return changing;
}

static void read_terms(const struct negotiator *negotiator, struct wish *wish, const char *owner)
{
    set_read(wish->demand.ad, &wish->set);
    if (!wish_is_set(wish)) {
        wish->terms = terms_of_job(wish->demand.ad, wish->schedd, owner);
        wish->terms.slots = wish->terms.is_follower = wish_is_elastic(wish);
        return;
    }
    for (guint i = 1; i < wish->set.parts->len; i++) {
        job_set_owner(set_part_at(&wish->set, i)->ad, wish->owner);
        wish->changing |= reads_clock(negotiator, set_part_at(&wish->set, i)->ad);
    }
    wish->terms = terms_of_set(&wish->set, wish->schedd, owner);
}

static void add_wish(struct negotiator *negotiator, const char *schedd, const char *domain,
                     const struct demand *demand)
{
    struct wish *wish = g_new(struct wish, 1);
    int64_t outer;

    *wish = (struct wish){
        .schedd = g_strdup(schedd),
        .owner = g_strconcat(demand->owner, "@", domain, NULL),
        .demand = *demand,
        .limits_vary = terms_limits_vary(demand->ad),
        .changing = reads_clock(negotiator, demand->ad),
        .since_ms = now_of(negotiator),
        .reserved = g_ptr_array_new(),
        .plans = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
    };
    wish->demand.ad = classad_copy(demand->ad);
    job_set_owner(wish->demand.ad, wish->owner);
    wish->demand.owner = NULL;
    wish->compiled.ad = wish->demand.ad;
    classad_compiled_prepare(&wish->compiled);
    wish->least = room_of(share_least_requested(&wish->compiled));
    outer = classad_ration_begin(TERMS_STEPS);
    read_terms(negotiator, wish, demand->owner);
    classad_ration_end(outer);
    negotiator->changing_wishes += wish->changing;
    g_hash_table_add(negotiator->wishes, wish);
    wish_enrol(negotiator, wish);
}

static void change_wish(struct negotiator *negotiator, struct wish *wish,
                        const struct demand *demand)
{
    struct classad *ad = wish->demand.ad;

    wish->demand = *demand;
    wish->demand.owner = NULL;
    wish->demand.ad = ad;
    g_sequence_sort_changed(wish->place, wish_compare, NULL);
    wish_wake(negotiator, wish);
}

int negotiator_set_demand(struct negotiator *negotiator, const char *schedd, const char *domain,
                          const struct demand *demand)
{
    struct wish key = { .schedd = (char *)schedd, .demand = *demand };
    struct wish *wish = g_hash_table_lookup(negotiator->wishes, &key);

    negotiator_tick(negotiator);
    if (wish && demand->count == 0)
        drop_wish(negotiator, wish);
    else if (wish)
        change_wish(negotiator, wish, demand);
    else if (demand->count > 0 && demand->ad)
        add_wish(negotiator, schedd, domain, demand);
    else if (demand->count > 0)
        return -1;
    return 0;
}

void negotiator_drop_schedd(struct negotiator *negotiator, const char *schedd)
{
    g_autoptr(GList) wishes = g_hash_table_get_keys(negotiator->wishes);

    for (GList *each = wishes; each; each = each->next) {
        if (!schedd || strcmp(((struct wish *)each->data)->schedd, schedd) == 0)
            drop_wish(negotiator, each->data);
    }
}
