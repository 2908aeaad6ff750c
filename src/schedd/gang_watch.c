/* gang_watch.c - the part of gang.h that watches the runs of a gang which the heartbeats of its
 * tree do not cover yet, or no longer. */
#include "job/manager.h"
#include "schedd/gang.h"

enum {
    ROUND_MS = 1000,
    LONGEST_LEAVING_MS = 60 * 1000,
    LONGEST_HOPELESS_MS = 2000, /* a free host is granted well within that */
};

int64_t gang_patience_ms(const struct attempt *run)
{
    return run->host->dispatch->schedd->settings.heartbeat_limit_ms + MANAGER_MARGIN_MS;
}

/* Or the others would wait a whole lease. Its startd answers a repeated contact with a renewal. */
void gang_watch_joining(struct attempt *run)
{
    int64_t now_ms = schedd_now_ms(run->host->dispatch->schedd);

    run->contacts++;
    run->contacted_ms = now_ms;
    if (run->host->renewed_ms >= run->awaited_ms)
        run->awaited_ms = now_ms;
    if (!run->is_unwanted && now_ms > run->awaited_ms + gang_patience_ms(run))
        gang_write_off_after(run, MANAGER_MARGIN_MS); /* it has no ranks yet */
}

bool gang_awaits(const struct attempt *run)
{
    return schedd_now_ms(run->host->dispatch->schedd) < run->contacted_ms + MANAGER_MARGIN_MS;
}

static void plan_round(struct dispatch *dispatch)
{
    dispatch->next_watch_ms =
        MIN(dispatch->next_watch_ms, schedd_now_ms(dispatch->schedd) + ROUND_MS);
    schedd_is_due(dispatch->schedd, dispatch->next_watch_ms);
}

void gang_watch(const struct gang *gang)
{
    plan_round(gang->dispatch);
}

/* Counting in rounds holds the time for which the schedd was away or stalled against nobody. */
static bool is_overdue(struct attempt *run)
{
    run->silent_ms += ROUND_MS;
    return run->silent_ms > gang_patience_ms(run);
}

/* It may have output left for a slow reader, so only a failure to dial again counts against it. */
static void watch_global_manager(struct attempt *run)
{
    struct gang *gang = run->gang;

    if (is_overdue(run)) {
        ending_note_silence(&gang->ending);
        gang_store_ending(gang);
        attempt_write_off(run, 0);
    } else if (run->silent_ms > MANAGER_MARGIN_MS) {
        manager_hang_up(gang->manager);
    }
}

/* Its startd answers an empty contact with a renewal. One that has yet to find a restarted schedd
 * keeps its lease. */
static void watch_delivery(struct attempt *run)
{
    struct host *host = run->host;
    struct frame_buffer *out;

    if (!host->renewed_ms || host->renewed_ms != run->answered_ms)
        run->silent_ms = 0;
    run->answered_ms = host->renewed_ms;
    gang_recall_unlaunched(run);
    if (is_overdue(run)) {
        attempt_write_off(run, 0);
    } else if (host->listed) {
        out = host_begin(host, MSG_CONTACT);
        run_id_put(out, run->id);
        frame_put_string(out, "");
    }
}

/* A job that would lose all its work keeps the member until its ranks end, as a native one does. */
static void watch_leaving(struct attempt *run)
{
    if ((run->leaving_ms += ROUND_MS) == LONGEST_LEAVING_MS && !run->gang->is_fragile)
        attempt_kill(run, run->job, false);
}

static void watch_hosts(struct gang *gang)
{
    int last = layout_member_count(gang->layout) - 1;

    gang->hopeless_ms = roll_is_hopeless(gang->roll) ? gang->hopeless_ms + ROUND_MS : 0;
    if (gang->hopeless_ms <= LONGEST_HOPELESS_MS || gang->ending.weight != ENDING_OPEN)
        return;
    ending_note_no_hosts(&gang->ending, gang->layout, last, roll_at(gang->roll, last)->failure);
    gang_kill(gang, gang_job(gang, 0), false);
}

/* Whether no member runs that would miss its heartbeat. */
static bool is_alone(const struct attempt *run)
{
    const struct gang *gang = run->gang;

    return gang->live_runs == 1 || (gang->roll && !roll_has_launched(gang->roll) &&
                                    lifecycle_has_started(gang->dispatch->schedd, run->job));
}

static bool is_asked_back(const struct attempt *run)
{
    return attempt_is_elastic_member(run) &&
           roll_at(run->gang->roll, run->id.node - 1)->state == MEMBER_ASKED_BACK;
}

static void watch_run(void *id XP_UNUSED, void *data, void *dispatch)
{
    struct attempt *run = data;

    if (!run->gang || run->is_unwanted)
        return;
    if (run->id.node == 0 && run->gang->roll)
        watch_hosts(run->gang);
    if (run->id.node == 0 && is_alone(run))
        watch_global_manager(run);
    else if (run->id.node > 0 && run->gang->ending.has_verdict)
        watch_delivery(run);
    else if (is_asked_back(run))
        watch_leaving(run);
    else
        return;
    plan_round(dispatch);
}

void dispatch_watch_gangs(struct dispatch *dispatch)
{
    if (!schedd_is_due(dispatch->schedd, dispatch->next_watch_ms))
        return;
    dispatch->next_watch_ms = INT64_MAX;
    g_hash_table_foreach(dispatch->attempts, watch_run, dispatch);
}
