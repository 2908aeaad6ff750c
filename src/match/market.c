#include "match/market.h"

#include <inttypes.h>

void frame_put_ad(struct frame_buffer *out, const struct classad *ad)
{
    char *text = ad ? classad_to_text(ad) : NULL;

    frame_put_string(out, text);
    g_free(text);
}

struct classad *frame_get_ad(struct frame *in)
{
    const char *text = frame_get_string(in);
    struct classad *ad = *text ? classad_parse(text, CLASSAD_NEW, NULL) : NULL;

    in->bad |= *text && !ad;
    return ad;
}

void demand_put(struct frame_buffer *out, const struct demand *demand)
{
    frame_put_int(out, demand->class_id);
    frame_put_int(out, demand->count);
    frame_put_int(out, demand->priority);
    frame_put_int(out, demand->first);
    frame_put_string(out, demand->owner);
    frame_put_ad(out, demand->ad);
}

struct demand demand_get(struct frame *in)
{
    struct demand demand = { .class_id = frame_get_int(in) };

    demand.count = frame_get_range(in, 0, INT32_MAX);
    demand.priority = frame_get_int(in);
    demand.first = frame_get_int(in);
    demand.owner = frame_get_string(in);
    demand.ad = frame_get_ad(in);
    return demand;
}

void machine_report_put(struct frame_buffer *out, const struct machine_report *report)
{
    frame_put_int(out, report->grants_answered);
    share_put(out, &report->total);
    frame_put_int(out, report->claims->len);
    for (guint i = 0; i < report->claims->len; i++) {
        const struct claim_report *claim = &g_array_index(report->claims, struct claim_report, i);

        frame_put_int(out, claim->id);
        frame_put_int(out, claim->slot);
        frame_put_string(out, claim->owner);
        share_put(out, &claim->share);
        frame_put_int(out, claim->since);
    }
    frame_put_ad(out, report->ad);
}

struct machine_report machine_report_get(struct frame *in)
{
    enum { MAX_CLAIMS = 1 << 16 };
    struct machine_report report = { .grants_answered = frame_get_int(in) };

    report.total = share_get(in);
    report.claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));
    for (int64_t left = frame_get_range(in, 0, MAX_CLAIMS); left > 0 && !in->bad; left--) {
        struct claim_report claim = { .id = frame_get_int(in) };

        claim.slot = frame_get_int(in);
        claim.owner = frame_get_string(in);
        claim.share = share_get(in);
        claim.since = frame_get_int(in);
        g_array_append_val(report.claims, claim);
    }
    report.ad = frame_get_ad(in);
    return report;
}

void grant_put(struct frame_buffer *out, const struct grant *grant)
{
    frame_put_int(out, grant->claim);
    frame_put_string(out, grant->schedd);
    frame_put_int(out, grant->class_id);
    frame_put_string(out, grant->owner);
    share_put(out, &grant->share);
    frame_put_ad(out, grant->class_ad);
}

struct grant grant_get(struct frame *in)
{
    struct grant grant = { .claim = frame_get_int(in) };

    grant.schedd = frame_get_string(in);
    grant.class_id = frame_get_int(in);
    grant.owner = frame_get_string(in);
    grant.share = share_get(in);
    grant.class_ad = frame_get_ad(in);
    in->bad |= !grant.class_ad;
    return grant;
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
    classad_set_string(slot, "Activity", "Busy");
    classad_set_int(slot, "EnteredCurrentActivity", claim->since);
    classad_set_string(slot, "RemoteOwner", claim->owner);
    share_publish(&claim->share, slot);
    g_free(name);
    return slot;
}
