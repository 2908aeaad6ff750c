/* openness.c - the part of slots.h that keeps the machine's ad true: whether it is open to jobs,
 * and which of its GPUs are left. */
#include <inttypes.h>

#include "startd/assets.h"
#include "startd/slots_internal.h"

int slots_granted_claims(const struct slots *slots)
{
    GHashTableIter claims;
    void *claim;
    int count = 0;

    g_hash_table_iter_init(&claims, slots->claims);
    while (g_hash_table_iter_next(&claims, NULL, &claim))
        count += ((struct claim *)claim)->report.id >= 0;
    return count;
}

GPtrArray *slots_taken_assets(const struct slots *slots)
{
    GPtrArray *taken = g_ptr_array_new();
    GHashTableIter claims;
    void *claim;

    g_hash_table_iter_init(&claims, slots->claims);
    while (g_hash_table_iter_next(&claims, NULL, &claim)) {
        if (((struct claim *)claim)->assets)
            g_ptr_array_add(taken, ((struct claim *)claim)->assets);
    }
    return taken;
}

static void publish_suspicion(struct classad *ad, const struct slots *slots)
{
    g_autofree char *users = g_strjoinv(",", (char **)slots->suspecting->pdata);
    g_autofree char *reason = g_strdup_printf(
        "%" PRId64 " jobs failed here, while they or their like succeeded elsewhere",
        slots->suspected_jobs);

    classad_set_bool(ad, "Suspect", true);
    classad_set_string(ad, "SuspectReason", reason);
    classad_set_string(ad, "SuspectedBy", users);
    classad_set_string(ad, "State", "Suspect");
    classad_set_text(ad, "Requirements",
                     "Start && !stringListMember(TARGET.User ?: \"\", SuspectedBy, \",\")",
                     CLASSAD_NEW, NULL);
}

static void publish_full_disk(struct classad *ad)
{
    classad_set_bool(ad, "DiskIsFull", true);
    classad_set_text(ad, "Requirements", "Start && !DiskIsFull", CLASSAD_NEW, NULL);
}

static void publish_drain(struct classad *ad, const struct slots *slots)
{
    classad_set_bool(ad, "Draining", true);
    classad_set_string(ad, "State", "Drained");
    classad_set_text(ad, "Requirements", "Start && !Draining", CLASSAD_NEW, NULL);
    if (slots_granted_claims(slots) > 0)
        classad_set_string(ad, "Activity", "Retiring");
}

static void rechain(struct claim *claim, int64_t now_ms XP_UNUSED)
{
    if (claim->view)
        classad_chain(claim->view, claim->holder->slots->machine.ad);
}

void slots_renew_ad(struct slots *slots, bool is_news)
{
    struct classad *ad = classad_copy(slots->sampled);
    g_autoptr(GPtrArray) taken = slots_taken_assets(slots);

    if (slots->suspecting->len > 0)
        publish_suspicion(ad, slots);
    if (slots->disk_is_full)
        publish_full_disk(ad);
    if (slots->drain_mode != DRAIN_CANCEL)
        publish_drain(ad, slots);
    assets_publish_available(ad, taken);
    classad_unref(slots->machine.ad);
    slots->machine.ad = ad;
    each_claim(slots, NULL, rechain, 0);
    slots->ad_is_untold = true;
    if (is_news)
        slots->report_is_due = slots->ad_is_due = true;
}

static void recount(struct claim *claim, int64_t now_ms XP_UNUSED)
{
    struct slots *slots = claim->holder->slots;

    if (!claim->assets)
        return;
    share_subtract(&slots->claimed, &claim->report.share);
    assets_recount(claim->assets, slots->sampled, &claim->report.share);
    share_add(&slots->claimed, &claim->report.share);
}

void slots_set_machine(struct slots *slots, const struct machine_offer *offer)
{
    struct machine_offer earlier = slots->machine;

    classad_ref(offer->ad);
    if (offer->policy)
        classad_ref(offer->policy);
    classad_unref(slots->sampled);
    classad_unref(earlier.policy);
    slots->sampled = offer->ad;
    slots->machine = *offer;
    slots->machine.ad = earlier.ad;
    slots->disk_is_full &= offer->is_quiet;
    each_claim(slots, NULL, recount, 0);
    slots_renew_ad(slots, !offer->is_quiet);
}

void slots_note_full_disk(struct slots *slots)
{
    slots->disk_is_full = true;
    slots_renew_ad(slots, true);
}

/* Jobs of the local universe belong to the schedd, and take nothing from the machine. One that has
 * ended keeps its claim until its outputs are safe. */
static void empty_claim(struct claim *claim, int64_t now_ms XP_UNUSED)
{
    if (claim->report.id < 0)
        return;
    run_report_recall(claim->current);
    if (claim->current && claim->current->phase != RUN_DELIVERING &&
        claim->holder->slots->drain_mode == DRAIN_NOW)
        run_evict(claim->current, OBSTACLE_DRAIN, false);
    else
        claim_close(claim);
}

void slots_drain(struct slots *slots, enum drain_mode mode)
{
    slots->drain_mode = mode;
    if (mode == DRAIN_CANCEL)
        g_ptr_array_set_size(slots->suspecting, 0);
    else
        each_claim(slots, NULL, empty_claim, 0);
    slots_renew_ad(slots, true);
}

enum drain_mode slots_drain_mode(const struct slots *slots)
{
    return slots->drain_mode;
}

static bool is_suspecting(const struct slots *slots, const char *user)
{
    return g_ptr_array_find_with_equal_func(slots->suspecting, user, g_str_equal, NULL);
}

static void close_if_suspecting(struct claim *claim, int64_t now_ms XP_UNUSED)
{
    if (is_suspecting(claim->holder->slots, claim->report.owner))
        claim_close(claim);
}

void slots_suspect(struct slots *slots, const char *user, int64_t jobs, int64_t now_ms)
{
    enum { MOST_USERS = 256, LONGEST_USER = 512 };

    if (slots->machine.suspect_ms == 0)
        return;
    if (!is_suspecting(slots, user) && slots->suspecting->len < MOST_USERS)
        g_ptr_array_add(slots->suspecting, g_strndup(user, LONGEST_USER));
    slots->suspected_jobs = jobs;
    slots->trusted_again_ms = now_ms + slots->machine.suspect_ms;
    each_claim(slots, NULL, close_if_suspecting, 0);
    slots_renew_ad(slots, true);
    slots_watch_suspicion(slots, now_ms);
}

void slots_watch_suspicion(struct slots *slots, int64_t now_ms)
{
    if (slots->suspecting->len == 0)
        return;
    if (now_ms < slots->trusted_again_ms) {
        slots->actions->wake(slots->trusted_again_ms, slots->context);
        return;
    }
    g_ptr_array_set_size(slots->suspecting, 0);
    slots_renew_ad(slots, true);
}
