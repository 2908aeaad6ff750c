#include "schedd/admission.h"

#include <inttypes.h>

#include "base/text.h"
#include "schedd/site_clauses.h"

struct admission {
    int64_t per_submit;
    int64_t deepest;
    int64_t per_owner;      /* 0 for any number */
    int64_t longest_s;      /* 0 for any time */
    GArray *requirements;   /* struct site_clause */
    struct classad *schedd; /* their MY */
};

struct admission *admission_new(const struct config *config)
{
    struct admission *admission = g_new(struct admission, 1);

    *admission = (struct admission){
        .per_submit = config_int(config, "MAX_JOBS_PER_SUBMISSION"),
        .deepest = config_int(config, "MAX_SUBDAG_DEPTH"),
        .per_owner = config_int(config, "MAX_JOBS_PER_OWNER"),
        .longest_s = config_int(config, "MAX_JOB_DURATION"),
        .requirements = site_clauses_read(config, "SUBMIT_REQUIREMENT"),
        .schedd = classad_new(),
    };
    classad_set_string(admission->schedd, "Name", g_get_host_name());
    classad_set_string(admission->schedd, "Machine", g_get_host_name());
    return admission;
}

void admission_free(struct admission *admission)
{
    if (!admission)
        return;
    g_array_unref(admission->requirements);
    classad_unref(admission->schedd);
    g_free(admission);
}

int admission_check_count(const struct admission *admission, int64_t submitted, int64_t queued,
                          struct xp_error *err)
{
    if (admission && submitted > admission->per_submit)
        return xp_fail(err,
                       "one submit may queue at most %" PRId64
                       " jobs (MAX_JOBS_PER_SUBMISSION); split it",
                       admission->per_submit);
    if (admission && admission->per_owner > 0 && submitted + queued > admission->per_owner)
        return xp_fail(err,
                       "a user may have at most %" PRId64
                       " jobs in the queue (MAX_JOBS_PER_OWNER), "
                       "and you have %" PRId64 "; submit fewer, or wait for some to end",
                       admission->per_owner, queued);
    return 0;
}

int admission_check_depth(const struct admission *admission, int depth, struct xp_error *err)
{
    if (!admission || depth <= admission->deepest)
        return 0;
    return xp_fail(err, "sub-DAGs may nest at most %" PRId64 " deep (MAX_SUBDAG_DEPTH)",
                   admission->deepest);
}

/* To a requirement the job is the target, and the job's attributes may read each other. */
void admission_add_reads(const struct admission *admission, const struct classad *job,
                         struct classad_reads *reads)
{
    struct classad_reads asked;
    GHashTableIter names;
    void *name;

    if (!admission)
        return;
    classad_reads_init(&asked);
    for (guint i = 0; i < admission->requirements->len; i++)
        classad_reads_add(&asked,
                          g_array_index(admission->requirements, struct site_clause, i).condition,
                          admission->schedd);
    g_hash_table_iter_init(&names, asked.target);
    while (g_hash_table_iter_next(&names, &name, NULL))
        classad_reads_add_attribute(reads, name, job);
    classad_reads_add_attribute(reads, "AllowedJobDuration", job);
    classad_reads_add_attribute(reads, "AllowedExecuteDuration", job);
    reads->unknown |= asked.unknown;
    reads->changing |= asked.changing;
    classad_reads_clear(&asked);
}

static int check_duration(const struct admission *admission, const struct classad *job,
                          struct xp_error *err)
{
    int64_t whole_s = classad_int_or(job, "AllowedJobDuration", 0);
    int64_t asked_s = whole_s > 0 ? whole_s : classad_int_or(job, "AllowedExecuteDuration", 0);

    if (asked_s <= admission->longest_s)
        return 0;
    return xp_fail(err,
                   "a job may run for at most %" PRId64 " s here (MAX_JOB_DURATION), not %" PRId64
                   "; lower allowed_%s_duration",
                   admission->longest_s, asked_s, whole_s > 0 ? "job" : "execute");
}

static int tell(const struct admission *admission, const struct site_clause *requirement,
                const struct classad *job, struct xp_error *err)
{
    g_autofree char *reason = site_clause_reason(requirement, admission->schedd, job);

    if (reason)
        return xp_fail(err, "%s (%s)", xp_one_line(reason), requirement->setting);
    return xp_fail(err, "the job does not meet %s: %s", requirement->setting, requirement->text);
}

int admission_check_job(const struct admission *admission, const struct classad *job,
                        struct xp_error *warning, struct xp_error *err)
{
    for (guint i = 0; admission && i < admission->requirements->len; i++) {
        const struct site_clause *requirement =
            &g_array_index(admission->requirements, struct site_clause, i);

        if (classad_expr_holds(requirement->condition, admission->schedd, job))
            continue;
        if (!requirement->is_warning)
            return tell(admission, requirement, job, err);
        if (!*warning->text)
            tell(admission, requirement, job, warning);
    }
    return admission && admission->longest_s > 0 ? check_duration(admission, job, err) : 0;
}
