#include "matchmaker/terms.h"

#include <inttypes.h>
#include <string.h>

#include "match/class_ad.h"
#include "matchmaker/sharing_rules.h"

enum { LONGEST_ASKED = 256 };

void terms_clear(struct terms *terms)
{
    g_free(terms->schedd);
    g_free(terms->asked);
    g_free(terms->limits);
    g_free(terms->cluster);
}

struct terms terms_copy(const struct terms *terms)
{
    struct terms copy = *terms;

    copy.schedd = g_strdup(terms->schedd);
    copy.asked = g_strdup(terms->asked);
    copy.limits = g_strdup(terms->limits);
    copy.cluster = g_strdup(terms->cluster);
    return copy;
}

char *terms_to_text(const struct terms *terms)
{
    struct classad *ad = classad_new();
    char *text;

    classad_set_string(ad, "Schedd", terms->schedd);
    classad_set_string(ad, "Asked", terms->asked);
    if (terms->limits)
        classad_set_string(ad, "Limits", terms->limits);
    if (terms->cluster) {
        classad_set_string(ad, "Cluster", terms->cluster);
        classad_set_int(ad, "Cap", terms->cluster_cap);
    }
    classad_set_int(ad, "Lease", terms->lease_s);
    classad_set_int(ad, "Weight", terms->weight);
    classad_set_real(ad, "Rank", terms->rank);
    classad_set_int(ad, "Retire", terms->retirement_s);
    text = classad_to_text(ad);
    classad_unref(ad);
    return text;
}

static int64_t bounded(const struct classad *ad, const char *name, int64_t fallback)
{
    int64_t value = classad_int_or(ad, name, fallback);

    return CLAMP(value, 0, TERMS_LONGEST_S);
}

static char *text_or_empty(const struct classad *ad, const char *name)
{
    char *text = classad_eval_string(ad, name, NULL);

    return text ? text : g_strdup("");
}

struct terms terms_parse(const char *text, int64_t plain_weight)
{
    struct classad *parsed = classad_parse(text, CLASSAD_NEW, NULL);
    struct classad *ad = parsed ? parsed : classad_new();
    struct terms terms = {
        .schedd = text_or_empty(ad, "Schedd"),
        .asked = text_or_empty(ad, "Asked"),
        .limits = classad_eval_string(ad, "Limits", NULL),
        .cluster = classad_eval_string(ad, "Cluster", NULL),
        .cluster_cap = bounded(ad, "Cap", 0),
        .lease_s = bounded(ad, "Lease", 0),
        .weight = classad_int_or(ad, "Weight", plain_weight),
        .retirement_s = bounded(ad, "Retire", 0),
    };

    classad_eval_real(ad, "Rank", NULL, &terms.rank);
    terms.weight = CLAMP(terms.weight, 0, NO_CAP);
    if (!terms_are_valid(&terms))
        g_clear_pointer(&terms.limits, g_free);
    classad_unref(ad);
    return terms;
}

void terms_set_limits(struct terms *terms, const struct classad *job, const struct classad *machine)
{
    g_autofree char *limits = classad_eval_string(job, "ConcurrencyLimits", machine);

    g_free(terms->limits);
    terms->limits = limits ? g_ascii_strdown(limits, -1) : NULL;
}

bool terms_limits_vary(const struct classad *job)
{
    struct classad_reads reads;
    bool vary;

    if (!classad_lookup(job, "ConcurrencyLimits"))
        return false;
    classad_reads_init(&reads);
    classad_reads_add_attribute(&reads, "ConcurrencyLimits", job);
    vary = reads.changing || reads.unknown || g_hash_table_size(reads.target) > 0;
    classad_reads_clear(&reads);
    return vary;
}

struct terms terms_of_job(const struct classad *job, const char *schedd, const char *owner)
{
    g_autofree char *asked = class_ad_account(job, owner);
    struct terms terms = {
        .schedd = g_strdup(schedd),
        .asked = g_strndup(asked, MIN(strlen(asked), LONGEST_ASKED)),
        .cluster_cap = bounded(job, "JobMaterializeLimit", 0),
        .lease_s = bounded(job, "JobLeaseDuration", 0),
    };

    if (terms.cluster_cap > 0)
        terms.cluster =
            g_strdup_printf("%" PRId64 " on %s", classad_int_or(job, "ClusterId", 0), schedd);
    if (!terms_limits_vary(job))
        terms_set_limits(&terms, job, NULL);
    return terms;
}

bool terms_are_valid(const struct terms *terms)
{
    return !terms->limits || strlen(terms->limits) <= TERMS_LONGEST_LIMITS;
}
