/* gang_watch.c - the part of gang.h that watches the runs of a gang which the heartbeats of its
 * tree do not cover yet, or no longer. */
#include "job/manager.h"
#include "schedd/gang.h"

enum { ROUND_MS = 1000 };

static int64_t patience_ms(const struct attempt *run)
{
    return run->host->dispatch->schedd->settings.heartbeat_limit_ms + MANAGER_MARGIN_MS;
}

/* Or the others would wait a whole lease. Its startd answers a repeated contact with a renewal. */
void gang_watch_joining(struct attempt *run)
{
    int64_t now_ms = schedd_now_ms(run->host->dispatch->schedd);

    if (run->host->renewed_ms >= run->awaited_ms)
        run->awaited_ms = now_ms;
    if (!run->is_unwanted && now_ms > run->awaited_ms + patience_ms(run))
        attempt_write_off(run, 0);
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
    return run->silent_ms > patience_ms(run);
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
    if (is_overdue(run)) {
        attempt_write_off(run, 0);
    } else if (host->listed) {
        out = host_begin(host, MSG_CONTACT);
        run_id_put(out, run->id);
        frame_put_string(out, "");
    }
}

static void watch_run(void *id XP_UNUSED, void *data, void *dispatch)
{
    struct attempt *run = data;

    if (!run->gang || run->is_unwanted)
        return;
    if (run->id.node == 0 && run->gang->live_runs == 1)
        watch_global_manager(run);
    else if (run->id.node > 0 && run->gang->ending.has_verdict)
        watch_delivery(run);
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
