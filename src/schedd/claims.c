/* claims.c - the part of dispatch.h that chooses the jobs for each claim.
 *
 * A claim runs a job of the class that it was granted for, and then its payer's best jobs for as
 * long as they suit it. Short jobs are sent ahead, so that the slot does not wait for a commit. */
#include <string.h>

#include "classad/overlay.h"
#include "match/market.h"
#include "match/set.h"
#include "schedd/avoidance.h"
#include "schedd/budgets.h"
#include "schedd/classes.h"
#include "schedd/demands.h"
#include "schedd/dispatch_internal.h"
#include "schedd/rivals.h"
#include "schedd/workflows.h"

enum {
    SAMPLES_TO_TRUST = 3,
    AHEAD_US = 50 * 1000, /* of work on a claim */
    MOST_IN_HAND = 64,
    AHEAD_BYTES = 1 << 20, /* of ads, which both sides keep parsed, at many times that size */
    MOST_PASSED_OVER = 32,
    PASS_OVER_MS = 2000,
    LINGER_MS = 100, /* for the job of a node that has just become ready */
    PUT_OFF_MS = 3,  /* the commit, so that one will do for the parent and that job */
};

struct claim {
    int64_t id;
    struct host *host;
    /* Those of its first job, on which the matchmaker counts */
    const char *owner; /* interned */
    char *payer;
    char *terms;
    double rank;
    struct share share;
    struct classad *machine; /* as it was before the share was carved from it */
    int64_t class_id;        /* of its last job, or of its grant */
    int cluster;             /* the last whose ad was sent on it; 0 while it is unused */
    int in_hand;
    size_t last_bytes; /* of the order that it was sent last */
    int64_t offered_ms;
    int64_t emptied_ms;
    GList link;
    bool hungry;
};

static void set_hungry(struct claim *claim, bool hungry)
{
    GQueue *queue = &claim->host->dispatch->hungry;

    if (hungry && !claim->hungry)
        g_queue_push_tail_link(queue, &claim->link);
    else if (!hungry && claim->hungry)
        g_queue_unlink(queue, &claim->link);
    claim->hungry = hungry;
}

void claim_free(void *data)
{
    struct claim *claim = data;

    set_hungry(claim, false);
    classad_unref(claim->machine);
    g_free(claim->payer);
    g_free(claim->terms);
    g_free(claim);
}

static struct claim *claim_add(const struct claim *filled)
{
    struct claim *claim = g_memdup2(filled, sizeof *filled);

    claim->link.data = claim;
    claim->offered_ms = schedd_now_ms(claim->host->dispatch->schedd);
    g_hash_table_insert(claim->host->claims, &claim->id, claim);
    return claim;
}

static gboolean has_machine(void *id XP_UNUSED, void *claim, void *context XP_UNUSED)
{
    return ((struct claim *)claim)->machine != NULL;
}

/* A whole ad would be most of what a running job costs in memory. */
static void share_machine(struct claim *claim)
{
    const struct claim *other = g_hash_table_find(claim->host->claims, has_machine, NULL);
    const struct classad *base = other ? other->machine : NULL;
    struct classad *overlay =
        classad_overlay(claim->machine, base && classad_parent(base) ? classad_parent(base) : base);

    if (overlay) {
        classad_unref(claim->machine);
        claim->machine = overlay;
    }
}

int claims_on_offer(struct frame *in, void *context)
{
    struct host *host = context;
    struct claim claim = { .id = frame_get_int(in), .host = host };
    const char *member;

    claim.class_id = frame_get_int(in);
    claim.share = share_get(in);
    claim.machine = frame_get_ad(in);
    member = in->at < in->end ? frame_get_string(in) : NULL;
    if (in->bad || claim.id < 0 || !claim.machine || !host->listed ||
        g_hash_table_contains(host->claims, &claim.id) ||
        (member && musters_add(host, claim.id, claim.class_id, claim.machine, member) < 0)) {
        classad_unref(claim.machine);
        return -1;
    }
    share_machine(&claim);
    set_hungry(claim_add(&claim), !member);
    demands_note_offer(host->dispatch->schedd->demands, claim.id);
    return 0;
}

int claims_on_closed(struct frame *in, void *context)
{
    int64_t id = frame_get_int(in);

    g_hash_table_remove(((struct host *)context)->claims, &id);
    return in->bad ? -1 : 0;
}

void claims_release(struct host *host, int64_t id)
{
    if (g_hash_table_remove(host->claims, &id))
        frame_put_int(host_begin(host, MSG_RELEASE), id);
}

/* One long run counts in full at once, and fades slowly. */
static void measure(struct job_class *class, const struct outcome *outcome)
{
    if (outcome->kind == OUTCOME_INTERRUPTED) {
        class->samples = 0;
        return;
    }
    class->run_us = class->samples == 0 || outcome->run_us > AHEAD_US
                        ? outcome->run_us
                        : (7 * class->run_us + outcome->run_us) / 8;
    class->samples = MIN(class->samples + 1, SAMPLES_TO_TRUST);
}

void claims_note_end(const struct attempt *attempt, const struct outcome *outcome)
{
    struct host *host = attempt->host;
    struct claim *claim = g_hash_table_lookup(host->claims, &attempt->claim);
    struct job_class *class = classes_find(host->dispatch->schedd->classes, attempt->class_id);

    if (class)
        measure(class, outcome);
    if (claim) {
        claim->in_hand--;
        claim->emptied_ms = schedd_now_ms(host->dispatch->schedd);
        set_hungry(claim, true);
    }
}

/* Choosing */

/* A job that would waste half of the share leaves it to be carved again. */
static bool suits(const struct share *share, const struct share *request)
{
    for (int i = 0; i < SHARE_SIZE; i++) {
        if (request->of[i] > share->of[i] || 2 * request->of[i] < share->of[i])
            return false;
    }
    return request->of[RESOURCE_CPUS] == share->of[RESOURCE_CPUS];
}

static bool has_same_terms(const struct claim *claim, const struct job_class *class)
{
    return strcmp(class->terms, claim->terms) == 0 &&
           !avoidance_names(class->ad, claim->host->name) &&
           classad_rank(claim->machine, class->ad) == claim->rank;
}

static int most_in_hand(const struct job_class *class)
{
    if (class->samples < SAMPLES_TO_TRUST)
        return 1;
    return (int)CLAMP(AHEAD_US / MAX(class->run_us, 1), 1, MOST_IN_HAND);
}

/* Whether the class could have the machine, if other claims on it ended. */
static bool waits_for_room(const struct claim *claim, const struct job_class *class)
{
    struct classad *whole = classad_new();
    struct share free;
    struct share total;
    struct share request;
    bool fits;

    share_read(claim->machine, &free, &total);
    classad_chain(whole, claim->machine);
    share_publish(&total, whole);
    fits = share_match(class->ad, whole, &total, &request);
    classad_unref(whole);
    return fits;
}

/* The payer's best class that the machine could run, or NULL if that needs another share or other
 * terms: the claim must then go back, or jobs that suit it would keep better ones waiting for ever.
 *
 * Better classes are passed over on an old picture of the machine, or unseen if they are many. So
 * that is done only briefly, and then the matchmaker is left to choose again. One that waits for
 * room is passed over only for short jobs, and so is a set, which no one claim can run. */
static struct job_class *best_class(const struct claim *claim, const struct schedd *schedd)
{
    struct job_class *class = classes_first(schedd->classes, claim->payer);
    const struct job_class *last = classes_find(schedd->classes, claim->class_id);
    bool is_short = last && most_in_hand(last) > 1;
    struct share request;

    for (int passed = 0; class && class->id != claim->class_id; class = job_class_next(class)) {
        if (!class_ad_is_set(class->ad) && classad_match(class->ad, claim->machine) &&
            share_requested(class->ad, claim->machine, &request))
            return suits(&claim->share, &request) && has_same_terms(claim, class) ? class : NULL;
        if (schedd_now_ms(schedd) - claim->offered_ms > PASS_OVER_MS ||
            (!is_short && waits_for_room(claim, class)))
            return NULL;
        if (++passed == MOST_PASSED_OVER)
            return classes_find(schedd->classes, claim->class_id);
    }
    return class;
}

/* If the choice takes too long, it is left to the matchmaker. */
static struct job_class *best_class_in_time(const struct claim *claim, const struct schedd *schedd)
{
    struct spending spending;
    struct job_class *class = classes_first(schedd->classes, claim->payer);

    if (!class || class->id == claim->class_id)
        return class;
    spending = purse_open(&budget_of(schedd, claim->owner)->claims, schedd_now_ms(schedd));
    class = best_class(claim, schedd);
    return purse_close(spending) ? class : NULL;
}

/* NULL if the claim should get no job now. */
static struct job_class *next_class(struct claim *claim)
{
    const struct dispatch *dispatch = claim->host->dispatch;
    struct job_class *class;

    if (dispatch->draining || dispatch->schedd->refusal || claim->id < 0)
        return NULL;
    if (claim->cluster == 0) {
        class = classes_find(dispatch->schedd->classes, claim->class_id);
        return class && !class_ad_is_set(class->ad) ? class : NULL;
    }
    class = best_class_in_time(claim, dispatch->schedd);
    if (class && claim->in_hand > 0 &&
        (class->id != claim->class_id || claim->in_hand >= most_in_hand(class) ||
         claim->in_hand * claim->last_bytes > AHEAD_BYTES))
        return NULL;
    return class;
}

static void send_job(struct claim *claim, struct job_class *class)
{
    struct job *job = job_class_first_job(class);
    struct frame_buffer *out = attempt_order(attempt_begin(claim->host, claim->id, job));

    frame_put_ad(out, claim->cluster == job->cluster->id ? NULL : classad_parent(job->ad));
    frame_put_ad(out, job->ad);
    claim->last_bytes = out->size - out->last_frame;
    workflows_note_sent(claim->host->dispatch->schedd->workflows, job->cluster, claim->host->name);
    if (claim->cluster == 0 && claim->machine) {
        claim->owner = class->owner;
        claim->payer = g_strdup(class->payer);
        claim->terms = g_strdup(class->terms);
        claim->rank = classad_rank(claim->machine, class->ad);
    }
    claim->class_id = class->id;
    claim->cluster = job->cluster->id;
    claim->in_hand++;
    rivals_note_sent(claim->host->dispatch->schedd, job, claim->host->name);
}

void claims_run_alone(struct host *host, int64_t id, struct job_class *class)
{
    send_job(claim_add(&(struct claim){ .id = id, .host = host }), class);
}

void claims_make_up(struct host *host, int64_t id)
{
    claim_add(&(struct claim){ .id = id, .host = host });
}

static bool lingers(const struct claim *claim)
{
    const struct schedd *schedd = claim->host->dispatch->schedd;

    if (!claim->owner || !workflows_expect_job(schedd->workflows, claim->owner) ||
        schedd_is_due(schedd, claim->emptied_ms + LINGER_MS))
        return false;
    claim->host->dispatch->awaits_steward |= schedd_now_ms(schedd) < claim->emptied_ms + PUT_OFF_MS;
    return true;
}

bool dispatch_puts_off_commit(struct dispatch *dispatch)
{
    if (!dispatch->commit_by_ms)
        dispatch->commit_by_ms = schedd_now_ms(dispatch->schedd) + PUT_OFF_MS;
    if (dispatch->awaits_steward && !schedd_is_due(dispatch->schedd, dispatch->commit_by_ms))
        return true;
    dispatch->commit_by_ms = 0;
    return false;
}

/* A job at a time to each claim in turn, so that the last few are shared out. */
void dispatch_feed_claims(struct dispatch *dispatch)
{
    guint waiting = 0;

    dispatch->awaits_steward = false;
    while (dispatch->hungry.length > waiting) {
        struct claim *claim = g_queue_peek_head(&dispatch->hungry);
        bool has_room = dispatch->schedd->world->has_room(claim->host->conn);
        struct job_class *class = has_room ? next_class(claim) : NULL;

        set_hungry(claim, false);
        if (class) {
            send_job(claim, class);
            set_hungry(claim, true);
            waiting = 0;
        } else if (!has_room || (claim->in_hand == 0 && lingers(claim))) {
            set_hungry(claim, true);
            waiting++;
        } else if (claim->in_hand == 0) {
            claims_release(claim->host, claim->id);
        }
    }
}
