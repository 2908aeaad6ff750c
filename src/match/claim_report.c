#include "match/claim_report.h"

#include <inttypes.h>

enum { IS_RETIRING = 1, DETAILS_FOLLOW = 2 };

static bool has_details(const struct claim_report *claim)
{
    return claim->details && *claim->details;
}

void claim_report_put(struct frame_buffer *out, const struct claim_report *claim)
{
    frame_put_int(out, claim->id);
    frame_put_int(out, claim->slot);
    frame_put_string(out, claim->owner);
    share_put(out, &claim->share);
    frame_put_int(out, claim->since);
    frame_put_string(out, claim->terms);
    frame_put_int(out, claim->retiring * IS_RETIRING | has_details(claim) * DETAILS_FOLLOW);
    if (has_details(claim))
        frame_put_string(out, claim->details);
}

struct claim_report claim_report_get(struct frame *in)
{
    struct claim_report claim = { .id = frame_get_int(in) };
    int64_t flags;

    claim.slot = frame_get_int(in);
    claim.owner = frame_get_string(in);
    claim.share = share_get(in);
    claim.since = frame_get_int(in);
    claim.terms = frame_get_string(in);
    flags = frame_get_int(in);
    claim.retiring = flags & IS_RETIRING;
    claim.details = flags & DETAILS_FOLLOW ? frame_get_string(in) : NULL;
    return claim;
}

struct claim_report claim_report_copy(const struct claim_report *claim)
{
    struct claim_report copy = *claim;

    copy.owner = g_strdup(claim->owner);
    copy.terms = g_strdup(claim->terms);
    copy.details = g_strdup(claim->details);
    return copy;
}

void claim_report_clear(void *claim)
{
    g_free((char *)((struct claim_report *)claim)->owner);
    g_free((char *)((struct claim_report *)claim)->terms);
    g_free((char *)((struct claim_report *)claim)->details);
}

/* Slots */

char *dynamic_slot_name(const struct classad *machine, int64_t slot)
{
    g_autofree char *host = classad_eval_string(machine, "Machine", NULL);

    if (slot == 0)
        return g_strconcat("local@", host, NULL);
    return g_strdup_printf("slot%s%" PRId64 "@%s", share_static_slots(machine) ? "" : "1_", slot,
                           host ? host : "");
}

static struct classad *slot_ad(const struct classad *machine, int64_t number,
                               const struct share *share)
{
    struct classad *slot = classad_copy(machine);
    g_autofree char *name = dynamic_slot_name(machine, number);

    classad_set_string(slot, "Name", name);
    classad_remove(slot, "PartitionableSlot");
    share_publish(share, slot);
    if (share_static_slots(machine)) {
        classad_set_int(slot, "SlotID", number);
        classad_set_int(slot, "TotalSlotCpus", share->of[RESOURCE_CPUS]);
        classad_set_int(slot, "TotalSlotMemory", share->of[RESOURCE_MEMORY]);
    } else {
        classad_set_string(slot, "SlotType", "Dynamic");
        classad_set_bool(slot, "DynamicSlot", true);
    }
    return slot;
}

struct classad *dynamic_slot_ad(const struct classad *machine, const struct claim_report *claim)
{
    struct classad *slot = slot_ad(machine, claim->slot, &claim->share);
    bool is_retiring = claim->retiring || classad_int_or(machine, "Draining", false);
    struct classad *details =
        has_details(claim) ? classad_parse(claim->details, CLASSAD_NEW, NULL) : NULL;

    classad_set_string(slot, "State", "Claimed");
    classad_set_string(slot, "Activity", is_retiring ? "Retiring" : "Busy");
    classad_set_int(slot, "EnteredCurrentState", claim->since);
    classad_set_int(slot, "EnteredCurrentActivity", claim->since);
    classad_set_string(slot, "RemoteOwner", claim->owner);
    classad_set_string(slot, "RemoteUser", claim->owner);
    if (details)
        classad_update(slot, details);
    classad_unref(details);
    return slot;
}

/* It can have any of the disk and the other resources that are left. */
static struct classad *unclaimed_static_slot_ad(const struct classad *machine, int64_t number)
{
    struct share free;
    struct share total;

    share_read(machine, &free, &total);
    free.of[RESOURCE_CPUS] = classad_int_or(machine, "StaticSlotCpus", 0);
    free.of[RESOURCE_MEMORY] = classad_int_or(machine, "StaticSlotMemory", 0);
    return slot_ad(machine, number, &free);
}

static void add_claimed_static_slot(GPtrArray *slots, int64_t number, const struct classad *machine,
                                    const struct claim_report *claim, int64_t spanned)
{
    struct claim_report piece = *claim;

    piece.slot = number;
    for (int i = 0; i < SHARE_SIZE; i++)
        piece.share.of[i] /= spanned;
    g_ptr_array_add(slots, dynamic_slot_ad(machine, &piece));
}

static int64_t slots_spanned(const struct classad *machine, const struct claim_report *claim)
{
    int64_t cpus = classad_int_or(machine, "StaticSlotCpus", 0);
    int64_t spanned = cpus > 0 ? claim->share.of[RESOURCE_CPUS] / cpus : 1;

    return claim->slot > 0 && spanned > 1 ? spanned : 1;
}

/* A set's claim has one number but may span several slots, and is then shown in the first that
 * no claim is numbered for. */
struct overflow {
    guint claim;
    int64_t shown; /* of its further slots */
};

static void add_unnumbered_slot(GPtrArray *slots, int64_t number, const struct classad *machine,
                                const GArray *claims, struct overflow *next)
{
    for (; next->claim < claims->len; *next = (struct overflow){ next->claim + 1, 0 }) {
        const struct claim_report *claim = &g_array_index(claims, struct claim_report, next->claim);
        int64_t spanned = slots_spanned(machine, claim);

        if (++next->shown < spanned) {
            add_claimed_static_slot(slots, number, machine, claim, spanned);
            return;
        }
    }
    g_ptr_array_add(slots, unclaimed_static_slot_ad(machine, number));
}

/* The claims are in the order of their slots. */
void slot_ads_add(GPtrArray *slots, const struct classad *machine, const GArray *claims)
{
    struct classad *flat = classad_flatten(machine);
    int64_t static_slots = share_static_slots(flat);
    struct overflow overflow = { 0 };
    int64_t next = 1;

    if (static_slots == 0)
        g_ptr_array_add(slots, classad_ref(flat));
    for (guint i = 0; i < claims->len; i++) {
        const struct claim_report *claim = &g_array_index(claims, struct claim_report, i);

        for (; next <= static_slots && next < claim->slot; next++)
            add_unnumbered_slot(slots, next, flat, claims, &overflow);
        next += next == claim->slot;
        if (static_slots > 0)
            add_claimed_static_slot(slots, claim->slot, flat, claim, slots_spanned(flat, claim));
        else
            g_ptr_array_add(slots, dynamic_slot_ad(flat, claim));
    }
    for (; next <= static_slots; next++)
        add_unnumbered_slot(slots, next, flat, claims, &overflow);
    classad_unref(flat);
}
