/* attempts.c - the part of dispatch.h that knows the hosts, and what runs on each. */
#include <signal.h>
#include <string.h>

#include "base/log.h"
#include "base/order.h"
#include "schedd/classes.h"
#include "schedd/demands.h"
#include "schedd/dispatch_internal.h"
#include "schedd/gang.h"
#include "schedd/lifecycle.h"
#include "schedd/rivals.h"
#include "schedd/workflows.h"

enum {
    SHORTEST_LEASE_S = 2,
    LONGEST_LEASE_S = 365 * 24 * 60 * 60,
    /* The margin is for killing the job, and for a clock that runs slow on its host. */
    MARGIN_MS = 2000,
    MARGIN_PART = 20,
    TRAVEL_MS = 3000,
    LONGEST_SLOT_NAME = 4096, /* it goes in the job's ad, which must fit in a frame */
};

#define LATEST_DATE_MS (INT64_C(1) << 47)

static void host_free(void *data)
{
    struct host *host = data;

    g_hash_table_unref(host->claims);
    g_free(host->name);
    g_free(host);
}

static struct host *host_of(struct dispatch *dispatch, const char *name)
{
    struct host *host = g_hash_table_lookup(dispatch->hosts, name);

    if (!host) {
        host = g_new0(struct host, 1);
        host->dispatch = dispatch;
        host->name = g_strdup(name);
        host->claims = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, claim_free);
        g_hash_table_insert(dispatch->hosts, host->name, host);
    }
    return host;
}

/* A restarted startd that has no runs would not dial by itself. */
static void update_summons(const struct host *host)
{
    demands_summon(host->dispatch->schedd->demands, host->name,
                   !host->conn && host->attempts.length > 0);
}

struct host *host_summon(struct dispatch *dispatch, const char *name)
{
    struct host *host = host_of(dispatch, name);

    demands_summon(dispatch->schedd->demands, name, !host->conn);
    return host;
}

/* Attempts */

static void attempt_free(void *attempt)
{
    g_free(((struct attempt *)attempt)->refusal);
    g_free(attempt);
}

static int64_t expiry_ms(const struct attempt *attempt)
{
    return MAX(attempt->sent_ms, attempt->host->renewed_ms) + attempt->lease_ms + MARGIN_MS +
           attempt->lease_ms / MARGIN_PART;
}

static int compare_expiries(const void *a, const void *b, void *context XP_UNUSED)
{
    int64_t left = ((const struct host *)a)->first_expiry_ms;
    int64_t right = ((const struct host *)b)->first_expiry_ms;

    return XP_ORDER(left, right);
}

/* Renewals are not noted: a host's runs are looked at again when that time comes. */
static void watch_lease(const struct attempt *attempt)
{
    struct host *host = attempt->host;

    if (host->leased && host->first_expiry_ms <= expiry_ms(attempt))
        return;
    g_clear_pointer(&host->leased, g_sequence_remove);
    host->first_expiry_ms = expiry_ms(attempt);
    host->leased = g_sequence_insert_sorted(host->dispatch->leased, host, compare_expiries, NULL);
}

static struct attempt *attempt_add(struct host *host, int64_t claim, struct job *job, int node,
                                   int64_t lease_ms)
{
    struct dispatch *dispatch = host->dispatch;
    struct attempt *attempt = g_new(struct attempt, 1);

    *attempt = (struct attempt){
        .id = { job->id, job->attempt, node },
        .job = job,
        .gang = gang_of(dispatch, job),
        .host = host,
        .claim = claim,
        .sent_ms = schedd_now_ms(dispatch->schedd),
        .lease_ms = lease_ms,
        .link.data = attempt,
    };
    if (attempt->gang)
        gang_add_run(attempt);
    else if (claim < 0)
        local_count(dispatch, job, 1);
    g_hash_table_insert(dispatch->attempts, &attempt->id, attempt);
    g_queue_push_tail_link(&host->attempts, &attempt->link);
    watch_lease(attempt);
    return attempt;
}

struct attempt *attempt_begin_run(struct host *host, int64_t claim, struct job *job, int node)
{
    struct schedd *schedd = host->dispatch->schedd;
    int64_t lease_s = classad_int_or(job->ad, "JobLeaseDuration", 0);
    struct attempt *attempt =
        attempt_add(host, claim, job, node,
                    lease_s > 0 ? CLAMP(lease_s, SHORTEST_LEASE_S, LONGEST_LEASE_S) * 1000
                                : schedd->settings.default_lease_ms);

    schedd_is_due(schedd, host->first_expiry_ms);
    db_write(schedd->db, "INSERT INTO runs VALUES (?, ?, ?, ?, ?)",
             DB_VALUES(DB_INT(job->id), DB_INT(node), DB_TEXT(host->name), DB_INT(claim),
                       DB_INT(attempt->lease_ms)));
    return attempt;
}

struct attempt *attempt_begin(struct host *host, int64_t claim, struct job *job)
{
    int64_t class_id = job->class->id;
    struct attempt *attempt;

    lifecycle_move(host->dispatch->schedd, job, &(struct job_news){ .trigger = ON_DISPATCH });
    attempt = attempt_begin_run(host, claim, job, 0);
    attempt->class_id = class_id;
    if (claim >= 0) {
        host->record.sent_class = class_id;
        host->record.sent_cluster = job->cluster->id;
    }
    return attempt;
}

struct frame_buffer *attempt_order(const struct attempt *attempt)
{
    struct frame_buffer *out = host_begin(attempt->host, MSG_RUN);

    frame_put_int(out, attempt->claim);
    run_id_put(out, attempt->id);
    frame_put_int(out, attempt->lease_ms);
    return out;
}

/* Of a job that is in no gang. */
static struct attempt *attempt_of(const struct dispatch *dispatch, const struct job *job)
{
    return g_hash_table_lookup(dispatch->attempts, &(struct run_id){ job->id, job->attempt, 0 });
}

/* NULL if the run is not one of the job's current attempt, on this host. */
static struct attempt *attempt_find(const struct host *host, struct run_id id)
{
    struct attempt *attempt = g_hash_table_lookup(host->dispatch->attempts, &id);

    return attempt && attempt->host == host ? attempt : NULL;
}

struct job *dispatch_job_on(const struct dispatch *dispatch, struct run_id run, const char *host)
{
    const struct host *known = g_hash_table_lookup(dispatch->hosts, host);
    const struct attempt *attempt = known ? attempt_find(known, run) : NULL;

    return attempt ? attempt->job : NULL;
}

struct classad *dispatch_run_ad(const struct dispatch *dispatch, struct run_id run)
{
    const struct attempt *attempt = g_hash_table_lookup(dispatch->attempts, &run);
    struct classad *ad = queue_job_ad(dispatch->schedd->queue, attempt->job);
    struct classad *whole =
        attempt->gang ? gang_run_ad(attempt->gang, run.node) : classad_flatten(ad);

    classad_unref(ad);
    return whole;
}

struct classad *dispatch_describe(const struct dispatch *dispatch, const struct job *job,
                                  const struct classad *ad)
{
    const struct attempt *attempt = attempt_of(dispatch, job);
    const struct gang *gang = gang_of(dispatch, job);
    const struct schedd *schedd = dispatch->schedd;
    struct classad *copy;

    if (gang)
        return gang_describe(gang, ad);
    if (!attempt || (job->state != JOB_SENT && attempt->host->listed))
        return classad_ref(ad);
    copy = classad_copy(ad);
    if (job->state == JOB_SENT)
        classad_set_string(copy, "SentToHost", attempt->host->name);
    if (!attempt->host->listed)
        classad_set_int(copy, "HostAwaitedUntil",
                        schedd_wall_s(schedd) +
                            (expiry_ms(attempt) - schedd_now_ms(schedd)) / 1000);
    return copy;
}

enum job_trigger attempt_trigger(enum outcome_kind kind)
{
    if (kind == OUTCOME_INTERRUPTED)
        return ON_INTERRUPT;
    return kind == OUTCOME_UNRUNNABLE ? ON_UNRUNNABLE : ON_EXIT;
}

static void attempt_forget(struct attempt *attempt)
{
    struct host *host = attempt->host;

    db_write(host->dispatch->schedd->db, "DELETE FROM runs WHERE job = ? AND node = ?",
             DB_VALUES(DB_INT(attempt->id.job), DB_INT(attempt->id.node)));
    g_queue_unlink(&host->attempts, &attempt->link);
    g_hash_table_remove(host->dispatch->attempts, &attempt->id);
    update_summons(host);
}

static void end_gangs_run(struct attempt *attempt, const struct outcome *outcome)
{
    struct gang *gang = attempt->gang;
    int node = attempt->id.node;

    claims_release(attempt->host, attempt->claim);
    attempt_forget(attempt);
    gang_note_end(gang, node, outcome);
}

/* Fails if the outcome contradicts what the startd said before. */
static int attempt_end(struct attempt *attempt, const struct outcome *outcome,
                       const struct traffic *traffic)
{
    struct host *host = attempt->host;
    struct schedd *schedd = host->dispatch->schedd;
    struct job *job = attempt->job;
    struct job_news news = { .trigger = attempt_trigger(outcome->kind),
                             .outcome = outcome,
                             .traffic = traffic };
    int64_t claim = attempt->claim;
    job_id id = job->id;
    enum job_state state;
    enum blame blame;
    bool has_rivals;

    if (attempt->gang) {
        end_gangs_run(attempt, outcome);
        return 0;
    }
    if (!job_state_move(job->state, news.trigger))
        return -1;
    if ((blame = blame_judge(attempt, outcome)) == BLAME_TRY_ANOTHER)
        news.trigger = ON_INTERRUPT;
    claims_note_end(attempt, outcome);
    if (attempt->claim < 0)
        local_count(host->dispatch, job, -1);
    if (attempt->claim < 0 && job->state == JOB_SENT && news.trigger == ON_INTERRUPT)
        local_pause(host->dispatch);
    attempt_forget(attempt);
    has_rivals = rivals_include(schedd, job);
    state = lifecycle_move(schedd, job, &news)->to;
    if (state == JOB_IDLE && blame != BLAME_NONE)
        claims_release(host, claim); /* or it would take the job straight back */
    if (has_rivals)
        rivals_note_end(schedd, id, state, host->name);
    return 0;
}

static void attempt_give_up(struct attempt *attempt)
{
    attempt_end(attempt, &(struct outcome){ .kind = OUTCOME_INTERRUPTED }, NULL);
}

static void send_kill(const struct host *host, struct run_id id, int signal, int64_t grace_ms)
{
    const struct attempt *attempt = attempt_find(host, id);
    struct frame_buffer *out;

    if (!host->listed)
        return;
    out = host_begin(host, MSG_KILL);
    run_id_put(out, id);
    frame_put_int(out, signal);
    frame_put_int(out, grace_ms);
    frame_put_int(out, !attempt || attempt->is_unwanted || attempt->job->state == JOB_REMOVING);
}

void attempt_kill(const struct attempt *attempt, struct job *job, bool at_once)
{
    const struct dispatch *dispatch = attempt->host->dispatch;
    struct classad *ad = queue_job_ad(dispatch->schedd->queue, job);
    int64_t grace_s =
        classad_int_or(ad, "JobMaxVacateTime", classad_int_or(ad, "KillSigTimeout", -1));
    int signal = 0;

    if (job->state == JOB_REMOVING)
        signal = job_signal(ad, "RemoveKillSig");
    else if (job->state == JOB_HOLDING || job->state == JOB_RECALLING)
        signal = job_signal(ad, "HoldKillSig");
    if (at_once)
        send_kill(attempt->host, attempt->id, SIGKILL, 0);
    else
        send_kill(attempt->host, attempt->id, signal,
                  grace_s < 0 || dispatch->stopping ? -1 : MIN(grace_s, LONGEST_LEASE_S) * 1000);
    classad_unref(ad);
}

static void kill_attempt(struct dispatch *dispatch, struct job *job, bool at_once)
{
    struct gang *gang = gang_of(dispatch, job);

    if (gang)
        gang_kill(gang, job, at_once);
    else
        attempt_kill(attempt_of(dispatch, job), job, at_once);
}

const struct job_move *dispatch_move(struct dispatch *dispatch, struct job *job,
                                     const struct job_news *news, bool at_once)
{
    const struct job_move *move = lifecycle_move(dispatch->schedd, job, news);

    if (move && move->actions & DO_KILL)
        kill_attempt(dispatch, job, at_once);
    return move;
}

bool dispatch_is_in_touch(const struct dispatch *dispatch, const struct job *job)
{
    const struct attempt *attempt = attempt_of(dispatch, job);

    return attempt && attempt->host->listed;
}

void dispatch_recall(struct dispatch *dispatch, struct job *job)
{
    const struct attempt *attempt = attempt_of(dispatch, job);
    struct gang *gang = gang_of(dispatch, job);

    if (gang)
        gang_kill(gang, job, false);
    else if (attempt->host->listed)
        run_id_put(host_begin(attempt->host, MSG_RECALL), attempt->id);
}

void attempt_write_off(struct attempt *attempt, int64_t patience_ms)
{
    struct dispatch *dispatch = attempt->host->dispatch;

    attempt->is_unwanted = true;
    if (patience_ms < attempt->lease_ms) { /* or the wait would begin again */
        attempt->sent_ms = schedd_now_ms(dispatch->schedd);
        attempt->lease_ms = patience_ms;
    }
    attempt_kill(attempt, attempt->job, true);
    db_write(
        dispatch->schedd->db, "UPDATE runs SET lease_ms = ? WHERE job = ? AND node = ?",
        DB_VALUES(DB_INT(attempt->lease_ms), DB_INT(attempt->id.job), DB_INT(attempt->id.node)));
    watch_lease(attempt);
    schedd_is_due(dispatch->schedd, attempt->host->first_expiry_ms);
}

void attempt_abandon(struct attempt *attempt)
{
    claims_release(attempt->host, attempt->claim);
    attempt_give_up(attempt);
}

void dispatch_abandon(struct dispatch *dispatch, const struct job *job)
{
    struct gang *gang = gang_of(dispatch, job);

    if (gang)
        gang_abandon(gang);
    else
        attempt_abandon(attempt_of(dispatch, job));
}

static void expire_leases_on(struct host *host)
{
    g_autoptr(GList) attempts = g_list_copy(host->attempts.head);
    int64_t now_ms = schedd_now_ms(host->dispatch->schedd);

    g_clear_pointer(&host->leased, g_sequence_remove);
    for (GList *each = attempts; each; each = each->next) {
        struct attempt *attempt = each->data;

        if (now_ms < expiry_ms(attempt)) {
            watch_lease(attempt);
            continue;
        }
        xp_log("the lease of job " JOB_ID_FORMAT " on the host %s ran out",
               JOB_ID_PARTS(attempt->job->id), host->name);
        attempt_kill(attempt, attempt->job, true);
        attempt_abandon(attempt);
    }
}

void dispatch_expire_leases(struct dispatch *dispatch)
{
    while (!g_sequence_is_empty(dispatch->leased)) {
        struct host *first = g_sequence_get(g_sequence_get_begin_iter(dispatch->leased));

        if (!schedd_is_due(dispatch->schedd, first->first_expiry_ms))
            return;
        expire_leases_on(first);
    }
}

/* From a startd */

static bool should_run(const struct attempt *attempt)
{
    return !attempt->host->dispatch->stopping && !attempt->is_unwanted &&
           !(attempt->gang && gang_is_called_off(attempt->gang)) &&
           (attempt->job->state == JOB_SENT || attempt->job->state == JOB_RUNNING);
}

static void give_up_unlisted(struct host *host, GHashTable *listed)
{
    for (GList *next = host->attempts.head; next;) {
        struct attempt *attempt = next->data;

        next = next->next;
        if (!g_hash_table_contains(listed, attempt))
            attempt_give_up(attempt);
    }
}

static int on_runs(struct frame *in, void *context)
{
    struct host *host = context;
    GHashTable *listed;

    if (host->listed)
        return -1;
    host->listed = true;
    listed = g_hash_table_new(NULL, NULL);
    for (size_t left = frame_get_count(in); left > 0 && !in->bad; left--) {
        struct run_id id = run_id_get(in);
        struct attempt *attempt = attempt_find(host, id);

        g_hash_table_add(listed, attempt);
        if (!attempt)
            send_kill(host, id, 0, -1);
        else if (!should_run(attempt))
            attempt_kill(attempt, attempt->job, attempt->is_unwanted);
    }
    if (!in->bad)
        give_up_unlisted(host, listed);
    g_hash_table_unref(listed);
    return in->bad ? -1 : 0;
}

static int on_renew(struct frame *in, void *context)
{
    struct host *host = context;
    int64_t asked_ms = frame_get_int(in);

    if (in->bad || !host->listed)
        return -1;
    host->renewed_ms = schedd_now_ms(host->dispatch->schedd);
    frame_put_int(host_begin(host, MSG_RENEWED), asked_ms);
    return 0;
}

/* Reads the time at which the host sent a message. What is within the time for a message to travel
 * is not corrected, so hosts with good clocks keep their exact dates. */
static int64_t by_own_clock(const struct host *host, int64_t wall_ms, struct frame *in)
{
    const struct schedd *schedd = host->dispatch->schedd;
    int64_t behind_ms = schedd_wall_s(schedd) * 1000 - frame_get_range(in, 0, LATEST_DATE_MS);

    if (!wall_ms || ABS(behind_ms) < TRAVEL_MS ||
        strcmp(host->name, schedd->settings.pool_host) == 0)
        return wall_ms;
    return CLAMP(MIN(wall_ms, LATEST_DATE_MS) + behind_ms, 1000, LATEST_DATE_MS);
}

static int on_started(struct frame *in, void *context)
{
    struct host *host = context;
    struct schedd *schedd = host->dispatch->schedd;
    struct attempt *attempt = attempt_find(host, run_id_get(in));
    struct job_news news = { ON_START, .started_wall_ms = frame_get_range(in, 0, INT64_MAX) };
    bool has_sandbox;

    news.slot = frame_get_string(in);
    news.started_wall_ms = by_own_clock(host, news.started_wall_ms, in);
    has_sandbox = in->at < in->end && frame_get_int(in);
    if (in->bad || !host->listed || strlen(news.slot) > LONGEST_SLOT_NAME)
        return -1;
    if (attempt && attempt->gang)
        gang_note_launch(attempt, news.slot, has_sandbox);
    else if (attempt && !lifecycle_has_started(schedd, attempt->job))
        lifecycle_move(schedd, attempt->job, &news);
    return 0;
}

static int on_usage(struct frame *in, void *context)
{
    struct host *host = context;
    struct attempt *attempt = attempt_find(host, run_id_get(in));
    struct usage usage = usage_get(in);

    if (in->bad || !host->listed)
        return -1;
    if (attempt && attempt->gang)
        usage = gang_note_usage(attempt, &usage);
    if (attempt && lifecycle_has_started(host->dispatch->schedd, attempt->job))
        lifecycle_note_usage(host->dispatch->schedd, attempt->job, &usage);
    return 0;
}

static int on_suspended(struct frame *in, void *context)
{
    struct host *host = context;
    struct attempt *attempt = attempt_find(host, run_id_get(in));
    int processes = (int)frame_get_range(in, 0, INT32_MAX);
    int64_t wall_ms = by_own_clock(host, frame_get_range(in, 1000, LATEST_DATE_MS), in);

    if (in->bad || !host->listed)
        return -1;
    if (attempt && attempt_is_elastic_member(attempt) && processes > 0)
        attempt_kill(attempt, attempt->job, false);
    else if (attempt && attempt->gang && processes > 0) /* the other ranks would only wait */
        gang_kill(attempt->gang, attempt->job, false);
    else if (attempt && lifecycle_has_started(host->dispatch->schedd, attempt->job))
        lifecycle_note_suspension(host->dispatch->schedd, attempt->job, processes, wall_ms / 1000);
    return 0;
}

static int on_asked_back(struct frame *in, void *context)
{
    struct host *host = context;
    struct attempt *attempt = attempt_find(host, run_id_get(in));

    if (in->bad || !host->listed)
        return -1;
    if (attempt)
        gang_ask_back(attempt);
    return 0;
}

static int on_ended(struct frame *in, void *context)
{
    struct host *host = context;
    struct run_id id = run_id_get(in);
    struct attempt *attempt = attempt_find(host, id);
    struct outcome outcome;
    struct traffic traffic;
    bool had_sandbox;
    g_autofree char *refusal = attempt ? g_steal_pointer(&attempt->refusal) : NULL;

    outcome_get(in, &outcome);
    outcome.ended_wall_ms = by_own_clock(host, outcome.ended_wall_ms, in);
    if ((had_sandbox = in->at < in->end))
        traffic = traffic_get(in);
    if (refusal)
        publishing_spoil(&outcome, refusal);
    if (in->bad || !host->listed ||
        (attempt && attempt_end(attempt, &outcome, had_sandbox ? &traffic : NULL) < 0))
        return -1;
    run_id_put(host_begin(host, MSG_RECORDED), id);
    return 0;
}

static void on_startd_gone(void *context)
{
    struct host *host = context;

    if (host->conn)
        workflows_note_lost_host(host->dispatch->schedd->workflows, host->name);
    host->conn = NULL;
    host->listed = false;
    g_hash_table_remove_all(host->claims);
    update_summons(host);
}

static const struct conn_route startd_routes[] = {
    { MSG_STARTED, on_started },
    { MSG_ENDED, on_ended },
    { MSG_OFFER, claims_on_offer },
    { MSG_CLAIM_CLOSED, claims_on_closed },
    { MSG_RENEW, on_renew },
    { MSG_RUNS, on_runs },
    { MSG_USAGE, on_usage },
    { MSG_SUSPENDED, on_suspended },
    { MSG_ASKED_BACK, on_asked_back },
    { MSG_VALUES, publishing_on_values },
    { 0 },
};
const struct conn_handler dispatch_startd_handler = { startd_routes, on_startd_gone };

void *dispatch_welcome_startd(struct dispatch *dispatch, struct conn *conn, const char *name)
{
    struct host *host = host_of(dispatch, name);

    dispatch->schedd->world->close(host->conn);
    on_startd_gone(host);
    host->conn = conn;
    update_summons(host);
    return host;
}

/* Starting and stopping */

static void kill_job(void *id, void *attempt, void *dispatch)
{
    if (((struct run_id *)id)->node == 0)
        kill_attempt(dispatch, ((struct attempt *)attempt)->job, false);
}

static void drain_run(void *id, void *attempt, void *dispatch)
{
    struct job *job = ((struct attempt *)attempt)->job;

    if (((struct run_id *)id)->node == 0 && job->state == JOB_SENT)
        dispatch_recall(dispatch, job);
    if (((struct attempt *)attempt)->gang)
        gang_review(((struct attempt *)attempt)->gang);
}

void dispatch_drain(struct dispatch *dispatch)
{
    dispatch->draining = true;
    g_hash_table_foreach(dispatch->attempts, drain_run, dispatch);
}

void dispatch_stop(struct dispatch *dispatch)
{
    dispatch->draining = dispatch->stopping = true;
    g_hash_table_foreach(dispatch->attempts, kill_job, dispatch);
}

static gboolean is_connected(void *id XP_UNUSED, void *attempt, void *context XP_UNUSED)
{
    return ((struct attempt *)attempt)->host->conn != NULL;
}

bool dispatch_has_attempts(const struct dispatch *dispatch, bool only_on_connected_hosts)
{
    if (only_on_connected_hosts)
        return g_hash_table_find(dispatch->attempts, is_connected, NULL);
    return g_hash_table_size(dispatch->attempts) > 0;
}

struct dispatch *dispatch_load(struct schedd *schedd)
{
    struct dispatch *dispatch = g_new(struct dispatch, 1);
    sqlite3_stmt *rows;

    *dispatch = (struct dispatch){
        .schedd = schedd,
        .hosts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, host_free),
        .attempts = g_hash_table_new_full(run_id_hash, run_id_equal, NULL, attempt_free),
        .musters = musters_new(),
        .publishers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .leased = g_sequence_new(NULL),
    };
    gangs_load(dispatch);
    rows = db_read(schedd->db, "SELECT job, host, claim, lease_ms, node FROM runs", NULL);
    while (db_next(schedd->db, rows)) {
        job_id id = sqlite3_column_int64(rows, 0);
        struct job *job = queue_job(schedd->queue, id);
        struct host *host = host_of(dispatch, db_text(rows, 1));

        if (!job || !job_state_has_attempt(job->state))
            db_fail(schedd->db, "the queue is damaged: job " JOB_ID_FORMAT " has a stray run",
                    JOB_ID_PARTS(id));
        attempt_add(host, sqlite3_column_int64(rows, 2), job, sqlite3_column_int(rows, 4),
                    sqlite3_column_int64(rows, 3));
        update_summons(host);
    }
    return dispatch;
}

void dispatch_free(struct dispatch *dispatch)
{
    gangs_free(dispatch);
    g_hash_table_unref(dispatch->musters);
    g_hash_table_unref(dispatch->publishers);
    g_sequence_free(dispatch->leased);
    g_hash_table_unref(dispatch->attempts);
    g_hash_table_unref(dispatch->hosts);
    g_free(dispatch);
}
