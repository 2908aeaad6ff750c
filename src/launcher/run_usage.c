/* run_usage.c - the part of runs.h that measures and suspends a job while it runs. */
#include <signal.h>

#include "base/clock.h"
#include "launcher/runs_internal.h"

struct run *runs_find_running(const struct runs *runs, int64_t token)
{
    struct run *run = runs_find(runs, token);

    return run && run->phase == ALIVE && run->started_wall_ms ? run : NULL;
}

void runs_suspend(struct runs *runs, int64_t token, bool is_suspended)
{
    struct run *run = runs_find_running(runs, token);
    int count;

    if (!run || run->outcome.kind == OUTCOME_INTERRUPTED || is_suspended == (run->suspended > 0))
        return;
    count = family_signal(&run->family, is_suspended ? SIGSTOP : SIGCONT);
    run->suspended = is_suspended ? count : 0;
    run->suspension_wall_ms = xp_wall_ms();
    run_report_suspension(run);
}

/* In turn by their tokens, so that none waits for ever. */
static void count_next_disk(struct runs *runs)
{
    struct run *next = NULL;

    if (runs->disk_count.pid)
        return;
    for (struct run *run = TAILQ_FIRST(&runs->in_phase[ALIVE]); run; run = TAILQ_NEXT(run, link)) {
        if (run->awaits_disk_count &&
            (!next || (next->token <= runs->counted_token && run->token > runs->counted_token)))
            next = run;
    }
    if (!next)
        return;
    next->awaits_disk_count = false;
    runs->counted_token = next->token;
    disk_count_begin(&runs->disk_count, next->scratch);
}

void runs_end_disk_count(struct runs *runs)
{
    struct run *run = runs_find_running(runs, runs->counted_token);
    int64_t disk_kib = disk_count_end(&runs->disk_count);

    if (run && disk_kib > 0)
        run->family.usage.disk_kib = disk_kib;
    count_next_disk(runs);
}

enum obstacle run_memory_lacked(const struct run *run)
{
    return cgroup_met_limit(run->family.cgroup) ? OBSTACLE_MEMORY : OBSTACLE_HOST_MEMORY;
}

/* A job that has lost any process for want of memory cannot be trusted to give the right result. */
void runs_measure(struct runs *runs, int64_t token, int64_t limit_kib, bool with_disk)
{
    struct run *run = runs_find_running(runs, token);

    if (!run)
        return;
    family_measure(&run->family, limit_kib);
    usage_put(run_begin_report(run, LAUNCH_USAGE), &run->family.usage);
    if (cgroup_ran_out(run->family.cgroup))
        run_ask_to_end(run, SIGKILL, 0, run_memory_lacked(run));
    run->awaits_disk_count |= with_disk;
    if (with_disk)
        count_next_disk(runs);
}
