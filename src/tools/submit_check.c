#include "tools/submit_check.h"

#include "base/log.h"
#include "classad/meter.h"
#include "job/job_attributes.h"
#include "job/parallel.h"
#include "match/class_ad.h"
#include "match/explain.h"
#include "match/explain_names.h"
#include "tools/job_failure.h"
#include "tools/lookup.h"
#include "tools/survey.h"
#include "tools/why_set.h"

enum { MOST_SAMPLES = 200, MOST_HOPELESS = 3 };

struct submit_check {
    GPtrArray *samples;
    /* Of the latest cluster */
    struct classad_reads reads;
    GHashTable *seen; /* the changes to what is read, as text */
};

struct submit_check *submit_check_new(void)
{
    struct submit_check *check = g_new(struct submit_check, 1);

    check->samples = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    check->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    classad_reads_init(&check->reads);
    return check;
}

void submit_check_free(struct submit_check *check)
{
    classad_reads_clear(&check->reads);
    g_hash_table_unref(check->seen);
    g_ptr_array_unref(check->samples);
    g_free(check);
}

bool submit_check_wants(struct submit_check *check, const struct classad *cluster,
                        const struct classad *changes, job_id id)
{
    GString *key = NULL;

    if (check->samples->len == MOST_SAMPLES)
        return false;
    if (job_id_proc(id) == 0) {
        classad_reads_clear(&check->reads);
        classad_reads_init(&check->reads);
        class_ad_add_reads(&check->reads, cluster);
        classad_reads_add_attribute(&check->reads, "MinHosts", cluster);
        g_hash_table_remove_all(check->seen);
        return true;
    }
    for (size_t i = 0; i < classad_count(changes); i++) {
        const char *name = classad_name_at(changes, i);

        if (!g_hash_table_contains(check->reads.my, classad_fold_name(name)))
            continue;
        key = key ? key : g_string_new(NULL);
        g_string_append_printf(key, ";%s=", name);
        classad_expr_print(key, classad_expr_at(changes, i), CLASSAD_NEW);
    }
    return key && g_hash_table_add(check->seen, g_string_free(key, FALSE));
}

void submit_check_add(struct submit_check *check, const struct classad *job)
{
    g_ptr_array_add(check->samples, classad_ref(job));
}

/* Returns why the machines at hand could not run it, or NULL. */
static GPtrArray *lasting_causes(const struct survey *survey, const struct classad *job)
{
    struct explanation *explanation = explain_match(survey->pool, job);
    GPtrArray *causes;

    if (survey->is_whole)
        why_set_amend(survey->client, survey->pool, job, explanation);
    causes = explanation->verdict == EXPLAIN_NEVER ? g_ptr_array_ref(explanation->causes) : NULL;
    explanation_free(explanation);
    return causes;
}

/* The schedd adds attributes that machines may read, so its ad has the last word. */
static GPtrArray *confirmed_causes(struct survey *survey, const struct classad *sample)
{
    struct job_range range = { job_id_of(sample), job_id_of(sample) };
    g_autoptr(GPtrArray) suspected = NULL;
    struct classad *job;
    GPtrArray *causes;

    survey_seek_for(survey, sample, EXPLAIN_NOT_NOW);
    suspected = lasting_causes(survey, sample);
    if (!suspected || !(job = lookup_job(survey->client, JOB_SOURCE_QUEUE, &range, 1, NULL)))
        return NULL;
    if (survey_seek_for(survey, job, EXPLAIN_NOT_NOW)) {
        causes = lasting_causes(survey, job);
    } else {
        causes = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(causes, g_strdup("none suits it at present; 'xqueue -why' tells why"));
    }
    classad_unref(job);
    return causes;
}

static bool was_said(GPtrArray *said, const char *sentence)
{
    return g_ptr_array_find_with_equal_func(said, sentence, g_str_equal, NULL);
}

static const char *who_cannot(const struct classad *job)
{
    if (job_is_local(job))
        return "the submit host cannot";
    return job_is_parallel(job) ? "the pool cannot" : "no machine in the pool can";
}

/* Adds the causes to `said`. */
static void report_hopeless(const struct submit_check *check, struct survey *survey,
                            GPtrArray *said)
{
    int64_t stop_at = classad_work() + MOST_HOPELESS * explain_most_steps(survey->pool);

    for (guint i = 0, hopeless = 0; i < MIN(check->samples->len, survey_budget(survey)) &&
                                    hopeless < MOST_HOPELESS && classad_work() < stop_at;
         i++) {
        g_autoptr(GPtrArray) causes = confirmed_causes(survey, check->samples->pdata[i]);
        job_id id = job_id_of(check->samples->pdata[i]);

        hopeless += causes != NULL;
        for (guint each = 0; causes && each < causes->len; each++) {
            if (was_said(said, causes->pdata[each]))
                continue;
            xp_note("warning: %s run job " JOB_ID_FORMAT ": %s",
                    who_cannot(check->samples->pdata[i]), JOB_ID_PARTS(id),
                    (char *)causes->pdata[each]);
            g_ptr_array_add(said, g_strdup(causes->pdata[each]));
        }
    }
}

static void report_names(const struct submit_check *check, struct survey *survey, GPtrArray *said)
{
    g_autoptr(GPtrArray) hints = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < check->samples->len; i++) {
        guint known = hints->len;

        explain_names_of_job(survey->pool, check->samples->pdata[i], said, hints);
        if (hints->len == known || survey->is_whole)
            continue;
        g_ptr_array_set_size(hints, (int)known);
        survey_seek_names(survey, check->samples->pdata[i]);
        explain_names_of_job(survey->pool, check->samples->pdata[i], said, hints);
    }
    for (guint i = 0; i < hints->len; i++)
        xp_note("warning: %s", (char *)hints->pdata[i]);
}

void submit_check_report(const struct submit_check *check, bool were_queued)
{
    g_autoptr(GPtrArray) said = g_ptr_array_new_with_free_func(g_free);
    struct client *client;
    struct survey survey;

    if (check->samples->len == 0)
        return;
    client = client_new(CLIENT_START_NEVER);
    survey_begin(&survey, client);
    if (were_queued)
        report_hopeless(check, &survey, said);
    report_names(check, &survey, said);
    survey_clear(&survey);
    client_free(client);
}
