#include "simulation/scenario.h"

#include "base/channel.h"
#include "config/membership.h"
#include "simulation/blows.h"
#include "simulation/chance.h"
#include "simulation/excuses.h"
#include "simulation/faults.h"
#include "simulation/moments.h"
#include "simulation/os/accounts.h"
#include "simulation/os/socket.h"
#include "simulation/os/stand_in.h"
#include "simulation/pool.h"
#include "simulation/promises.h"
#include "simulation/story.h"
#include "simulation/tally.h"
#include "simulation/users.h"

/* A retry may rule out a host whose date is behind for 20 minutes. */
#define PATIENCE_US (1500 * SECOND)

static int64_t storm_ends_us;
static enum work_kind usual_kind;

/* The storm */

static enum work_kind choose_kind(void)
{
    static const enum work_kind kinds[] = { WORK_SHORT_SWEEP, WORK_SHORT_SWEEP, WORK_LONG_SWEEP,
                                            WORK_LONG_SWEEP,  WORK_LONG_SWEEP,  WORK_WORKFLOW,
                                            WORK_WORKFLOW,    WORK_GANG,        WORK_GANG,
                                            WORK_MANAGED,     WORK_MANAGED,     WORK_LOCAL,
                                            WORK_FLOW,        WORK_FLOW };

    return CHANCE_OF(kinds);
}

static void resume_if_it_fails(struct work *work)
{
    const struct job *job = work->cluster->jobs->pdata[0];

    while (!job->is_recorded && world_now_us < storm_ends_us)
        process_sleep(SECOND);
    if (!job->is_recorded || job->result != RESULT_IS_FAILURE)
        return;
    work->is_sent_again = true;
    if (process_await(user_submit(work)) == 0)
        TALLY("Workflow: it was resumed from its rescue file");
}

static void meddle_with_flow(struct work *work)
{
    int choice = chance_below(12);

    if (choice < 2)
        user_meddle(work->cluster->jobs->pdata[0])->parent = NULL;
    else if (choice < 4)
        blows_strike_schedd(work->host);
}

/* It is over sooner than most work, and has more states to be caught in, so it gets further blows.
 */
static void follow_flow(struct work *work)
{
    enum { MOST_RESUMPTIONS = 3 };

    for (int resumptions = 0;; resumptions++) {
        const struct job *job = work->cluster->jobs->pdata[0];

        while (!job->is_recorded && world_now_us < storm_ends_us) {
            if (moment_await(SECOND).job && !job->is_recorded)
                meddle_with_flow(work);
        }
        if (!job->is_recorded || work->has_result || resumptions == MOST_RESUMPTIONS)
            return;
        work->is_sent_again = true;
        if (process_await(user_submit(work)) != 0)
            return;
        if (job->result == RESULT_IS_REMOVAL)
            TALLY("Flow: it was resumed after its removal");
        else
            TALLY("Flow: it was resumed after it failed");
    }
}

static int submit_some_time(int argc UNUSED, char **argv UNUSED)
{
    struct process *command;
    struct work *work;

    process_sleep(chance_scaled(10 * MILLISECOND, storm_ends_us / 2));
    work = work_new(chance_one_in(2) ? usual_kind : choose_kind());
    command = user_submit(work);
    if (chance_one_in(4))
        blows_strike_schedd(work->host);
    if (process_await(command) != 0)
        return 0;
    if (work->kind == WORK_WORKFLOW)
        resume_if_it_fails(work);
    if (work->kind == WORK_FLOW)
        follow_flow(work);
    return 0;
}

static int64_t until_next_us(void)
{
    return chance_scaled(100 * MILLISECOND, 10 * SECOND);
}

static int bring_faults(int argc UNUSED, char **argv UNUSED)
{
    for (int64_t left = chance_between(0, 10); left > 0 && world_now_us < storm_ends_us; left--) {
        struct host *host = moment_await(until_next_us()).host;

        do /* some harm takes two */
            faults_strike(host);
        while (chance_one_in(4));
    }
    return 0;
}

static int meddle(int argc UNUSED, char **argv UNUSED)
{
    for (int64_t left = chance_between(-4, 8); left > 0 && world_now_us < storm_ends_us; left--) {
        struct job *job = moment_await(until_next_us()).job;

        if (job && chance_one_in(4)) /* for a node's job, that is its workflow */
            job = job->cluster->work->cluster->jobs->pdata[0];
        if (job)
            user_meddle(job)->parent = NULL;
    }
    return 0;
}

static void weather_storm(void)
{
    static const struct program submitter = { "submitter", .main = submit_some_time };
    static const struct program saboteur = { "saboteur", .main = bring_faults };
    static const struct program meddler = { "meddler", .main = meddle };
    g_autoptr(GPtrArray) actors = g_ptr_array_new();

    storm_ends_us = chance_between(5 * SECOND, 40 * SECOND);
    usual_kind = choose_kind();
    faults_choose();
    for (int64_t left = chance_between(1, 4); left > 0; left--)
        g_ptr_array_add(actors, process_start(&submitter, NULL));
    g_ptr_array_add(actors, process_start(&saboteur, NULL));
    g_ptr_array_add(actors, process_start(&saboteur, NULL));
    g_ptr_array_add(actors, process_start(&meddler, NULL));
    for (guint i = 0; i < actors->len; i++)
        process_await(actors->pdata[i]);
    process_sleep(chance_scaled(MILLISECOND, 3 * SECOND)); /* for traps that are still set */
    faults_end();
}

/* The calm, in which all work must end */

static bool is_done(const struct job *job)
{
    return job->is_recorded && !job->is_queued &&
           (job->is_logged_as_ended || job->cluster->is_workflow);
}

/* Returns a job that has not ended, or NULL. */
static const struct job *release_held(void)
{
    const struct job *unfinished = NULL;
    bool has_held[MOST_HOSTS] = { 0 };

    for (guint i = 0; ledger_jobs && i < ledger_jobs->len; i++) {
        const struct job *job = ledger_jobs->pdata[i];

        has_held[job->cluster->host - hosts] |= job->state == JOB_HELD || job->state == JOB_PAUSED;
        if (!is_done(job))
            unfinished = job;
    }
    for (int i = 0; i < host_count; i++) {
        if (has_held[i])
            process_await(user_release_all(&hosts[i]));
    }
    return unfinished;
}

static void await_all_jobs(void)
{
    int64_t until_us = world_now_us + PATIENCE_US;

    for (const struct job *job; (job = release_held()); process_sleep(SECOND)) {
        if (world_now_us > until_us)
            story_fail("job " JOB_FORMAT " never ends%s; its state is %d", JOB_PARTS(job),
                       job->is_recorded ? " in its event log" : "", job->state);
    }
}

static void await_no_claims(void)
{
    for (int64_t until_us = world_now_us + 30 * SECOND; promises_see_claims();
         process_sleep(100 * MILLISECOND)) {
        if (world_now_us > until_us)
            story_fail("a claim or a run outlasts all jobs");
    }
}

/* It asks as a new startd would. */
static int inspect_launcher(int argc UNUSED, char **argv UNUSED)
{
    struct channel launcher = { .fd = socket_connect(self->host, "launcher") };
    struct frame first = { 0 };

    frame_begin(&launcher.out, LAUNCH_ATTACH);
    channel_flush(&launcher);
    while (channel_next(&launcher, &first, NULL) == 0 && channel_fill(&launcher) == 0)
        continue;
    if (first.type != LAUNCH_LISTED)
        story_fail("the launcher keeps a run after all jobs have ended");
    return 0;
}

static void check_launchers(void)
{
    static const struct program inspector = { "inspector", .main = inspect_launcher };

    self->uid = DAEMON_UID;
    for (int i = 0; i < host_count; i++)
        process_await(process_start(&inspector, &hosts[i]));
}

static int direct(int argc UNUSED, char **argv UNUSED)
{
    pool_start();
    weather_storm();
    await_all_jobs();
    if (process_await(user_submit(work_new(WORK_PROBE))) != 0)
        story_fail("a submit is refused after the faults");
    await_all_jobs();
    await_no_claims();
    process_sleep(3 * SECOND);
    check_launchers();
    return 0;
}

void scenario_run(guint32 seed)
{
    static const struct program director = { "director", .main = direct };

    chance_seed(seed);
    processes_run_until_end_of(process_start(&director, NULL));
}
