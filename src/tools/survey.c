#include "tools/survey.h"

#include "client/pool.h"
#include "job/job_attributes.h"
#include "job/parallel.h"
#include "match/class_ad.h"
#include "tools/lookup.h"

enum { FEW_MACHINES = 8, MANY_MACHINES = 500, MOST_SEARCHES = 10 };

#define MUTUAL_CONSENT "TARGET.Requirements && MY.Requirements"

static void rebuild(struct survey *survey)
{
    explain_pool_free(survey->pool);
    survey->pool = explain_pool_new(survey->slots, survey->config);
}

static GPtrArray *fetch(const struct survey *survey, struct machine_search search, bool *are_all)
{
    search.constraint = EXPLAIN_POOL_CONSTRAINT;
    return client_search_machines(survey->client, &search, are_all);
}

bool survey_begin(struct survey *survey, struct client *client)
{
    bool was_answered;

    *survey = (struct survey){ .client = client, .is_whole = true };
    survey->slots =
        fetch(survey, (struct machine_search){ .most = FEW_MACHINES }, &survey->is_whole);
    if (!(was_answered = survey->slots))
        survey->slots = g_ptr_array_new();
    rebuild(survey);
    return was_answered;
}

void survey_clear(struct survey *survey)
{
    explain_pool_free(survey->pool);
    g_ptr_array_unref(survey->slots);
    config_free(survey->config);
}

static bool widen(struct survey *survey)
{
    GPtrArray *slots;

    if (survey->is_whole || survey->was_widened)
        return survey->is_whole;
    survey->was_widened = true;
    slots = fetch(survey, (struct machine_search){ .most = MANY_MACHINES, .all_or_none = true },
                  &survey->is_whole);
    if (survey->is_whole) {
        g_ptr_array_unref(survey->slots);
        survey->slots = slots;
        rebuild(survey);
    } else if (slots) {
        g_ptr_array_unref(slots);
    }
    return survey->is_whole;
}

static bool add_one(struct survey *survey, struct machine_search search)
{
    GPtrArray *slots;
    bool found;

    search.most = 1;
    if (!(slots = fetch(survey, search, &(bool){ false })))
        return false;
    found = slots->len > 0;
    g_ptr_array_extend_and_steal(survey->slots, slots);
    if (found)
        rebuild(survey);
    return found;
}

static enum explain_verdict verdict_on(const struct survey *survey, const struct classad *job)
{
    struct explanation *explanation = explain_match(survey->pool, job);
    enum explain_verdict verdict = explanation->verdict;

    explanation_free(explanation);
    return verdict;
}

bool survey_seek_for(struct survey *survey, const struct classad *job, enum explain_verdict enough)
{
    struct machine_search search = { .test = MUTUAL_CONSENT, .job = job };
    enum explain_verdict verdict;

    if (job_is_local(job) && !survey->config) {
        survey->config = config_load(client_pool_dir(survey->client), NULL);
        rebuild(survey);
    }
    if (survey->is_whole || job_is_local(job) || (job_is_parallel(job) && widen(survey)) ||
        (verdict = verdict_on(survey, job)) <= enough)
        return true;
    if ((enough == EXPLAIN_STARTING && add_one(survey, search)) || verdict == EXPLAIN_BUSY)
        return true;
    search.as_if_empty = true;
    return (add_one(survey, search) && verdict_on(survey, job) <= EXPLAIN_BUSY) || widen(survey);
}

static void seek_name(struct survey *survey, const char *name)
{
    struct classad *asker = classad_new();

    classad_set_string(asker, "Wanted", name);
    add_one(survey,
            (struct machine_search){ .test = "MY[TARGET.Wanted] isnt undefined", .job = asker });
    classad_unref(asker);
}

void survey_seek_names(struct survey *survey, const struct classad *job)
{
    struct classad_reads reads;
    GHashTableIter names;
    void *name;

    classad_reads_init(&reads);
    class_ad_add_reads(&reads, job);
    g_hash_table_iter_init(&names, reads.target);
    for (int left = MOST_SEARCHES;
         !survey->is_whole && g_hash_table_iter_next(&names, &name, NULL);) {
        if (g_hash_table_contains(survey->pool->names, name))
            continue;
        if (left-- == 0)
            break;
        seek_name(survey, name);
    }
    classad_reads_clear(&reads);
}

guint survey_budget(const struct survey *survey)
{
    return survey->is_whole ? lookup_budget(survey->pool) : MOST_SEARCHES;
}
