#include "matchmaker/terms.h"

#include <inttypes.h>
#include <string.h>

#include "classad/meter.h"
#include "config/value_text.h"
#include "job/parallel.h"
#include "match/class_ad.h"
#include "matchmaker/sharing_rules.h"

enum { LONGEST_ASKED = 256 };
enum { COPIED_BYTES_PER_STEP = 16, STEPS_PER_PRINTED_LIMIT = 40 };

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
    if (terms->duration_s > 0)
        classad_set_int(ad, "Duration", terms->duration_s);
    if (terms->set != 0) {
        classad_set_int(ad, "Set", terms->set);
        classad_set_bool(ad, "Follows", terms->is_follower);
    }
    if (terms->slots > 0) {
        classad_set_int(ad, "Slots", terms->slots);
        classad_set_int(ad, "Prio", terms->priority);
    }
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
        .duration_s = bounded(ad, "Duration", 0),
        .set = classad_int_or(ad, "Set", 0),
        .is_follower = classad_int_or(ad, "Follows", false),
        .slots = (int)MIN(bounded(ad, "Slots", 0), PARALLEL_MOST_NODES),
        .priority = classad_int_or(ad, "Prio", 0),
    };

    classad_eval_real(ad, "Rank", NULL, &terms.rank);
    terms.weight = CLAMP(terms.weight, 0, NO_CAP);
    if (!terms_are_valid(&terms))
        g_clear_pointer(&terms.limits, g_free);
    classad_unref(ad);
    return terms;
}

/* They are read and copied for each machine, so of too many only enough is kept to be invalid. */
static char *limits_on(const struct classad *job, const struct classad *machine)
{
    char *limits = classad_eval_string(job, "ConcurrencyLimits", machine);
    size_t length = limits ? strlen(limits) : 0;

    classad_charge((int64_t)length / COPIED_BYTES_PER_STEP);
    if (length > TERMS_LONGEST_LIMITS)
        limits[TERMS_LONGEST_LIMITS + 1] = '\0';
    return limits;
}

void terms_set_limits(struct terms *terms, const struct classad *job, const struct classad *machine)
{
    g_autofree char *limits = limits_on(job, machine);

    g_free(terms->limits);
    terms->limits = limits ? g_ascii_strdown(limits, -1) : NULL;
}

/* As in HTCondor, a count that is no positive number is 1. */
int64_t terms_cut_count(char *limit)
{
    char *colon = strchr(limit, ':');
    int64_t amount = colon ? units_of(g_ascii_strtod(colon + 1, NULL)) : 0;

    if (colon)
        *colon = '\0';
    return amount > 0 ? amount : UNIT;
}

void terms_add_limits(struct terms *terms, const struct classad *job, const struct classad *machine,
                      int slots)
{
    g_autofree char *text = terms_are_valid(terms) ? limits_on(job, machine) : NULL;
    bool is_too_long = text && strlen(text) > TERMS_LONGEST_LIMITS;
    g_auto(GStrv) limits = text && !is_too_long ? value_text_list(text, COMMAS_AND_BLANKS) : NULL;
    g_autoptr(GString) all = g_string_new(is_too_long ? text : terms->limits);

    for (char **limit = limits; limit && *limit; limit++) {
        int64_t amount = terms_cut_count(*limit) * slots;

        classad_charge(STEPS_PER_PRINTED_LIMIT);
        g_string_append_printf(all, "%s%s:%" PRId64 ".%03d", all->len > 0 ? "," : "", *limit,
                               amount / UNIT, (int)(amount % UNIT));
    }
    g_free(terms->limits);
    terms->limits = all->len > 0 ? g_ascii_strdown(all->str, -1) : NULL;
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

/* The schedd enforces both. */
static int64_t declared_duration_s(const struct classad *job)
{
    int64_t whole_s = bounded(job, "AllowedJobDuration", 0);
    int64_t executing_s = bounded(job, "AllowedExecuteDuration", 0);

    return whole_s > 0 && executing_s > 0 ? MIN(whole_s, executing_s) : whole_s + executing_s;
}

struct terms terms_of_job(const struct classad *job, const char *schedd, const char *owner)
{
    g_autofree char *asked = class_ad_account(job, owner);
    struct terms terms = {
        .schedd = g_strdup(schedd),
        .asked = g_strndup(asked, MIN(strlen(asked), LONGEST_ASKED)),
        .cluster_cap = bounded(job, "JobMaterializeLimit", 0),
        .lease_s = bounded(job, "JobLeaseDuration", 0),
        .duration_s = declared_duration_s(job),
    };

    if (terms.cluster_cap > 0)
        terms.cluster =
            g_strdup_printf("%" PRId64 " on %s", classad_int_or(job, "ClusterId", 0), schedd);
    if (!terms_limits_vary(job))
        terms_set_limits(&terms, job, NULL);
    return terms;
}

struct terms terms_of_set(const struct set *set, const char *schedd, const char *owner)
{
    struct terms terms = terms_of_job(set_part_at(set, 0)->ad, schedd, owner);

    g_clear_pointer(&terms.limits, g_free);
    for (guint i = 0; i < set->parts->len; i++) {
        const struct set_part *part = set_part_at(set, i);
        int64_t duration_s = declared_duration_s(part->ad);

        terms.duration_s = duration_s && terms.duration_s ? MAX(duration_s, terms.duration_s) : 0;
        if (!terms_limits_vary(part->ad))
            terms_add_limits(&terms, part->ad, NULL, part->slots);
    }
    return terms;
}

bool terms_are_valid(const struct terms *terms)
{
    return !terms->limits || strlen(terms->limits) <= TERMS_LONGEST_LIMITS;
}
