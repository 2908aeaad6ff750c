#include "tools/why.h"

#include <inttypes.h>

#include "classad/meter.h"
#include "client/shares.h"
#include "job/managed.h"
#include "job/parallel.h"
#include "job/rivalry.h"
#include "match/class_ad.h"
#include "match/explain.h"
#include "match/explain_names.h"
#include "tools/job_failure.h"
#include "tools/lookup.h"
#include "tools/phrase.h"
#include "tools/survey.h"
#include "tools/table.h"
#include "tools/why_set.h"

enum { PROBED_JOBS = 32, LONGEST_BRIEF = 48, USUAL_LIMIT = 10000, MOST_GROUPS = 20 };
enum { MOST_COSTLY = 5 }; /* explanations in one command, each of which takes long */

/* Only the matchmaker knows what keeps a job from a machine that suits it. */
static void add_shares(struct client *client, const struct classad *job,
                       struct explanation *explanation)
{
    char *brief = explanation->verdict <= EXPLAIN_BUSY
                      ? client_explain_share(client, job, explanation->causes)
                      : NULL;

    if (brief) {
        g_free(explanation->brief);
        explanation->brief = brief;
    }
}

static void add_pause(const struct classad *job, struct explanation *explanation)
{
    char *reason = classad_eval_string(job, "QueuePausedReason", NULL);

    if (!reason)
        return;
    g_ptr_array_insert(explanation->causes, 0, reason);
    g_free(explanation->brief);
    explanation->brief = g_strdup("the queue's disk is full");
}

static void add_partner(struct client *client, const struct classad *job,
                        struct explanation *explanation)
{
    struct job_range cluster = job_range_of_cluster(job_id_cluster(job_id_of(job)));
    g_autofree char *is_held = g_strdup_printf("JobStatus == %d", JOB_STATUS_HELD);
    struct classad *partner = parallel_joins_cluster(job)
                                  ? lookup_job(client, JOB_SOURCE_QUEUE, &cluster, 1, is_held)
                                  : NULL;
    g_autofree char *reason = partner ? classad_eval_string(partner, "HoldReason", NULL) : NULL;

    if (partner)
        explain_held_partner(explanation, job_id_of(partner), reason);
    classad_unref(partner);
}

static bool lacks_machine(const struct explanation *explanation)
{
    return explanation->verdict >= EXPLAIN_NOT_NOW && explanation->verdict <= EXPLAIN_NO_MACHINES;
}

/* That need not keep its activity from running. */
static bool is_unmatched_rival(const struct classad *job, const struct explanation *explanation)
{
    return classad_lookup(job, RIVAL_REPLICAS) && lacks_machine(explanation);
}

/* Adds what the job's ad and the machines' cannot tell. */
static void amend(struct client *client, const struct explain_pool *pool, const struct classad *job,
                  struct explanation *explanation)
{
    add_partner(client, job, explanation);
    why_set_amend(client, pool, job, explanation);
    add_shares(client, job, explanation);
    add_pause(job, explanation);
    if (is_unmatched_rival(job, explanation))
        g_ptr_array_add(explanation->causes,
                        g_strdup("it is a replica or an entry of a catalogue, so another job of "
                                 "its cluster may do in its place"));
}

/* The summary */

/* Jobs start in order, so one that waits is nearly always at an end; no more are looked at. */
static struct classad *probe(struct client *client, const struct batch_wait *wait)
{
    g_autofree char *constraint = g_strdup_printf("JobStatus == %d", wait->status);
    struct job_range ids = wait->ids;
    const struct job_range ends[] = {
        { ids.first, MIN(ids.first + PROBED_JOBS, ids.last) },
        { MAX(ids.last - PROBED_JOBS, ids.first), ids.last },
    };

    return lookup_job(client, JOB_SOURCE_QUEUE, ends, G_N_ELEMENTS(ends), constraint);
}

static char *brief_of(struct survey *survey, const struct classad *job, int64_t now)
{
    bool is_held = classad_int_or(job, "JobStatus", 0) == JOB_STATUS_HELD;
    bool knows_causes = is_held || survey_seek_for(survey, job, EXPLAIN_STARTING);
    struct explanation *explanation = explain_job(survey->pool, job, now);
    const char *instead =
        !knows_causes && lacks_machine(explanation) ? "no machine suits it now" : NULL;
    char *brief;

    add_partner(survey->client, job, explanation);
    if (survey->is_whole)
        why_set_amend(survey->client, survey->pool, job, explanation);
    add_shares(survey->client, job, explanation);
    add_pause(job, explanation);
    if (is_unmatched_rival(job, explanation))
        instead = "some replica or entry has no machine";
    brief = phrase_shown(instead ? instead : explanation->brief, LONGEST_BRIEF);
    explanation_free(explanation);
    return brief;
}

/* The newest come first. Batches of one class wait for one reason. */
static void annotate(struct survey *survey, const GPtrArray *waits, int64_t now)
{
    g_autoptr(GHashTable) by_class = g_hash_table_new(g_int64_hash, g_int64_equal);
    int64_t stop_at = classad_work() + MOST_COSTLY * explain_most_steps(survey->pool);
    guint looks = 0;

    for (guint i = waits->len; i-- > 0;) {
        struct batch_wait *wait = waits->pdata[i];
        struct classad *job;

        wait->why = g_strdup(g_hash_table_lookup(by_class, &wait->class_id));
        if (wait->why || looks++ >= survey_budget(survey) || classad_work() > stop_at ||
            !(job = probe(survey->client, wait)))
            continue;
        wait->why = brief_of(survey, job, now);
        if (wait->class_id && !classad_lookup(job, "DeferralTime"))
            g_hash_table_insert(by_class, &wait->class_id, wait->why);
        classad_unref(job);
    }
}

void why_annotate(struct client *client, struct batch_table *batches, int64_t now)
{
    g_autoptr(GPtrArray) waits = batch_table_waits(batches);
    struct survey survey;

    if (waits->len == 0)
        return;
    if (survey_begin(&survey, client))
        annotate(&survey, waits, now);
    survey_clear(&survey);
}

/* Grouping */

/* Jobs of one cluster that get the same answer. */
struct group {
    struct classad *job;             /* the first */
    struct explanation *explanation; /* NULL unless it waits */
    int64_t count;
};

struct inquiry {
    struct client *client;
    struct explain_pool *pool;
    struct machine_reads reads;
    int64_t now;
    GPtrArray *groups;
    GHashTable *by_class; /* both lead to groups */
    GHashTable *by_answer;
    int64_t jobs;
    int64_t left_out;
    int costly;
};

static void free_group(void *element)
{
    struct group *group = element;

    classad_unref(group->job);
    g_clear_pointer(&group->explanation, explanation_free);
    g_free(group);
}

static int status_of(const struct classad *job)
{
    return (int)classad_int_or(job, "JobStatus", 0);
}

static GString *key_of(const struct classad *job)
{
    GString *key = g_string_new(NULL);

    g_string_printf(key, "%d %d %d ", job_id_cluster(job_id_of(job)), status_of(job),
                    classad_lookup(job, "HostAwaitedUntil") != NULL);
    return key;
}

/* Jobs that agree on this need to be explained only once. */
static char *class_key(const struct inquiry *inquiry, const struct classad *job)
{
    GString *key = key_of(job);
    struct classad_reads reads;
    struct classad *class;

    classad_reads_init(&reads);
    classad_reads_add_attribute(&reads, "HoldReason", job);
    classad_reads_add_attribute(&reads, "JobUniverse", job);
    classad_reads_add_attribute(&reads, "MinHosts", job);
    classad_reads_add_attribute(&reads, MPI_SITES, job);
    classad_reads_add_attribute(&reads, "SentToHost", job);
    class = class_ad_make(job, &inquiry->reads, &reads);
    classad_print(key, class, CLASSAD_NEW);
    classad_unref(class);
    classad_reads_clear(&reads);
    return g_string_free(key, FALSE);
}

static struct explanation *explain(struct inquiry *inquiry, const struct classad *job)
{
    struct explanation *explanation = explain_job(inquiry->pool, job, inquiry->now);

    inquiry->costly += explanation->verdict == EXPLAIN_COSTLY;
    if (g_hash_table_size(inquiry->by_class) < lookup_budget(inquiry->pool))
        amend(inquiry->client, inquiry->pool, job, explanation);
    return explanation;
}

static struct group *group_of(struct inquiry *inquiry, const struct classad *job)
{
    bool waits = status_of(job) == JOB_STATUS_IDLE || status_of(job) == JOB_STATUS_HELD;
    struct explanation *explanation = waits ? explain(inquiry, job) : NULL;
    g_autoptr(GString) answer = g_string_append(key_of(job), explanation ? explanation->brief : "");
    struct group *group = g_hash_table_lookup(inquiry->by_answer, answer->str);

    if (!group && inquiry->groups->len < MOST_GROUPS) {
        group = g_new(struct group, 1);
        *group = (struct group){ classad_ref(job), g_steal_pointer(&explanation), 0 };
        g_ptr_array_add(inquiry->groups, group);
        g_hash_table_insert(inquiry->by_answer, g_strdup(answer->str), group);
    }
    g_clear_pointer(&explanation, explanation_free);
    return group;
}

static void on_job(const struct classad *job, void *context)
{
    struct inquiry *inquiry = context;
    g_autofree char *key = class_key(inquiry, job);
    void *group = NULL;

    if (!g_hash_table_lookup_extended(inquiry->by_class, key, NULL, &group)) {
        group = inquiry->costly < MOST_COSTLY ? group_of(inquiry, job) : NULL;
        g_hash_table_insert(inquiry->by_class, g_steal_pointer(&key), group);
    }
    if (group)
        ((struct group *)group)->count++;
    inquiry->left_out += !group;
    inquiry->jobs++;
}

/* Printing */

static char *state_of_managed(const struct classad *job)
{
    g_autofree char *machines = classad_eval_string(job, "AllRemoteHosts", NULL);
    int64_t slots = classad_int_or(job, "CurrentHosts", 0);

    if (slots <= 0 || !machines)
        return g_strdup("is running, but has no slot now; it goes on when it is granted one");
    return g_strdup_printf("is running in %" PRId64 " of at most %d slots, on %.200s", slots,
                           parallel_most_slots(job), machines);
}

/* What follows the job's id. */
static char *state_of(const struct classad *job)
{
    g_autofree char *slot = classad_eval_string(job, "RemoteHost", NULL);
    g_autofree char *reason = classad_eval_string(job, "RemoveReason", NULL);

    if (status_of(job) == JOB_STATUS_COMPLETED)
        return job_failure_cause(job);
    if (status_of(job) == JOB_STATUS_REMOVED)
        return g_strconcat("was removed", reason ? ": " : NULL, reason, NULL);
    if (classad_lookup(job, "DAG_NodesTotal"))
        return g_strdup_printf("is a running workflow; 'xdag -status %d' tells how its nodes stand",
                               job_id_cluster(job_id_of(job)));
    if (job_is_managed(job) && classad_lookup(job, "CurrentHosts"))
        return state_of_managed(job);
    return g_strconcat("is running", slot ? " in " : NULL, slot, NULL);
}

static void print_headline(FILE *out, const struct group *group)
{
    const struct explanation *explanation = group->explanation;
    g_autofree char *state =
        !explanation ? state_of(group->job)
                     : g_strconcat(explanation->verdict == EXPLAIN_HELD ? "is " : "is idle: ",
                                   explanation->brief, NULL);
    g_autofree char *others = g_strdup_printf(" (and %" PRId64 " more)", group->count - 1);

    phrase_print_line(out, 0, "Job " JOB_ID_FORMAT "%s %s", JOB_ID_PARTS(job_id_of(group->job)),
                      group->count > 1 ? others : "", state);
}

static void print_machines(FILE *out, const struct explanation *explanation, guint machines)
{
    struct table *table = table_new(out, 2);

    fprintf(
        out,
        "\nOf %u machine%s: %d rejected by the job, %d refusing it by START, %d busy, %d free\n\n",
        machines, machines == 1 ? "" : "s", explanation->unsuited, explanation->refusing,
        explanation->busy, explanation->free);
    table_add_column(table, "REJECTS", TABLE_RIGHT, 0);
    table_add_column(table, "CLAUSE", TABLE_LEFT, 0);
    for (guint i = 0; i < explanation->clauses->len; i++) {
        const struct explain_clause *clause =
            &g_array_index(explanation->clauses, struct explain_clause, i);

        table_add_cell(table, "%d", clause->rejected);
        table_add_text(table, clause->text);
    }
    table_flush(table);
    table_free(table);
}

/* Slips that are not what keeps the job waiting. */
static void print_notes(FILE *out, const struct explain_pool *pool, const struct group *group)
{
    g_autoptr(GPtrArray) hints = g_ptr_array_new_with_free_func(g_free);

    explain_names_of_job(pool, group->job, group->explanation ? group->explanation->causes : NULL,
                         hints);
    fputs(hints->len > 0 ? "\n" : "", out);
    for (guint i = 0; i < hints->len; i++)
        phrase_print_line(out, 0, "Note: %s", (char *)hints->pdata[i]);
}

static void print_group(FILE *out, const struct explain_pool *pool, const struct group *group,
                        int64_t now)
{
    const struct explanation *explanation = group->explanation;
    int cluster = job_id_cluster(job_id_of(group->job));
    int64_t awaited_s = MAX(classad_int_or(group->job, "HostAwaitedUntil", 0), 0) - now;

    print_headline(out, group);
    if (awaited_s > 0)
        phrase_print_line(out, 0,
                          "  - its machine is out of reach, and is given up in %" PRId64
                          " s, when its lease ends",
                          awaited_s);
    if (!explanation)
        return;
    for (guint i = 0; i < explanation->causes->len; i++)
        phrase_print_line(out, 0, "  - %s", (char *)explanation->causes->pdata[i]);
    if (explanation->verdict == EXPLAIN_HELD || explanation->verdict == EXPLAIN_PARTNER)
        phrase_print_line(out, 0, "  - 'xrelease %d' lets it run once the cause is mended",
                          cluster);
    else if (explanation->verdict == EXPLAIN_NO_MACHINES)
        phrase_print_line(out, 0, "  - 'xconfig -set NUM_CPUS=N' makes this host offer some");
    else if (explanation->clauses->len > 0)
        print_machines(out, explanation, pool->machines->len);
}

static void print_groups(FILE *out, const struct inquiry *inquiry, int64_t limit)
{
    for (guint i = 0; i < inquiry->groups->len; i++) {
        fputs(i > 0 ? "\n" : "", out);
        print_group(out, inquiry->pool, inquiry->groups->pdata[i], inquiry->now);
        print_notes(out, inquiry->pool, inquiry->groups->pdata[i]);
    }
    if (inquiry->left_out > 0)
        fprintf(out, "\nNot shown: %s; name a cluster or a job to see it.\n",
                phrase_jobs(inquiry->left_out).text);
    if (inquiry->jobs == limit)
        fprintf(out, "\nOnly the first %s were looked at; -limit N looks further.\n",
                phrase_jobs(limit).text);
}

/* Says what became of a range that has no job in the queue. */
static int print_absent(struct client *client, struct job_range range, FILE *out,
                        struct xp_error *err)
{
    struct classad *queued = lookup_job(client, JOB_SOURCE_QUEUE, &range, 1, NULL);
    struct group ended = { .job = queued
                                      ? NULL
                                      : lookup_job(client, JOB_SOURCE_HISTORY, &range, 1, NULL) };
    bool exists = queued || ended.job;
    int cluster = job_id_cluster(range.first);

    if (ended.job && range.first == range.last)
        print_headline(out, &ended);
    else if (ended.job)
        fprintf(out, "All jobs of cluster %d have ended; 'xhistory %d' shows how\n", cluster,
                cluster);
    classad_unref(queued);
    classad_unref(ended.job);
    if (exists)
        return 0;
    if (range.first == range.last)
        return xp_fail(err, "there is no job " JOB_ID_FORMAT, JOB_ID_PARTS(range.first));
    return xp_fail(err, "there is no cluster %d", cluster);
}

static int inquire(struct client *client, struct inquiry *inquiry,
                   const struct job_selection *selection, int64_t limit, FILE *out,
                   struct xp_error *err)
{
    bool changing;

    if (!(inquiry->pool = lookup_machines(client, err)))
        return -1;
    for (guint i = 0; i < inquiry->pool->machines->len; i++)
        machine_reads_add_ad(&inquiry->reads, explain_pool_machine(inquiry->pool, i)->now,
                             &changing);
    if (client_list_jobs(client, JOB_SOURCE_QUEUE, selection, limit, on_job, inquiry, err) < 0)
        return -1;
    print_groups(out, inquiry, limit);
    for (guint i = 0; i < selection->ranges->len; i++) {
        if (print_absent(client, g_array_index(selection->ranges, struct job_range, i), out, err) <
            0)
            return -1;
    }
    if (inquiry->jobs == 0 && selection->ranges->len == 0)
        fputs("No job waits\n", out);
    return 0;
}

int64_t why_print(struct client *client, const struct job_selection *selection, int64_t limit,
                  int64_t now, FILE *out, struct xp_error *err)
{
    struct inquiry inquiry = {
        .client = client,
        .now = now,
        .groups = g_ptr_array_new_with_free_func(free_group),
        .by_class = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_answer = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    int rc;

    machine_reads_init(&inquiry.reads);
    rc = inquire(client, &inquiry, selection, limit < 0 ? USUAL_LIMIT : limit, out, err);
    machine_reads_clear(&inquiry.reads);
    g_hash_table_unref(inquiry.by_answer);
    g_hash_table_unref(inquiry.by_class);
    g_ptr_array_unref(inquiry.groups);
    explain_pool_free(inquiry.pool);
    return rc < 0 ? -1 : inquiry.jobs;
}
