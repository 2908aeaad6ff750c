/* watching.c - the part of slots.h that holds running jobs to their limits and the owner's policy.
 *
 * Nothing here is on the way of a job that ends between two polls. */
#include <signal.h>

#include "classad/inspect.h"
#include "job/job_usage.h"
#include "startd/slots_internal.h"

enum {
    YOUNGEST_MEASURED_MS = 200,
    LEAST_MEMORY_KIB = 32 * 1024, /* a shell and a program fit, whatever was requested */
    DISK_SLACK_KIB = 1024,        /* for the ads, and for blocks that are not full */
    SHORT_POLLS_TO_ACT = 2,       /* the figures of the second are exact */
};

/* Limits */

static bool is_granted(const struct run *run)
{
    return run->claim->report.id >= 0;
}

static int64_t machine_memory_kib(const struct slots *slots)
{
    return slots->machine.total.of[RESOURCE_MEMORY] * 1024;
}

static bool has_memory_limit(const struct run *run)
{
    return run->holder->slots->machine.limits_memory && is_granted(run);
}

static int64_t memory_share_kib(const struct run *run)
{
    return MAX(run->claim->report.share.of[RESOURCE_MEMORY] * 1024, LEAST_MEMORY_KIB);
}

int64_t run_memory_ceiling_kib(const struct run *run)
{
    if (!has_memory_limit(run))
        return 0;
    return MAX(memory_share_kib(run),
               job_requests_memory(run->job) ? 0 : machine_memory_kib(run->holder->slots));
}

/* The default request is DiskUsage, which only follows what the job does. */
static bool has_outgrown_disk(const struct run *run)
{
    const struct classad_expr *request = classad_lookup(run->job, "RequestDisk");
    struct classad_reads reads;
    bool follows_usage;

    if (!run->holder->slots->machine.limits_disk || !is_granted(run) || !request ||
        run->usage.disk_kib <= run->claim->report.share.of[RESOURCE_DISK] + DISK_SLACK_KIB)
        return false;
    classad_reads_init(&reads);
    classad_reads_add(&reads, request, run->job);
    follows_usage = g_hash_table_contains(reads.my, classad_fold_name("DiskUsage"));
    classad_reads_clear(&reads);
    return !follows_usage;
}

/* The runs that have started and not ended. The caller unrefs the array. */
static GPtrArray *running(const struct slots *slots)
{
    GPtrArray *runs = g_ptr_array_new();
    GHashTableIter claims;
    void *claim;

    g_hash_table_iter_init(&claims, slots->claims);
    while (g_hash_table_iter_next(&claims, NULL, &claim)) {
        struct run *run = ((struct claim *)claim)->current;

        if (run && run->phase == RUN_LAUNCHED && run->started_wall_ms)
            g_ptr_array_add(runs, run);
    }
    return runs;
}

/* Negative if the jobs use more than the machine offers. */
static int64_t spare_memory_kib(const struct slots *slots, const GPtrArray *runs)
{
    int64_t spare_kib = machine_memory_kib(slots);

    for (guint i = 0; i < runs->len; i++) {
        const struct run *run = runs->pdata[i];

        spare_kib -= is_granted(run) ? run->usage.memory_kib : 0;
    }
    return spare_kib;
}

int64_t slots_used_disk_kib(const struct slots *slots)
{
    g_autoptr(GPtrArray) runs = running(slots);
    int64_t used_kib = 0;

    for (guint i = 0; i < runs->len; i++) {
        const struct run *run = runs->pdata[i];

        used_kib += MIN(run->usage.disk_kib, run->claim->report.share.of[RESOURCE_DISK]);
    }
    return used_kib;
}

/* One at a time, so that no more go than must. */
static void end_the_greediest(const GPtrArray *runs)
{
    struct run *greediest = NULL;
    int64_t greatest_excess_kib = 0;

    for (guint i = 0; i < runs->len; i++) {
        struct run *run = runs->pdata[i];
        int64_t excess_kib = run->usage.memory_kib - memory_share_kib(run);

        if (run->activity == ACTIVITY_KILLING)
            return;
        if (has_memory_limit(run) && excess_kib > greatest_excess_kib) {
            greediest = run;
            greatest_excess_kib = excess_kib;
        }
    }
    if (greediest)
        run_evict(greediest, OBSTACLE_MEMORY, true);
}

/* Measuring */

/* The disk is slow to measure, so that is done ever less often. */
static void measure(struct run *run, int64_t spare_kib, int64_t now_ms)
{
    const struct machine_offer *machine = &run->holder->slots->machine;
    bool with_disk = now_ms >= run->disk_due_ms;
    int64_t limit_kib = memory_share_kib(run);
    struct frame_buffer *out = run_tell_launcher(run, LAUNCH_MEASURE);

    if (!job_requests_memory(run->job))
        limit_kib = MAX(limit_kib, run->usage.memory_kib + spare_kib);
    frame_put_int(out, has_memory_limit(run) ? limit_kib : INT64_MAX);
    frame_put_int(out, with_disk);
    if (with_disk)
        run->disk_due_ms = now_ms + MIN((now_ms - run->launched_ms) / 4, machine->update_ms);
}

static bool has_grown(int64_t now, int64_t before)
{
    return now > before + before / 10;
}

/* Each report is a commit in the schedd. */
static bool is_worth_telling(const struct run *run, int64_t now_ms)
{
    return now_ms >= run->told_ms + run->holder->slots->machine.update_ms ||
           has_grown(run->usage.peak_memory_kib, run->told.peak_memory_kib) ||
           has_grown(run->usage.disk_kib, run->told.disk_kib);
}

static void tell_usage(struct run *run, int64_t now_ms)
{
    struct frame_buffer *out = holder_begin(run->holder, MSG_USAGE, false);

    run_id_put(out, run->id);
    usage_put(out, &run->usage);
    run->told = run->usage;
    run->told_ms = now_ms;
}

static struct run *find_running(const struct slots *slots, int64_t token)
{
    struct run *run = g_hash_table_lookup(slots->launched, &token);

    return run && run->claim && run->phase == RUN_LAUNCHED ? run : NULL;
}

void slots_measured(struct slots *slots, int64_t token, const struct usage *usage, int64_t now_ms)
{
    struct run *run = find_running(slots, token);
    enum obstacle outgrown = OBSTACLE_NONE;

    if (!run)
        return;
    run->usage = *usage;
    if (has_memory_limit(run) && job_requests_memory(run->job) &&
        usage->memory_kib > memory_share_kib(run))
        outgrown = OBSTACLE_MEMORY;
    else if (has_outgrown_disk(run))
        outgrown = OBSTACLE_DISK;
    if (run->holder->connected && (outgrown || is_worth_telling(run, now_ms)))
        tell_usage(run, now_ms);
    if (outgrown)
        run_evict(run, outgrown, true);
}

/* The owner's policy */

void run_report_suspension(const struct run *run)
{
    struct frame_buffer *out;

    if (!run->holder->connected || !run->suspension_wall_ms)
        return;
    out = holder_begin(run->holder, MSG_SUSPENDED, true);
    run_id_put(out, run->id);
    frame_put_int(out, run->suspended_processes);
    frame_put_int(out, run->suspension_wall_ms);
    holder_put_time(run->holder, out);
}

void slots_suspended(struct slots *slots, int64_t token, int processes, int64_t wall_ms)
{
    struct run *run = find_running(slots, token);

    if (!run)
        return;
    run->suspended_processes = processes;
    run->suspension_wall_ms = wall_ms;
    run_report_suspension(run);
    if (run->activity < ACTIVITY_VACATING)
        run_set_activity(run, processes ? ACTIVITY_SUSPENDED : ACTIVITY_BUSY, wall_ms);
}

static struct classad *slot_for_policy(const struct run *run, int64_t wall_ms)
{
    const struct machine_offer *machine = &run->holder->slots->machine;
    struct classad *slot = dynamic_slot_ad(machine->ad, &run->claim->report);

    classad_update(slot, machine->policy);
    classad_set_int(slot, "JobStart", run->started_wall_ms / 1000);
    classad_set_int(slot, "TotalJobRunTime", (wall_ms - run->started_wall_ms) / 1000);
    classad_set_int(slot, "EnteredCurrentActivity",
                    MAX(run->activity_wall_ms, run->started_wall_ms) / 1000);
    return slot;
}

static struct classad *job_for_policy(const struct run *run)
{
    struct classad *job = classad_new();

    classad_chain(job, run->job);
    classad_set_int(job, "JobCurrentStartDate", run->started_wall_ms / 1000);
    job_set_usage(job, &run->usage);
    return job;
}

static void apply_policy(struct run *run, int64_t wall_ms)
{
    struct classad *slot = slot_for_policy(run, wall_ms);
    struct classad *job = job_for_policy(run);
    struct spending spending = slots_spend(run->holder->slots, run->claim->report.owner);
    enum activity next = policy_judge(slot, job, run->activity);

    if (!purse_close(spending)) /* or a costly attribute would shield the job from the policy */
        next = MAX(run->activity, ACTIVITY_VACATING);
    classad_unref(job);
    classad_unref(slot);
    if (next == run->activity)
        return;
    if (next >= ACTIVITY_VACATING)
        run_evict(run, OBSTACLE_OWNER, next == ACTIVITY_KILLING);
    else
        frame_put_int(run_tell_launcher(run, LAUNCH_SUSPEND), next == ACTIVITY_SUSPENDED);
}

/* Polling */

bool slots_have_jobs(const struct slots *slots)
{
    return g_hash_table_size(slots->launched) > 0;
}

void slots_poll(struct slots *slots, const struct poll *poll)
{
    g_autoptr(GPtrArray) runs = running(slots);
    int64_t spare_kib =
        poll->memory_is_short ? -machine_memory_kib(slots) - 1 : spare_memory_kib(slots, runs);

    slots->polled_wall_ms = poll->wall_ms;
    slots->short_polls = spare_kib < 0 ? slots->short_polls + 1 : 0;
    if (slots->short_polls >= SHORT_POLLS_TO_ACT)
        end_the_greediest(runs);
    for (guint i = 0; i < runs->len; i++) {
        struct run *run = runs->pdata[i];

        if (poll->now_ms >= run->launched_ms + YOUNGEST_MEASURED_MS)
            measure(run, spare_kib, poll->now_ms);
        if (slots->machine.policy && is_granted(run))
            apply_policy(run, poll->wall_ms);
        else if (run->activity == ACTIVITY_SUSPENDED) /* by a policy that has been withdrawn */
            frame_put_int(run_tell_launcher(run, LAUNCH_SUSPEND), false);
    }
}
