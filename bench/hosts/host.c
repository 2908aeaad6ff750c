/* host.c - says what a startd would, and when it would, about jobs that do not exist.
 *
 * It serves the head's schedd alone, moves no files, and runs no parallel jobs. */
#include "base/clock.h"
#include "base/outcome.h"
#include "crowd.h"
#include "job/run_id.h"
#include "match/market.h"

enum { FIRST_POLL_MS = 1000, JOB_KIB = 1500000 };

struct host {
    struct crowd *crowd;
    struct caller caller;
    loop_fn *joined;
    void *context;
    struct classad *ad;
    struct share total;
    GPtrArray *claims; /* by slot number less one; NULL where there is none */
    GQueue runs;

    struct line matchmaker;
    struct task *report;
    struct task *resample;
    int64_t grants_answered;
    bool ad_is_due;
    bool is_known;

    struct line schedd;
    struct task *renew;
    struct task *expire;
    int64_t lease_ms;
    bool is_renewing;
    bool is_listed;
};

struct claim {
    struct claim_report report;
    int64_t class_id;
    struct share available; /* before it was carved */
    struct run *run;
    bool is_closed;
};

struct run {
    struct host *host;
    struct run_id id;
    struct claim *claim; /* NULL once it is over */
    char *slot_name;
    int64_t started_wall_ms;
    struct outcome outcome;
    struct task *measure;
};

/* To the matchmaker */

static void report(void *context)
{
    struct host *host = context;
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(struct claim_report));

    if (!host->matchmaker.conn)
        return;
    for (guint i = 0; i < host->claims->len; i++) {
        if (host->claims->pdata[i])
            g_array_append_val(claims, ((struct claim *)host->claims->pdata[i])->report);
    }
    machine_report_put(conn_begin(host->matchmaker.conn, MSG_MACHINE),
                       &(struct machine_report){ host->grants_answered, host->total, claims,
                                                 host->ad_is_due ? host->ad : NULL });
    host->ad_is_due = false;
}

static void report_soon(struct host *host)
{
    task_by(host->report, xp_boot_ms());
}

static void resample(void *context)
{
    struct host *host = context;

    machine_resample(host->ad);
    host->ad_is_due = true;
    report_soon(host);
    task_after(host->resample, host->crowd->update_ms);
}

/* To the schedd */

static void renew(void *context)
{
    struct host *host = context;

    if (host->schedd.conn && !host->is_renewing) {
        host->is_renewing = true;
        frame_put_int(conn_begin(host->schedd.conn, MSG_RENEW), xp_boot_ms());
    }
}

static void offer(struct host *host, const struct claim *claim)
{
    struct frame_buffer *out;

    if (!host->schedd.conn || !claim || claim->is_closed)
        return;
    renew(host);
    out = conn_begin(host->schedd.conn, MSG_OFFER);
    frame_put_int(out, claim->report.id);
    frame_put_int(out, claim->class_id);
    share_put(out, &claim->report.share);
    share_publish(&claim->available, host->ad);
    frame_put_ad(out, host->ad);
    share_publish(&host->total, host->ad);
}

static void tell_start(const struct run *run)
{
    struct frame_buffer *out = conn_begin(run->host->schedd.conn, MSG_STARTED);

    run_id_put(out, run->id);
    frame_put_int(out, run->started_wall_ms);
    frame_put_string(out, run->slot_name);
    frame_put_int(out, xp_wall_ms());
    frame_put_int(out, false);
}

static void tell_end(const struct host *host, struct run_id id, const struct outcome *outcome)
{
    struct frame_buffer *out = conn_begin(host->schedd.conn, MSG_ENDED);

    run_id_put(out, id);
    outcome_put(out, outcome);
    frame_put_int(out, xp_wall_ms());
}

static void tell_usage(void *context)
{
    struct run *run = context;
    int64_t age_us = (xp_wall_ms() - run->started_wall_ms) * 1000;
    struct frame_buffer *out;

    task_after(run->measure, run->host->crowd->update_ms);
    if (!run->host->schedd.conn)
        return;
    out = conn_begin_unhurried(run->host->schedd.conn, MSG_USAGE);
    run_id_put(out, run->id);
    usage_put(out, &(struct usage){ JOB_KIB, JOB_KIB, age_us, age_us / 100, 100 });
}

/* Claims and runs */

static struct claim *find_claim(const struct host *host, int64_t id)
{
    for (guint i = 0; i < host->claims->len; i++) {
        struct claim *claim = host->claims->pdata[i];

        if (claim && claim->report.id == id)
            return claim;
    }
    return NULL;
}

static struct run *find_run(const struct host *host, struct run_id id)
{
    for (GList *each = host->runs.head; each; each = each->next) {
        if (run_id_equal(&((struct run *)each->data)->id, &id))
            return each->data;
    }
    return NULL;
}

static void close_claim(struct host *host, struct claim *claim)
{
    if (!claim)
        return;
    claim->is_closed = true;
    if (claim->run)
        return;
    host->claims->pdata[claim->report.slot - 1] = NULL;
    claim_report_clear(&claim->report);
    g_free(claim);
    report_soon(host);
}

static void end_run(struct run *run, enum outcome_kind kind)
{
    struct claim *claim = run ? g_steal_pointer(&run->claim) : NULL;

    if (!claim)
        return;
    run->outcome = (struct outcome){ kind, .ended_wall_ms = xp_wall_ms() };
    run->outcome.run_us = (run->outcome.ended_wall_ms - run->started_wall_ms) * 1000;
    task_cancel(run->measure);
    if (run->host->schedd.conn)
        tell_end(run->host, run->id, &run->outcome);
    claim->run = NULL;
    if (claim->is_closed)
        close_claim(run->host, claim);
}

void host_end_jobs(struct host *host)
{
    for (GList *each = host->runs.head; each; each = each->next)
        end_run(each->data, OUTCOME_EXITED);
}

static void expire(void *context)
{
    struct host *host = context;

    for (GList *each = host->runs.head; each; each = each->next) {
        host->crowd->tally.expired += ((struct run *)each->data)->claim != NULL;
        end_run(each->data, OUTCOME_INTERRUPTED);
    }
}

static void begin_lease(struct host *host, int64_t from_ms)
{
    task_after(host->renew, from_ms + host->lease_ms / 3 - xp_boot_ms());
    task_after(host->expire, from_ms + host->lease_ms - xp_boot_ms());
}

/* From the schedd */

static int on_run(struct frame *in, void *context)
{
    struct host *host = context;
    struct claim *claim = find_claim(host, frame_get_int(in));
    struct run_id id = run_id_get(in);
    int64_t lease_ms = frame_get_int(in);
    struct run *run;

    if (!claim || claim->is_closed || claim->run) {
        tell_end(host, id, &(struct outcome){ .kind = OUTCOME_INTERRUPTED });
        return 0;
    }
    if (host->runs.length == 0) {
        host->lease_ms = lease_ms;
        begin_lease(host, xp_boot_ms());
    }
    claim->run = run = g_new(struct run, 1);
    *run = (struct run){ host,         id,
                         claim,        dynamic_slot_name(host->ad, claim->report.slot),
                         xp_wall_ms(), .measure = task_new(host->crowd->loop, tell_usage, run) };
    g_queue_push_tail(&host->runs, run);
    task_after(run->measure, FIRST_POLL_MS);
    tell_start(run);
    host->crowd->tally.started++;
    if (host->crowd->jobs_are_brief)
        end_run(run, OUTCOME_EXITED);
    return 0;
}

static int on_recorded(struct frame *in, void *context)
{
    struct host *host = context;
    struct run *run = find_run(host, run_id_get(in));

    if (run && !run->claim) {
        host->crowd->tally.recorded++;
        g_queue_remove(&host->runs, run);
        task_free(run->measure);
        g_free(run->slot_name);
        g_free(run);
    }
    return 0;
}

static int on_kill(struct frame *in, void *context)
{
    end_run(find_run(context, run_id_get(in)), OUTCOME_INTERRUPTED);
    return 0;
}

static int on_release(struct frame *in, void *context)
{
    close_claim(context, find_claim(context, frame_get_int(in)));
    return 0;
}

static int on_renewed(struct frame *in, void *context)
{
    struct host *host = context;

    host->crowd->tally.renewals++;
    host->crowd->tally.reported += !host->is_listed;
    host->is_listed = true;
    host->is_renewing = false;
    if (host->runs.length > 0)
        begin_lease(host, frame_get_int(in));
    return 0;
}

static void on_schedd_opened(void *context)
{
    struct host *host = context;
    struct frame_buffer *out = conn_begin(host->schedd.conn, MSG_RUNS);

    frame_put_int(out, host->runs.length);
    for (GList *each = host->runs.head; each; each = each->next)
        run_id_put(out, ((struct run *)each->data)->id);
    for (GList *each = host->runs.head; each; each = each->next) {
        const struct run *run = each->data;

        tell_start(run);
        if (!run->claim)
            tell_end(host, run->id, &run->outcome);
    }
    renew(host);
    for (guint i = 0; i < host->claims->len; i++)
        offer(host, host->claims->pdata[i]);
}

static void on_schedd_closed(void *context)
{
    struct host *host = context;

    host->is_renewing = host->is_listed = false;
    for (guint i = 0; i < host->claims->len; i++)
        close_claim(host, host->claims->pdata[i]);
}

static void reach_schedd(struct host *host)
{
    static const struct conn_route routes[] = {
        { MSG_RUN, on_run },         { MSG_RECORDED, on_recorded }, { MSG_KILL, on_kill },
        { MSG_RELEASE, on_release }, { MSG_RENEWED, on_renewed },   { 0 },
    };
    static const struct line_handler handler = { routes, on_schedd_opened, on_schedd_closed };

    line_start(&host->schedd, &host->caller, ROLE_SCHEDD, &handler, host);
}

/* From the matchmaker */

static void carve(struct host *host, const struct grant *grant)
{
    struct claim claim = { .class_id = grant->class_id, .available = host->total };
    guint vacant;

    for (guint i = 0; i < host->claims->len; i++) {
        if (host->claims->pdata[i])
            share_subtract(&claim.available,
                           &((struct claim *)host->claims->pdata[i])->report.share);
    }
    if (!share_covers(&claim.available, &grant->share) ||
        !g_ptr_array_find(host->claims, NULL, &vacant))
        return;
    claim.report = claim_report_copy(&(struct claim_report){ grant->claim, vacant + 1, grant->owner,
                                                             grant->share, xp_wall_ms() / 1000,
                                                             .terms = grant->terms });
    host->claims->pdata[vacant] = g_memdup2(&claim, sizeof claim);
    reach_schedd(host);
    offer(host, &claim);
}

static int on_grant(struct frame *in, void *context)
{
    struct host *host = context;
    struct grant grant = grant_get(in);

    if (!in->bad)
        carve(host, &grant);
    classad_unref(grant.class_ad);
    host->grants_answered++;
    report_soon(host);
    return in->bad ? -1 : 0;
}

static int on_retire(struct frame *in, void *context)
{
    struct host *host = context;
    struct claim *claim = find_claim(host, frame_get_int(in));

    if (!claim || claim->is_closed)
        return 0;
    if (host->schedd.conn)
        frame_put_int(conn_begin(host->schedd.conn, MSG_CLAIM_CLOSED), claim->report.id);
    claim->report.retiring = true;
    close_claim(host, claim);
    report_soon(host);
    return 0;
}

static int on_summon(struct frame *in XP_UNUSED, void *context)
{
    reach_schedd(context);
    return 0;
}

static int on_machine_known(struct frame *in XP_UNUSED, void *context)
{
    struct host *host = context;

    host->crowd->tally.advertised += !host->is_known;
    host->is_known = true;
    return 0;
}

static void on_matchmaker_opened(void *context)
{
    struct host *host = context;

    host->grants_answered = 0;
    host->is_known = false;
    host->ad_is_due = true;
    report_soon(host);
}

static void on_joined(void *context)
{
    static const struct conn_route routes[] = {
        { MSG_GRANT, on_grant },
        { MSG_RETIRE, on_retire },
        { MSG_SUMMON, on_summon },
        { MSG_MACHINE_KNOWN, on_machine_known },
        { 0 },
    };
    static const struct line_handler handler = { routes, on_matchmaker_opened, NULL };
    struct host *host = context;

    line_start(&host->matchmaker, &host->caller, ROLE_MATCHMAKER, &handler, host);
    task_after(host->resample, g_random_int_range(0, (int32_t)host->crowd->update_ms));
    host->joined(host->context);
}

struct host *host_new(struct crowd *crowd, int number, const char *token, loop_fn *joined,
                      void *context)
{
    struct host *host = g_new(struct host, 1);

    *host = (struct host){
        .crowd = crowd,
        .joined = joined,
        .context = context,
        .claims = g_ptr_array_new(),
        .report = task_new(crowd->loop, report, host),
        .resample = task_new(crowd->loop, resample, host),
        .renew = task_new(crowd->loop, renew, host),
        .expire = task_new(crowd->loop, expire, host),
    };
    host->ad = machine_invent(crowd->model, number, &host->total);
    g_ptr_array_set_size(host->claims, (int)host->total.of[RESOURCE_CPUS]);
    caller_join(&host->caller, crowd, number, token, on_joined, host);
    return host;
}
