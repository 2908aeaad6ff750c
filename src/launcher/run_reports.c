/* run_reports.c - the part of runs.h that tells the startd. */
#include "launcher/runs_internal.h"

struct frame_buffer *run_begin_report(const struct run *run, int type)
{
    struct frame_buffer *out = peer_begin(run->runs->startd, type);

    frame_put_int(out, run->token);
    return out;
}

void run_report_start(const struct run *run)
{
    if (run->runs->startd && run->started_wall_ms)
        frame_put_int(run_begin_report(run, LAUNCH_STARTED), run->started_wall_ms);
}

void run_report_suspension(const struct run *run)
{
    struct frame_buffer *out;

    if (!run->runs->startd || !run->suspension_wall_ms)
        return;
    out = run_begin_report(run, LAUNCH_SUSPENDED);
    frame_put_int(out, run->suspended);
    frame_put_int(out, run->suspension_wall_ms);
}

void run_report_end(const struct run *run)
{
    if (run->runs->startd && run->phase == REPORTED)
        outcome_put(run_begin_report(run, LAUNCH_ENDED), &run->outcome);
}

static void report_all(const struct run *run)
{
    struct frame_buffer *out = run_begin_report(run, LAUNCH_KNOWN);

    frame_put_bytes(out, run->note, run->note_size);
    frame_put_string(out, run->job_ad);
    run_report_start(run);
    run_report_suspension(run);
    run_report_end(run);
}

void runs_report_to(struct runs *runs, struct peer *startd)
{
    struct run *unspawned;

    runs->startd = startd;
    while ((unspawned = TAILQ_FIRST(&runs->in_phase[PREPARED]))) {
        unspawned->outcome.kind = OUTCOME_INTERRUPTED;
        run_enter_phase(unspawned, REPORTED);
    }
    if (!startd)
        return;
    for (int phase = PHASE_COUNT - 1; phase >= 0; phase--) {
        for (struct run *run = TAILQ_FIRST(&runs->in_phase[phase]); run;
             run = TAILQ_NEXT(run, link)) {
            if (!run->is_forgotten)
                report_all(run);
        }
    }
    peer_begin(startd, LAUNCH_LISTED);
}
