#include "match/market.h"

#include <inttypes.h>
#include <string.h>

/* What the matchmaker is sent, it sends on with more, and an ad may print four times as long. */
enum { LONGEST_NAME = 4096, LARGEST_AD = FRAME_MAX_BODY / 5 };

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

static struct classad *get_ad_to_send_on(struct frame *in)
{
    const unsigned char *start = in->at;
    struct classad *ad = frame_get_ad(in);

    in->bad |= in->at - start > LARGEST_AD;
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
    frame_put_int(out, demand->submitted);
    frame_put_int(out, demand->inputs.count);
    for (int i = 0; i < demand->inputs.count; i++)
        frame_put_int(out, demand->inputs.marks[i]);
}

struct demand demand_get(struct frame *in)
{
    struct demand demand = { .class_id = frame_get_int(in) };

    demand.count = frame_get_range(in, 0, INT32_MAX);
    demand.priority = frame_get_int(in);
    demand.first = frame_get_int(in);
    demand.owner = frame_get_string(in);
    in->bad |= strlen(demand.owner) > LONGEST_NAME;
    demand.ad = get_ad_to_send_on(in);
    demand.submitted = frame_get_int(in);
    demand.inputs.count = (int)frame_get_range(in, 0, MOST_INPUT_MARKS);
    for (int i = 0; i < demand.inputs.count; i++)
        demand.inputs.marks[i] = (uint32_t)frame_get_int(in);
    return demand;
}

void machine_report_put(struct frame_buffer *out, const struct machine_report *report)
{
    frame_put_int(out, report->grants_answered);
    share_put(out, &report->total);
    frame_put_int(out, report->claims->len);
    for (guint i = 0; i < report->claims->len; i++)
        claim_report_put(out, &g_array_index(report->claims, struct claim_report, i));
    frame_put_ad(out, report->ad);
}

struct machine_report machine_report_get(struct frame *in)
{
    enum { MAX_CLAIMS = 1 << 16 };
    struct machine_report report = { .grants_answered = frame_get_int(in) };

    report.total = share_get(in);
    report.claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));
    for (int64_t left = frame_get_range(in, 0, MAX_CLAIMS); left > 0 && !in->bad; left--) {
        struct claim_report claim = claim_report_get(in);

        g_array_append_val(report.claims, claim);
    }
    report.ad = get_ad_to_send_on(in);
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
    frame_put_string(out, grant->terms);
    frame_put_string(out, grant->member);
}

struct grant grant_get(struct frame *in)
{
    struct grant grant = { .claim = frame_get_int(in) };

    grant.schedd = frame_get_string(in);
    grant.class_id = frame_get_int(in);
    grant.owner = frame_get_string(in);
    grant.share = share_get(in);
    grant.class_ad = frame_get_ad(in);
    grant.terms = frame_get_string(in);
    grant.member = frame_get_string(in);
    in->bad |= !grant.class_ad;
    return grant;
}
