#include "match/explain.h"

#include <math.h>

#include "classad/inspect.h"
#include "classad/meter.h"
#include "job/job_summary.h"
#include "match/explain_clause.h"
#include "match/explain_names.h"

/* What a false clause adds to the distance between a job and a machine. Users can edit their job
 * but not the machine, and what may change needs no edit. */
#define COST_OF_CHANGING 1.0
#define COST_OF_JOB_CLAUSE 1e5
#define COST_OF_START_CLAUSE 1e10

enum { MOST_STEPS = 10 * CLASSAD_MAX_EVAL_STEPS, MOST_STEPS_PER_MACHINE = 3000 };

struct survey {
    struct explain_pair pair;
    struct explanation *result;
    GPtrArray *clauses; /* the job's, with a reference to each */
    guint written;      /* how many of them are in its Requirements */
    int64_t stop_at;    /* of classad_work() */
};

static bool is_out_of_time(const struct survey *survey)
{
    return classad_work() > survey->stop_at;
}

/* Clauses */

static bool has_clause(const GPtrArray *clauses, const struct classad_expr *clause)
{
    for (guint i = 0; i < clauses->len; i++) {
        if (classad_expr_equal(clauses->pdata[i], clause))
            return true;
    }
    return false;
}

/* A request must fit even if Requirements is silent on it. */
static void add_request(GPtrArray *clauses, enum resource resource)
{
    g_autofree char *text = g_strdup_printf("TARGET.%s >= %s", explain_resource_name(resource),
                                            resource_request_name(resource));
    struct classad_expr *clause = classad_expr_parse(text, CLASSAD_NEW, NULL);

    if (has_clause(clauses, clause))
        classad_expr_unref(clause);
    else
        g_ptr_array_add(clauses, clause);
}

static void find_clauses(struct survey *survey)
{
    const struct classad_expr *requirements = classad_lookup(survey->pair.job, "Requirements");
    g_autoptr(GPtrArray) written = requirements ? classad_clauses(requirements) : NULL;

    survey->clauses = g_ptr_array_new_with_free_func((GDestroyNotify)classad_expr_unref);
    for (guint i = 0; written && i < written->len; i++)
        g_ptr_array_add(survey->clauses, classad_expr_ref(written->pdata[i]));
    if (!written)
        g_ptr_array_add(survey->clauses, classad_expr_parse("MY.Requirements", CLASSAD_NEW, NULL));
    survey->written = survey->clauses->len;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        if (classad_lookup(survey->pair.job, resource_request_name(i)))
            add_request(survey->clauses, i);
    }
    g_array_set_size(survey->result->clauses, survey->clauses->len);
}

static GPtrArray *start_clauses(const struct classad *machine)
{
    const struct classad_expr *policy = classad_lookup(machine, "Requirements");
    enum classad_side side;
    const char *name = policy ? classad_as_reference(policy, &side) : NULL;

    if (name && side != CLASSAD_TARGET && classad_lookup(machine, name))
        policy = classad_lookup(machine, name);
    return policy ? classad_clauses(policy) : g_ptr_array_new();
}

static bool job_clause_holds(const struct explain_pair *pair, const struct classad_expr *clause)
{
    return classad_expr_holds(clause, pair->job, pair->machine->whole);
}

static bool start_clause_holds(const struct explain_pair *pair, const struct classad_expr *clause)
{
    return classad_expr_holds(clause, pair->machine->whole, pair->job);
}

/* Machines */

/* Counts the clauses that reject the machine, and returns what they cost. */
static double weigh_job_clauses(struct survey *survey)
{
    const struct explain_pair *pair = &survey->pair;
    double cost = 0;

    for (guint i = 0; i < survey->clauses->len && !is_out_of_time(survey); i++) {
        const struct classad_expr *clause = survey->clauses->pdata[i];

        if (job_clause_holds(pair, clause))
            continue;
        g_array_index(survey->result->clauses, struct explain_clause, i).rejected++;
        cost += explain_clause_may_change(clause, pair->job, pair->machine->whole)
                    ? COST_OF_CHANGING
                    : COST_OF_JOB_CLAUSE;
        cost +=
            explain_clause_gap(pair, clause) / (survey->clauses->len + 1); /* only breaks ties */
    }
    return cost;
}

static double weigh_start(const struct explain_pair *pair)
{
    g_autoptr(GPtrArray) clauses = start_clauses(pair->machine->whole);
    double cost = clauses->len > 0 ? 0 : COST_OF_START_CLAUSE;

    for (guint i = 0; i < clauses->len; i++) {
        if (!start_clause_holds(pair, clauses->pdata[i]))
            cost += explain_clause_may_change(clauses->pdata[i], pair->machine->whole, pair->job)
                        ? COST_OF_CHANGING
                        : COST_OF_START_CLAUSE;
    }
    return cost;
}

/* Counts the machine, and returns its distance from the job. */
static double weigh_machine(struct survey *survey)
{
    const struct explain_machine *machine = survey->pair.machine;
    struct explanation *result = survey->result;
    struct share request;
    double cost;

    if (share_match(survey->pair.job, machine->now, &machine->free, &request)) {
        result->free++;
        return 0;
    }
    if (share_match(survey->pair.job, machine->whole, &machine->total, &request)) {
        result->busy++;
        return 0;
    }
    cost = weigh_job_clauses(survey);
    result->unsuited += cost > 0;
    result->refusing += cost == 0;
    cost += weigh_start(&survey->pair);
    result->hesitant += cost > 0 && cost < COST_OF_JOB_CLAUSE;
    return cost;
}

static void conclude(struct explanation *result, enum explain_verdict verdict, char *brief)
{
    result->verdict = verdict;
    g_free(result->brief);
    result->brief = brief;
}

/* If something lasting is in the way, what may change is not worth telling. */
static void find_causes(struct survey *survey, bool lasting)
{
    const struct explain_pair *pair = &survey->pair;
    const struct classad *machine = pair->machine->whole;
    g_autoptr(GPtrArray) policy = start_clauses(machine);
    GPtrArray *causes = survey->result->causes;
    char *brief = NULL;

    for (guint i = 0; i < survey->clauses->len && !is_out_of_time(survey); i++) {
        const struct classad_expr *clause = survey->clauses->pdata[i];
        g_autofree char *words = NULL;

        if (job_clause_holds(pair, clause) ||
            (lasting && explain_clause_may_change(clause, pair->job, machine)))
            continue;
        words = explain_clause_of_job(pair, clause, causes);
        brief = brief ? brief : g_steal_pointer(&words);
    }
    if (!brief && causes->len > 0)
        brief =
            g_strdup(lasting ? "no machine meets its requirements" : "requirements not met yet");
    for (guint i = 0; i < policy->len; i++) {
        if (!start_clause_holds(pair, policy->pdata[i]) &&
            !(lasting && explain_clause_may_change(policy->pdata[i], machine, pair->job)))
            explain_clause_of_machine(pair, policy->pdata[i], causes);
    }
    if (!brief)
        brief = g_strdup(lasting ? "refused by START" : "refused by START for now");
    conclude(survey->result, lasting ? EXPLAIN_NEVER : EXPLAIN_NOT_NOW, brief);
}

static void survey_machines(struct survey *survey)
{
    const struct explain_pool *pool = survey->pair.pool;
    struct explanation *result = survey->result;
    const struct explain_machine *closest = NULL;
    double least = INFINITY;

    for (guint i = 0; i < pool->machines->len && !is_out_of_time(survey); i++) {
        double cost;

        survey->pair.machine = explain_pool_machine(pool, i);
        if ((cost = weigh_machine(survey)) < least) {
            least = cost;
            closest = survey->pair.machine;
        }
    }
    survey->pair.machine = closest;
    if (!closest)
        conclude(result, EXPLAIN_NO_MACHINES, g_strdup("no machine offers CPUs"));
    else if (result->free > 0)
        conclude(result, EXPLAIN_STARTING, g_strdup("about to start"));
    else if (result->busy > 0)
        conclude(result, EXPLAIN_BUSY, g_strdup("machines are busy"));
    else
        find_causes(survey, least >= COST_OF_JOB_CLAUSE);
}

/* A clause that the user cannot see in Requirements is shown only where it matters. */
static void name_clauses(const struct survey *survey)
{
    for (guint i = survey->clauses->len; i-- > 0;) {
        struct explain_clause *clause =
            &g_array_index(survey->result->clauses, struct explain_clause, i);

        if (i >= survey->written && clause->rejected == 0)
            g_array_remove_index(survey->result->clauses, i);
        else
            clause->text = explain_expr_text(survey->clauses->pdata[i]);
    }
}

/* Jobs */

static void clear_clause(void *clause)
{
    g_free(((struct explain_clause *)clause)->text);
}

static struct explanation *explanation_new(void)
{
    struct explanation *explanation = g_new0(struct explanation, 1);

    explanation->causes = g_ptr_array_new_with_free_func(g_free);
    explanation->clauses = g_array_new(FALSE, TRUE, sizeof(struct explain_clause));
    g_array_set_clear_func(explanation->clauses, clear_clause);
    return explanation;
}

void explanation_free(struct explanation *explanation)
{
    g_ptr_array_unref(explanation->causes);
    g_array_unref(explanation->clauses);
    g_free(explanation->brief);
    g_free(explanation);
}

/* What counts the jobs that run there is all that can keep back a job that it would take alone. */
static void find_caps(struct survey *survey)
{
    const struct explain_machine *host = survey->pair.machine;
    g_autofree char *cap = explain_expr_text(classad_lookup(host->whole, "Requirements"));

    for (guint i = 0; i < survey->written && !is_out_of_time(survey); i++) {
        g_autofree char *clause = explain_expr_text(survey->clauses->pdata[i]);

        if (explain_clause_may_change(survey->clauses->pdata[i], survey->pair.job, host->whole))
            g_ptr_array_add(survey->result->causes, g_strconcat("the job requires ", clause, NULL));
    }
    g_ptr_array_add(survey->result->causes,
                    g_strdup_printf("%s requires %s", host->policy_name, cap));
    conclude(survey->result, EXPLAIN_SUBMIT_HOST, g_strdup("waits its turn on the submit host"));
}

static void survey_submit_host(struct survey *survey)
{
    struct explanation *result = survey->result;

    survey_machines(survey);
    if (result->verdict == EXPLAIN_STARTING)
        find_caps(survey);
    else if (result->refusing > 0 && survey->pair.machine)
        conclude(result, result->verdict,
                 g_strconcat("refused by ", survey->pair.machine->policy_name, NULL));
    else if (result->verdict == EXPLAIN_NEVER)
        conclude(result, result->verdict, g_strdup("the submit host fails its requirements"));
    g_array_set_size(result->clauses, 0); /* a table of one machine adds nothing to the causes */
}

int64_t explain_most_steps(const struct explain_pool *pool)
{
    return MOST_STEPS + (int64_t)MOST_STEPS_PER_MACHINE * pool->machines->len;
}

void explain_too_costly(struct explanation *explanation)
{
    conclude(explanation, EXPLAIN_COSTLY, g_strdup("costly to match"));
    g_array_set_size(explanation->clauses, 0);
    g_ptr_array_set_size(explanation->causes, 0);
    g_ptr_array_add(explanation->causes,
                    g_strdup("its requirements take too long to evaluate to tell which machines "
                             "suit it; simpler ones would be matched sooner"));
}

struct explanation *explain_match(const struct explain_pool *pool, const struct classad *job)
{
    struct survey survey = { .pair = { explain_pool_for(pool, job), job },
                             .result = explanation_new(),
                             .stop_at = classad_work() + explain_most_steps(pool) };
    int64_t outer = classad_ration_begin(explain_most_steps(pool));

    find_clauses(&survey);
    if (survey.pair.pool->is_submit_host) {
        survey_submit_host(&survey);
    } else {
        survey_machines(&survey);
        name_clauses(&survey);
    }
    classad_ration_end(outer);
    if (is_out_of_time(&survey))
        explain_too_costly(survey.result);
    g_ptr_array_unref(survey.clauses);
    return survey.result;
}

static struct explanation *explain_plainly(enum explain_verdict verdict, const char *words,
                                           char *detail)
{
    struct explanation *result = explanation_new();

    conclude(result, verdict, g_strconcat(words, detail ? detail : "unknown", NULL));
    g_free(detail);
    return result;
}

static char *date_text(int64_t when)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(when);

    return date ? g_date_time_format(date, "%F %T") : NULL;
}

/* NULL unless it has been sent. */
static struct explanation *explain_sending(const struct classad *job, int64_t now)
{
    struct explanation *result;

    if (!classad_lookup(job, "SentToHost") || classad_int_or(job, "DeferralTime", 0) > now)
        return NULL;
    result = explain_plainly(EXPLAIN_SENT, "starting", g_strdup(""));
    g_ptr_array_add(result->causes,
                    g_strdup("it has a slot, and runs once its inputs have arrived"));
    return result;
}

struct explanation *explain_job(const struct explain_pool *pool, const struct classad *job,
                                int64_t now)
{
    struct explanation *result;
    int64_t due;
    bool is_missed;

    if (classad_int_or(job, "JobStatus", 0) == JOB_STATUS_HELD)
        return explain_plainly(EXPLAIN_HELD,
                               "held: ", classad_eval_string(job, "HoldReason", NULL));
    if ((result = explain_sending(job, now)))
        return result;
    result = explain_match(pool, job);
    if (result->verdict == EXPLAIN_NEVER || !classad_eval_int(job, "DeferralTime", NULL, &due))
        return result;
    is_missed = result->verdict == EXPLAIN_NOT_NOW &&
                (double)now - (double)due >= (double)classad_int_or(job, "DeferralWindow", 0);
    if (due <= now && !is_missed)
        return result;
    explanation_free(result);
    return explain_plainly(EXPLAIN_DEFERRED, due > now ? "deferred until " : "missed its start at ",
                           date_text(due));
}

void explain_held_partner(struct explanation *explanation, job_id partner, const char *reason)
{
    g_autofree char *id = g_strdup_printf(JOB_ID_FORMAT, JOB_ID_PARTS(partner));

    if (explanation->verdict == EXPLAIN_HELD || explanation->verdict == EXPLAIN_NEVER)
        return;
    conclude(explanation, EXPLAIN_PARTNER,
             g_strdup_printf("runs as one with job %s, which is held", id));
    g_array_set_size(explanation->clauses, 0);
    g_ptr_array_set_size(explanation->causes, 0);
    g_ptr_array_add(explanation->causes,
                    g_strdup_printf("job %s is held: %s", id, reason ? reason : "unknown"));
}
