#include "match/claim_report.h"

#include <inttypes.h>

void claim_report_put(struct frame_buffer *out, const struct claim_report *claim)
{
    frame_put_int(out, claim->id);
    frame_put_int(out, claim->slot);
    frame_put_string(out, claim->owner);
    share_put(out, &claim->share);
    frame_put_int(out, claim->since);
    frame_put_string(out, claim->terms);
    frame_put_int(out, claim->retiring);
}

struct claim_report claim_report_get(struct frame *in)
{
    struct claim_report claim = { .id = frame_get_int(in) };

    claim.slot = frame_get_int(in);
    claim.owner = frame_get_string(in);
    claim.share = share_get(in);
    claim.since = frame_get_int(in);
    claim.terms = frame_get_string(in);
    claim.retiring = frame_get_int(in);
    return claim;
}

struct claim_report claim_report_copy(const struct claim_report *claim)
{
    struct claim_report copy = *claim;

    copy.owner = g_strdup(claim->owner);
    copy.terms = g_strdup(claim->terms);
    return copy;
}

void claim_report_clear(void *claim)
{
    g_free((char *)((struct claim_report *)claim)->owner);
    g_free((char *)((struct claim_report *)claim)->terms);
}

char *dynamic_slot_name(const struct classad *machine, int64_t slot)
{
    char *host = classad_eval_string(machine, "Machine", NULL);
    char *name = slot ? g_strdup_printf("slot1_%" PRId64 "@%s", slot, host ? host : "")
                      : g_strconcat("local@", host, NULL);

    g_free(host);
    return name;
}

struct classad *dynamic_slot_ad(const struct classad *machine, const struct claim_report *claim)
{
    struct classad *slot = classad_copy(machine);
    char *name = dynamic_slot_name(machine, claim->slot);

    classad_set_string(slot, "Name", name);
    classad_set_string(slot, "SlotType", "Dynamic");
    classad_remove(slot, "PartitionableSlot");
    classad_set_bool(slot, "DynamicSlot", true);
    classad_set_string(slot, "State", "Claimed");
    classad_set_string(slot, "Activity", claim->retiring ? "Retiring" : "Busy");
    classad_set_int(slot, "EnteredCurrentActivity", claim->since);
    classad_set_string(slot, "RemoteOwner", claim->owner);
    share_publish(&claim->share, slot);
    g_free(name);
    return slot;
}
