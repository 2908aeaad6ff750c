/* blame.c - the part of dispatch.h that tells a bad host from a bad job.
 *
 * A job that is to run again after a failure tries another host. A host is suspected once enough
 * has failed there that succeeded elsewhere, with no success between; the tries that jobs spent
 * there are then given back. Nothing here makes a job run again that has run and asked for no
 * retry. What is known of hosts is not stored. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "config/value_text.h"
#include "schedd/avoidance.h"
#include "schedd/dispatch_internal.h"
#include "schedd/lessons.h"

#define FAILED_HOSTS "FailedHosts" /* one for each try that counts */
#define UNRUNNABLE_HOST "UnrunnableHost"

enum {
    ENOUGH_STRIKES = 3,
    ENOUGH_FAILED_SIBLINGS = 10,
    ENOUGH_GOOD_SIBLINGS = 3,
    MOST_REMEMBERED = 16,
    TALLY_LAPSES_MS = 60 * 1000, /* between one cluster and the next */
    QUICK_FAILURE_US = 60 * 1000 * 1000,
    SAME_CLASS_S = 60, /* jobs that fail together share their time, and so their class */
};

static char **hosts_in(const struct classad *job, const char *name)
{
    g_autofree char *text = classad_eval_string(job, name, NULL);

    return value_text_list(text ? text : "", ",");
}

static bool has(char **hosts, const char *name)
{
    return g_strv_contains((const char *const *)hosts, name);
}

/* Those on which it has failed or could not start, with commas between. */
static char *bad_hosts(const struct classad *job)
{
    g_autofree char *failed = classad_eval_string(job, FAILED_HOSTS, NULL);
    g_autofree char *unrunnable = classad_eval_string(job, UNRUNNABLE_HOST, NULL);

    return g_strconcat(failed ? failed : "", failed && unrunnable ? "," : "", unrunnable, NULL);
}

/* Hosts */

/* It shuts out only this job's owner, or any user could close a machine by failing there. */
static void suspect(struct host *host, int jobs, const struct classad *job)
{
    g_autofree char *user = classad_eval_string(job, "User", NULL);
    struct frame_buffer *out;

    if (!host->listed)
        return;
    xp_log("the host %s is suspect: %d jobs failed there that others ran well", host->name, jobs);
    out = host_begin(host, MSG_SUSPECT);
    frame_put_string(out, user);
    frame_put_int(out, jobs);
    host->record = (struct host_record){ .is_suspect = true,
                                         .suspected_ms = schedd_now_ms(host->dispatch->schedd),
                                         .wronged = g_intern_string(user) };
}

static struct tally *tally_in(struct host *host, guint kind)
{
    return &host->record.tallies[kind % G_N_ELEMENTS(host->record.tallies)];
}

static struct tally *tally_of(const struct attempt *attempt, const struct classad *job)
{
    const struct cluster *cluster = attempt->job->cluster;
    g_autofree char *program = classad_eval_string(job, "Cmd", NULL);
    guint kind = g_str_hash(program ? program : "") * 31 + cluster->uid;
    int64_t now_ms = schedd_now_ms(attempt->host->dispatch->schedd);
    struct tally *tally = tally_in(attempt->host, kind);

    if (tally->kind != kind ||
        (tally->cluster != cluster->id && now_ms > tally->last_ms + TALLY_LAPSES_MS))
        *tally = (struct tally){ .kind = kind, .first_ms = now_ms };
    tally->cluster = cluster->id;
    tally->last_ms = now_ms;
    return tally;
}

static void note_success(const struct attempt *attempt, const struct classad *job)
{
    struct host_record *record = &attempt->host->record;

    tally_of(attempt, job)->successes++;
    record->strikes = 0;
    record->last_failed = record->is_suspect = false;
    record->wronged = NULL;
}

/* Successes from before the failures began count only within one cluster. */
static gboolean runs_them_well(void *name XP_UNUSED, void *host, void *failing)
{
    const struct tally *bad = failing;
    const struct tally *tally = tally_in(host, bad->kind);

    return tally->kind == bad->kind && tally->failures == 0 &&
           tally->successes >= ENOUGH_GOOD_SIBLINGS &&
           (tally->cluster == bad->cluster || tally->last_ms >= bad->first_ms);
}

/* Jobs that are never retried can only be compared with others like them. */
static void note_failure(const struct attempt *attempt, const struct classad *job)
{
    struct host *host = attempt->host;
    struct tally *tally = tally_of(attempt, job);

    host->record.last_failed = true;
    if (attempt->sent_ms > host->record.suspected_ms) /* it was trusted again */
        host->record.wronged = NULL;
    if (++tally->failures >= (host->record.is_suspect ? ENOUGH_STRIKES : ENOUGH_FAILED_SIBLINGS) &&
        tally->successes == 0 && g_hash_table_find(host->dispatch->hosts, runs_them_well, tally))
        suspect(host, tally->failures, job);
}

static void strike_bad_hosts(const struct dispatch *dispatch, const struct classad *job)
{
    g_autofree char *text = bad_hosts(job);
    g_auto(GStrv) names = value_text_list(text, ",");

    for (char **name = names; *name; name++) {
        struct host *host = g_hash_table_lookup(dispatch->hosts, *name);

        if (host && host->record.last_failed && !has(name + 1, *name) &&
            ++host->record.strikes >= ENOUGH_STRIKES)
            suspect(host, host->record.strikes, job);
    }
}

/* Whether a host on which it has not failed is taking jobs like it. */
static bool has_alternative(const struct attempt *attempt, const char *avoided)
{
    g_auto(GStrv) names = value_text_list(avoided, ",");
    GHashTableIter hosts;
    void *each;

    g_hash_table_iter_init(&hosts, attempt->host->dispatch->hosts);
    while (g_hash_table_iter_next(&hosts, NULL, &each)) {
        const struct host *host = each;

        if (host->listed && !host->record.last_failed && !has(names, host->name) &&
            (host->record.sent_cluster == attempt->job->cluster->id ||
             host->record.sent_class == attempt->class_id))
            return true;
    }
    return false;
}

/* Jobs */

static void add_to(struct classad *job, const char *name, int change)
{
    classad_set_int(job, name, CLAMP(classad_int_or(job, name, 0), 0, INT32_MAX) + change);
}

/* Keeps the latest. */
static void set_failed_hosts(struct classad *job, GPtrArray *names)
{
    guint first = MAX(names->len, MOST_REMEMBERED) - MOST_REMEMBERED;
    g_autofree char *text = NULL;

    g_ptr_array_add(names, NULL);
    text = g_strjoinv(",", (char **)names->pdata + first);
    classad_set_string(job, FAILED_HOSTS, text);
}

/* No more are refunded than the job may have retries, so refunds come to an end. */
static void count_tries(const struct attempt *attempt, struct classad *job, bool has_failed)
{
    const struct host *here = attempt->host;
    g_auto(GStrv) earlier = hosts_in(job, FAILED_HOSTS);
    g_autoptr(GPtrArray) counted = g_ptr_array_new();
    g_autofree char *user = classad_eval_string(job, "User", NULL);
    int64_t most = CLAMP(classad_int_or(job, "JobMaxRetries", 0), 0, INT32_MAX) -
                   CLAMP(classad_int_or(job, "NumRefundedTries", 0), 0, INT32_MAX);
    int refunds = 0;

    for (char **name = earlier; *name; name++) {
        const struct host *host = g_hash_table_lookup(here->dispatch->hosts, *name);

        if (host && host != here && refunds < most && g_strcmp0(host->record.wronged, user) == 0)
            refunds++;
        else
            g_ptr_array_add(counted, *name);
    }
    if (has_failed && refunds < most && g_strcmp0(here->record.wronged, user) == 0)
        refunds++;
    else if (has_failed)
        g_ptr_array_add(counted, here->name);
    set_failed_hosts(job, counted);
    if (refunds > 0) {
        add_to(job, "NumRefundedTries", refunds);
        add_to(job, "NumJobCompletions", -refunds);
    }
}

/* A host that eats jobs always has a free slot, so it would win over any that is merely preferred.
 */
static void avoid(const struct attempt *attempt, struct classad *job, const struct outcome *outcome)
{
    int64_t until_s = schedd_wall_s(attempt->host->dispatch->schedd) + AVOIDANCE_S;
    g_autofree char *hosts = bad_hosts(job);
    bool rules_out = outcome->run_us < QUICK_FAILURE_US && tally_of(attempt, job)->successes == 0 &&
                     has_alternative(attempt, hosts);

    avoidance_begin(job, hosts, rules_out ? until_s - until_s % SAME_CLASS_S : 0);
}

static void judge_success(const struct attempt *attempt, struct classad *job)
{
    note_success(attempt, job);
    if (!classad_lookup(job, FAILED_HOSTS) && !classad_lookup(job, UNRUNNABLE_HOST))
        return;
    strike_bad_hosts(attempt->host->dispatch, job);
    count_tries(attempt, job, false);
    classad_remove(job, FAILED_HOSTS);
    classad_remove(job, UNRUNNABLE_HOST);
    avoidance_end(job);
}

static enum blame judge_failure(const struct attempt *attempt, struct classad *job,
                                const struct outcome *outcome)
{
    note_failure(attempt, job);
    if (!classad_lookup(job, "OnExitRemove") && !classad_lookup(job, "OnExitHold") &&
        !attempt->job->cluster->tie.workflow)
        return BLAME_NONE;
    count_tries(attempt, job, true);
    avoid(attempt, job, outcome);
    return BLAME_MAYBE_HOST;
}

static gboolean is_another(void *name XP_UNUSED, void *host, void *here)
{
    return host != here && ((struct host *)host)->listed;
}

/* A job that never started can safely try one more host. A full disk is for its owner to hear of.
 */
static enum blame judge_unrunnable(const struct attempt *attempt, struct classad *job,
                                   const struct outcome *outcome)
{
    struct host *host = attempt->host;
    const struct dispatch *dispatch = host->dispatch;
    bool may_have_others = strcmp(host->name, dispatch->schedd->settings.pool_host) != 0 ||
                           g_hash_table_find(dispatch->hosts, is_another, host);

    if (attempt->job->state != JOB_SENT || outcome->obstacle == OBSTACLE_FETCHING_INPUT ||
        outcome->code == ENOSPC || outcome->code == EDQUOT)
        return BLAME_NONE;
    note_failure(attempt, job);
    if (!may_have_others || classad_lookup(job, UNRUNNABLE_HOST))
        return BLAME_NONE;
    classad_set_string(job, UNRUNNABLE_HOST, host->name);
    avoid(attempt, job, outcome);
    return BLAME_TRY_ANOTHER;
}

enum blame blame_judge(const struct attempt *attempt, const struct outcome *outcome)
{
    struct classad *job;
    enum blame blame = BLAME_NONE;

    if (attempt->claim < 0 || outcome->kind == OUTCOME_INTERRUPTED)
        return BLAME_NONE;
    job = queue_job_ad(attempt->host->dispatch->schedd->queue, attempt->job);
    if (attempt->job->cluster->tie.workflow)
        classad_set_string(job, LAST_POOL_HOST, attempt->host->name);
    if (outcome->kind == OUTCOME_UNRUNNABLE)
        blame = judge_unrunnable(attempt, job, outcome);
    else if (outcome->kind == OUTCOME_EXITED &&
             outcome->code == classad_int_or(job, "JobSuccessExitCode", 0))
        judge_success(attempt, job);
    else
        blame = judge_failure(attempt, job, outcome);
    classad_unref(job);
    return blame;
}
