#include "schedd/rivals.h"

#include <string.h>

#include "config/value_text.h"
#include "flow/request.h"
#include "schedd/budgets.h"
#include "schedd/classes.h"
#include "schedd/dispatch.h"

#define OUTDONE "outdone by job "

/* What it takes to change a large rival is its owner's debt, which is paid off in time. */
enum {
    FREE_STEPS = 50000,
    STEPS_PER_MS_OF_DEBT = CLASSAD_STEPS_PER_MS / 10,
    MOST_DEBT_MS = 5000,
};

/* A walk that changes the rivals of one job. */
struct round {
    struct schedd *schedd;
    job_id own;
    job_id next;
    struct pace *pace; /* of the owner of the last one */
    int64_t work;      /* before that */
    bool is_too_costly;
};

static int64_t number_of(struct schedd *schedd, struct job *job, const char *name)
{
    struct classad *ad = queue_job_ad(schedd->queue, job);
    int64_t number = classad_int_or(ad, name, 0);

    classad_unref(ad);
    return number;
}

static int64_t entries_of(struct schedd *schedd, struct job *job)
{
    int64_t entries = number_of(schedd, job, RIVAL_ENTRIES);

    return CLAMP(entries, 1, FLOW_MOST_ENTRIES);
}

/* Any node may give its jobs the attributes, and each change here looks at them all. */
bool rivals_include(struct schedd *schedd, struct job *job)
{
    const struct cluster *cluster = job->cluster;

    return cluster->tie.workflow && cluster->jobs->len > 1 &&
           number_of(schedd, job, RIVAL_REPLICAS) > 0 &&
           cluster->jobs->len <= FLOW_MOST_REPLICAS * entries_of(schedd, job);
}

/* The next rival of `own` that has not ended, from the id in *next on, or NULL. It goes by ids,
 * since a removal may free the job and its cluster. */
static struct job *next_rival(const struct schedd *schedd, job_id own, job_id *next)
{
    struct job *job;

    while ((job = queue_job_from(schedd->queue, *next)) &&
           job->cluster->id == job_id_cluster(own)) {
        *next = job->id + 1;
        if (job->id != own && !job_state_is_final(job->state))
            return job;
    }
    return NULL;
}

static job_id first_of_cluster(job_id id)
{
    return job_id_make(job_id_cluster(id), 0);
}

static struct round round_begin(struct schedd *schedd, job_id own)
{
    return (struct round){ schedd, own, .next = first_of_cluster(own) };
}

static void charge_last(struct round *round)
{
    int64_t steps = classad_work() - round->work - FREE_STEPS;
    int64_t now_ms = schedd_now_ms(round->schedd);

    if (!round->pace || steps <= 0)
        return;
    round->pace->rested_ms = MAX(round->pace->rested_ms, now_ms) + steps / STEPS_PER_MS_OF_DEBT;
    round->is_too_costly = round->pace->rested_ms > now_ms + MOST_DEBT_MS;
}

/* Once the debt is too large, those that wait are left unread, and are removed in later turns. */
static struct job *round_next(struct round *round)
{
    struct schedd *schedd = round->schedd;
    struct job *rival;

    charge_last(round);
    while ((rival = next_rival(schedd, round->own, &round->next)) && round->is_too_costly &&
           !job_state_has_attempt(rival->state)) {
        classes_remove(schedd->classes, rival);
        budgets_note_excess(schedd, rival, EXCESS_RIVALS);
    }
    round->pace = rival ? &budget_of(schedd, rival->cluster->owner)->rivalry : NULL;
    round->work = classad_work();
    return rival;
}

/* Removing */

/* Nothing of its run can return, so the node need not wait for a host that may be gone. Reports of
 * failures know the reason by its end, and leave the job out. */
static void remove_for(struct schedd *schedd, struct job *job, job_id winner, const char *feat)
{
    g_autofree char *reason = g_strdup_printf(OUTDONE JOB_ID_FORMAT ", which %s (by user %s)",
                                              JOB_ID_PARTS(winner), feat, job->cluster->owner);
    bool has_attempt = job_state_has_attempt(job->state);

    dispatch_move(schedd->dispatch, job, &(struct job_news){ ON_REMOVE, .reason = reason }, false);
    if (has_attempt)
        dispatch_abandon(schedd->dispatch, job);
}

bool rivals_have_outdone(const struct classad *job)
{
    g_autofree char *reason = classad_eval_string(job, "RemoveReason", NULL);

    return reason && g_str_has_prefix(reason, OUTDONE);
}

/* Hosts */

static void note_host(struct schedd *schedd, struct job *job, const char *host, bool is_taken)
{
    struct classad *ad = queue_job_ad(schedd->queue, job);
    g_autofree char *before = classad_eval_string(ad, RIVAL_HOSTS, NULL);
    g_auto(GStrv) hosts = value_text_list(before ? before : "", ",");
    g_autoptr(GString) after = g_string_new(is_taken ? host : "");
    struct classad *edits = classad_new();

    for (char **each = hosts; *each; each++) {
        if (strcmp(*each, host) != 0)
            g_string_append_printf(after, "%s%s", after->len ? "," : "", *each);
    }
    classad_set_string(edits, RIVAL_HOSTS, after->str);
    lifecycle_edit(schedd, job, edits);
    classad_unref(edits);
    classad_unref(ad);
}

/* Rivals that run or are held learn of the host too, since they may be idle again at any time. */
void rivals_note_sent(struct schedd *schedd, struct job *job, const char *host)
{
    struct round round = round_begin(schedd, job->id);
    int64_t entries;

    if (!rivals_include(schedd, job))
        return;
    entries = entries_of(schedd, job);
    for (struct job *rival; (rival = round_next(&round));) {
        if (job_id_proc(rival->id) / entries != job_id_proc(job->id) / entries)
            note_host(schedd, rival, host, true);
        else if (!job_state_has_attempt(rival->state))
            remove_for(schedd, rival, job->id, "got a machine first");
    }
}

void rivals_note_end(struct schedd *schedd, job_id id, enum job_state state, const char *host)
{
    const struct cluster *cluster = queue_cluster(schedd->queue, job_id_cluster(id));
    bool is_won = cluster && cluster->counts.succeeded > 0;
    struct round round = round_begin(schedd, id);

    if (is_won && state != JOB_COMPLETED) /* this is one of the winner's removals */
        return;
    for (struct job *rival; (rival = round_next(&round));) {
        if (is_won)
            remove_for(schedd, rival, id, "succeeded first");
        else
            note_host(schedd, rival, host, false);
    }
}

/* Bids */

/* A mark lapses with its attempt. */
static bool is_marked(struct schedd *schedd, struct job *job, const char *name)
{
    return job_state_has_attempt(job->state) && number_of(schedd, job, name) == job->attempt;
}

static void mark(struct schedd *schedd, struct job *job, const char *name)
{
    struct classad *edits = classad_new();

    classad_set_int(edits, name, job->attempt);
    lifecycle_edit(schedd, job, edits);
    classad_unref(edits);
}

/* With no help from its user. */
static bool may_succeed(struct schedd *schedd, struct job *job)
{
    enum job_status status = job_state_status(job->state);

    return (status == JOB_STATUS_IDLE || status == JOB_STATUS_RUNNING) &&
           !is_marked(schedd, job, RIVAL_CONCEDED);
}

/* Until its files may be seen, one whose host is out of touch can safely be overtaken. */
static bool is_ahead(struct schedd *schedd, struct job *rival, bool has_begun_too)
{
    return is_marked(schedd, rival, RIVAL_SHOWING) ||
           (!has_begun_too && is_marked(schedd, rival, RIVAL_SENDING) &&
            dispatch_is_in_touch(schedd->dispatch, rival));
}

enum bid_answer rivals_judge_bid(struct schedd *schedd, struct job *job, enum bid bid)
{
    job_id next = first_of_cluster(job->id);
    bool must_wait = false;
    bool is_sending;

    if (!rivals_include(schedd, job) || number_of(schedd, job, RIVAL_REPLICAS) == 1 ||
        is_marked(schedd, job, RIVAL_SHOWING))
        return BID_GRANTED;
    is_sending = is_marked(schedd, job, RIVAL_SENDING);
    for (struct job *rival; (rival = next_rival(schedd, job->id, &next));) {
        if (bid == BID_FAILED && may_succeed(schedd, rival)) {
            mark(schedd, job, RIVAL_CONCEDED);
            return BID_DECLINED;
        }
        must_wait |= is_ahead(schedd, rival, is_sending);
    }
    if (must_wait)
        return BID_MUST_WAIT;
    mark(schedd, job, bid == BID_FINAL ? RIVAL_SHOWING : RIVAL_SENDING);
    return BID_GRANTED;
}

/* Their node */

bool rivals_end_counts(struct schedd *schedd, const struct job_step *step, bool has_succeeded)
{
    struct job_counts counts = { 0 };

    if (!classad_lookup(step->ad, RIVAL_REPLICAS))
        return true;
    queue_count(schedd->queue, job_range_of_cluster(job_id_cluster(step->id)), &counts);
    return has_succeeded ? counts.succeeded == 1
                         : counts.succeeded == 0 && job_counts_queued(&counts) == 0;
}
