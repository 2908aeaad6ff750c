/* publishing.c - the part of dispatch.h that puts a running job's own values in its ad.
 *
 * Each answer says how long that run must rest before its startd speaks for it again, and what it
 * sets meanwhile comes in one piece. So no job, and no user's jobs together, can fill the turns. */
#include <errno.h>

#include "job/published.h"
#include "schedd/budgets.h"
#include "schedd/dispatch_internal.h"

/* A message costs its run and its owner time, of which each may be a burst ahead. */
enum {
    RUNS_COST_MS = 50, /* of one with values, which may have a commit to itself */
    OWNERS_COST_MS = 1,
    STEPS_PER_MS_OF_COST = CLASSAD_STEPS_PER_MS / 10,
    BURST_MS = 2000,
    LONGEST_REST_MS = 30000,
};

static struct pace *pace_of(const struct dispatch *dispatch, const char *owner)
{
    struct pace *pace = g_hash_table_lookup(dispatch->publishers, owner);

    if (!pace)
        g_hash_table_insert(dispatch->publishers, (char *)owner, pace = g_new0(struct pace, 1));
    return pace;
}

static void charge(struct pace *pace, int64_t cost_ms, int64_t now_ms)
{
    pace->rested_ms =
        MIN(MAX(pace->rested_ms, now_ms - BURST_MS) + cost_ms, now_ms + LONGEST_REST_MS);
}

static int take_values(struct schedd *schedd, struct job *job, const char *text,
                       struct xp_error *err)
{
    struct classad *values =
        published_parse(text, &budget_of(schedd, job->cluster->owner)->name_bytes_left, err);
    struct classad *ad;
    struct classad *edits;
    bool fits;

    if (!values)
        return -1;
    ad = queue_job_ad(schedd->queue, job);
    edits = job_publishing_edits(ad, values);
    fits = lifecycle_edit(schedd, job, edits);
    classad_unref(edits);
    classad_unref(ad);
    classad_unref(values);
    return fits ? 0
                : xp_fail(err, "the job's attributes would be over the limit of %d MiB",
                          JOB_AD_MAX_SIZE >> 20);
}

/* The startd sends what was refused again with what follows, so only the last verdict counts. */
static void judge_values(struct attempt *attempt, const char *text)
{
    struct xp_error err;

    g_clear_pointer(&attempt->refusal, g_free);
    if (take_values(attempt->host->dispatch->schedd, attempt->job, text, &err) < 0)
        attempt->refusal =
            g_strconcat("the schedd cannot keep what the job has set: ", err.text, NULL);
}

static char *look_up(struct schedd *schedd, struct job *job, const char *name)
{
    struct spending spending = budget_spend(schedd, job->cluster->owner);
    struct classad *ad = queue_job_ad(schedd->queue, job);
    char *text = job_attribute_text(ad, name);

    purse_close(spending);
    classad_unref(ad);
    return text;
}

static int64_t rest_ms(struct attempt *attempt, bool has_values, int64_t work)
{
    const struct schedd *schedd = attempt->host->dispatch->schedd;
    struct pace *owners = pace_of(attempt->host->dispatch, attempt->job->cluster->owner);
    int64_t now_ms = schedd_now_ms(schedd);

    charge(owners, OWNERS_COST_MS + work / STEPS_PER_MS_OF_COST, now_ms);
    charge(&attempt->publishing, has_values * RUNS_COST_MS + work / STEPS_PER_MS_OF_COST, now_ms);
    return MAX(MAX(owners->rested_ms, attempt->publishing.rested_ms) - now_ms, 0);
}

static void answer(const struct host *host, struct run_id id, const char *refusal,
                   const char *value, int64_t rest)
{
    struct frame_buffer *out = host_begin(host, MSG_VALUES_TAKEN);

    run_id_put(out, id);
    frame_put_string(out, refusal);
    frame_put_string(out, value);
    frame_put_int(out, rest);
}

int publishing_on_values(struct frame *in, void *context)
{
    const struct host *host = context;
    struct run_id id = run_id_get(in);
    const char *values = frame_get_string(in);
    const char *wanted = frame_get_string(in);
    struct attempt *attempt = g_hash_table_lookup(host->dispatch->attempts, &id);
    int64_t work_before = classad_work();
    g_autofree char *value = NULL;

    if (in->bad)
        return -1;
    if (!attempt || attempt->host != host || attempt->is_unwanted) {
        answer(host, id, "this run of the job has been given up", NULL, 0);
        return 0;
    }
    if (*values)
        judge_values(attempt, values);
    if (*wanted)
        value = look_up(host->dispatch->schedd, attempt->job, wanted);
    answer(host, id, attempt->refusal, value,
           rest_ms(attempt, *values, classad_work() - work_before));
    return 0;
}

void publishing_spoil(struct outcome *outcome, const char *refusal)
{
    if (attempt_trigger(outcome->kind) != ON_EXIT)
        return;
    outcome->kind = OUTCOME_UNRUNNABLE;
    outcome->obstacle = OBSTACLE_SENDING_OUTPUT;
    outcome->code = E2BIG;
    outcome->reason = refusal;
}
