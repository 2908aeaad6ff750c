/* global_course.c - the global manager's way through an attempt, from phase to phase. */
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "config/membership.h"
#include "job/job_attributes.h"
#include "job/managed.h"
#include "job/parallel.h"
#include "mpiexec/global.h"
#include "mpiexec/tls.h"

enum {
    LINGER_MS = 1000,      /* for other nodes that are about to end with node 0 */
    FAULT_GRACE_MS = 1000, /* between SIGTERM and SIGKILL, unless the job was asked to end */
};

void global_wake(struct global *global)
{
    task_by(global->alarm, 0);
}

static bool is_due(struct global *global)
{
    if (xp_boot_ms() >= global->due_ms)
        return true;
    task_by(global->alarm, global->due_ms);
    return false;
}

int global_open_to_site(struct global *global, int leader, struct xp_error *err)
{
    const char *host = layout_member(global->blueprint.layout, leader)->host;
    struct membership own;

    if (membership_load(&own, global->manager.pool_dir, err) == 0)
        global->roster.of[leader].contact =
            hub_contact(global->hub, strcmp(host, own.name) == 0, err);
    membership_clear(&own);
    return global->roster.of[leader].contact ? 0 : -1;
}

static void begin_native(struct global *global)
{
    struct xp_error err;

    global_open_streams(global, (const int64_t[2]){ 0 });
    for (int member = 0; member < global->roster.count && !global->judge.has_decided; member++) {
        if (global->roster.of[member].leader == member &&
            global_open_to_site(global, member, &err) < 0)
            judge_unrunnable(&global->judge, -1, OBSTACLE_PROGRAM, errno, err.text);
    }
}

void global_begin(struct global *global)
{
    const struct classad *job = global->blueprint.jobs->pdata[0];
    const struct layout *layout = global->blueprint.layout;
    g_autofree char *policy = classad_eval_string(job, "ParallelShutdownPolicy", NULL);

    global->phase = PHASE_MUSTERING;
    global->judge.layout = layout;
    global->judge.expects_mpi = classad_lookup(job, MPI_RANKS);
    global->judge.waits_for_all = policy && g_ascii_strcasecmp(policy, "WAIT_FOR_ALL") == 0;
    roster_init(&global->roster, layout);
    global->hub = hub_new(&(struct hub_place){
        .manager = &global->manager,
        .blueprint = &global->blueprint,
        .span = { 0, job_is_managed(job) ? PARALLEL_MOST_NODES : layout_member_count(layout) },
        .terms = { LEVEL_SITE, global->limit_ms, .secret = tls_new_secret() },
        .up = global_on_post,
        .context = global,
    });
    (job_is_managed(job) ? global_managed_begin : begin_native)(global);
}

static void start_native(struct global *global)
{
    g_autofree int *crowds = roster_crowds(&global->roster);

    for (int member = 0; member < layout_member_count(global->blueprint.layout); member++) {
        struct frame_buffer draft = post_draft_of(member, 0, POST_START, global->is_watched);

        frame_put_int(&draft, crowds[member]);
        hub_send(global->hub, &draft);
    }
}

static void start_if_mustered(struct global *global)
{
    if (global->managed ? !global_members_are_mustered(global)
                        : global->roster.ready < global->roster.count)
        return;
    (global->managed ? global_managed_start : start_native)(global);
    global->phase = PHASE_RUNNING;
    global_tell_tree(global);
}

/* The time that the launcher gives any job that it asks to end. */
static int64_t vacate_grace_ms(const struct global *global)
{
    const struct classad *job = global->blueprint.jobs->pdata[0];
    int64_t grace_s =
        classad_int_or(job, "JobMaxVacateTime", classad_int_or(job, "KillSigTimeout", -1));

    return 1000 * (grace_s < 0 ? config_int(global->manager.config, "KILLING_TIMEOUT")
                               : MIN(grace_s, INT32_MAX));
}

static bool lingers(struct global *global)
{
    if (!global->judge.verdict.is_unhurried ||
        global->judge.ended_ranks == global->blueprint.layout->ranks)
        return false;
    if (!global->due_ms)
        global->due_ms = xp_boot_ms() + LINGER_MS;
    return !is_due(global);
}

/* After a fault, a rank that not even SIGKILL ends is left to its own machine. */
static void end_ranks(struct global *global)
{
    const struct verdict *verdict = &global->judge.verdict;
    int64_t grace_ms =
        verdict->outcome.kind == OUTCOME_INTERRUPTED ? vacate_grace_ms(global) : FAULT_GRACE_MS;
    struct frame_buffer draft = post_draft_of(TO_MACHINES, 0, POST_END, verdict->signal);

    frame_put_int(&draft, grace_ms);
    frame_put_int(&draft, verdict->outcome.kind == OUTCOME_EXITED && !verdict->outcome.reason);
    hub_send(global->hub, &draft);
    global->due_ms =
        verdict->outcome.reason ? xp_boot_ms() + grace_ms + global->limit_ms : INT64_MAX;
    global->phase = PHASE_ENDING;
}

static void flush(struct global *global)
{
    const struct judge *judge = &global->judge;
    const struct outcome *outcome = &judge->verdict.outcome;

    if (global->managed)
        global_managed_flush(global);
    if (outcome->reason && outcome->kind != OUTCOME_UNRUNNABLE)
        sinks_say(global->sinks, outcome->reason);
    else if (outcome->kind == OUTCOME_EXITED && judge->expects_mpi && !judge->has_seen_mpi &&
             judge->layout->ranks > 1)
        sinks_say(global->sinks, "no rank called MPI_Init, so they ran as separate processes");
    sinks_sync(global->sinks);
    global->phase = PHASE_FLUSHING;
}

static enum manager_exit exit_for(const struct outcome *outcome, const struct classad *job)
{
    if (outcome->kind == OUTCOME_INTERRUPTED || outcome->kind == OUTCOME_UNRUNNABLE)
        return MANAGER_JOB_INTERRUPTED;
    return outcome->kind == OUTCOME_EXITED &&
                   outcome->code == classad_int_or(job, "JobSuccessExitCode", 0)
               ? MANAGER_JOB_SUCCEEDED
               : MANAGER_JOB_FAILED;
}

static void leave(struct global *global)
{
    struct frame_buffer draft =
        post_draft_of(TO_MACHINES, 0, POST_BYE,
                      exit_for(&global->judge.verdict.outcome, global->blueprint.jobs->pdata[0]));

    if (global->managed)
        global_managed_leave(global);
    hub_send(global->hub, &draft);
    global->phase = PHASE_LEAVING;
    global_tell_verdict(global);
}

void global_check_own_silence(struct global *global)
{
    int64_t now_ms = xp_boot_ms();

    if (global->phase == PHASE_RUNNING && now_ms - global->awake_ms > global->limit_ms)
        judge_own_silence(&global->judge);
    global->awake_ms = now_ms;
}

void global_advance(void *context)
{
    struct global *global = context;

    global_check_own_silence(global);
    if (global->phase == PHASE_MUSTERING && !global->judge.has_decided &&
        !sinks_are_busy(global->sinks))
        start_if_mustered(global);
    if (global->managed)
        global_managed_advance(global);
    if ((global->phase == PHASE_MUSTERING || global->phase == PHASE_RUNNING) &&
        global->judge.has_decided && !lingers(global))
        end_ranks(global);
    if (global->phase == PHASE_ENDING && (!roster_is_busy(&global->roster) || is_due(global)))
        flush(global);
    if (global->phase == PHASE_FLUSHING && !sinks_are_busy(global->sinks) &&
        !(global->managed && global_managed_is_busy(global)))
        leave(global);
    if (global->phase == PHASE_LEAVING && global->is_dismissed && !hub_has_children(global->hub))
        manager_exit(0);
}
