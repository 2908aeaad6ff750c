/* The startd: connects a machine's slots to the launcher, the matchmaker and the schedds.
 *
 * It stores only an order to drain, and what jobs have set. The launcher has its runs, and hands
 * them to the next startd. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/launch.h"
#include "base/log.h"
#include "base/process.h"
#include "match/purse.h"
#include "startd/agents.h"
#include "startd/callers.h"
#include "startd/drain.h"
#include "startd/sampler.h"
#include "startd/schedds.h"
#include "startd/value_log.h"

/* How long a member's start waits for a head that may be out of reach. */
enum { HEAD_PATIENCE_MS = 5000 };

/* What the slots do */

static struct frame_buffer *to_schedd(const char *name, int type, bool urgent, void *context)
{
    struct conn *conn = schedds_conn(((struct startd *)context)->schedds, name);

    return urgent ? conn_begin(conn, type) : conn_begin_unhurried(conn, type);
}

static struct frame_buffer *to_launcher(int type, void *context)
{
    return conn_begin(((struct startd *)context)->launcher.conn, type);
}

static void wake(int64_t at_ms, void *context)
{
    task_by(((struct startd *)context)->tick, at_ms);
}

static void reach(const char *name, void *context)
{
    schedds_reach(((struct startd *)context)->schedds, name);
}

static void stage(uid_t uid, const struct stage_order *order, void *context)
{
    agents_stage(((struct startd *)context)->agents, uid, order);
}

static void unstage(uid_t uid, int64_t token, void *context)
{
    agents_unstage(((struct startd *)context)->agents, uid, token);
}

static int log_values(const struct frame_buffer *records, bool replaces, void *context,
                      struct xp_error *err)
{
    return value_log_write(((struct startd *)context)->value_log, records, replaces, err);
}

/* The matchmaker */

static int on_grant(struct frame *in, void *context)
{
    struct grant grant = grant_get(in);

    if (!in->bad)
        slots_grant(((struct startd *)context)->slots, &grant, xp_boot_ms(), xp_wall_ms());
    classad_unref(grant.class_ad);
    return in->bad ? -1 : 0;
}

static int on_retire(struct frame *in, void *context)
{
    int64_t claim = frame_get_int(in);
    int64_t run_time_s = frame_get_range(in, -1, INT32_MAX);

    if (in->bad)
        return -1;
    slots_retire(((struct startd *)context)->slots, claim, run_time_s * 1000, xp_boot_ms());
    return 0;
}

static int on_summon(struct frame *in, void *context)
{
    reach(frame_get_string(in), context);
    return 0;
}

static int on_machine_known(struct frame *in XP_UNUSED, void *context)
{
    ((struct startd *)context)->ads_unanswered--;
    return 0;
}

static void on_matchmaker_opened(void *context)
{
    struct startd *startd = context;

    startd->ads_unanswered = 0;
    slots_matchmaker_connected(startd->slots);
}

static void say_ready(void *context)
{
    struct startd *startd = context;

    if (startd->owes_ready)
        daemon_ready(&startd->daemon);
    startd->owes_ready = false;
}

static void await_matchmaker(struct startd *startd)
{
    const struct membership *membership = &startd->daemon.trust.membership;

    startd->owes_ready = true;
    if (!membership_is_head(membership))
        task_after(startd->ready_anyway, membership->roles & HOST_EXECUTES ? HEAD_PATIENCE_MS : 0);
}

/* A job that began before the GPUs are known would not be kept from them. */
static void report_to_matchmaker(struct startd *startd)
{
    struct machine_report report;

    if (!sampler_is_ready(startd->sampler))
        return;
    if (slots_take_report(startd->slots, &report)) {
        machine_report_put(conn_begin(startd->matchmaker.conn, MSG_MACHINE), &report);
        startd->ads_unanswered += report.ad != NULL;
        g_array_unref(report.claims);
    }
    if (startd->ads_unanswered == 0)
        say_ready(startd);
}

/* Callers, who wait until the launcher has told of its runs */

static void welcome_agent(struct conn *conn, const struct identity *who, void *context)
{
    agents_welcome(((struct startd *)context)->agents, conn, who);
}

static void open_doors(struct startd *startd)
{
    static const struct server_door doors[] = {
        { ROLE_CLIENT, callers_welcome },
        { ROLE_AGENT, welcome_agent },
        { ROLE_COURIER, welcome_agent },
        { 0 },
    };

    startd->server =
        server_new(startd->daemon.loop, LISTEN_FD, &startd->daemon.trust, doors, startd);
}

/* The launcher */

static int on_known(struct frame *in, void *context)
{
    struct startd *startd = context;
    int64_t token = frame_get_int(in);
    size_t size;
    const void *note = frame_get_bytes(in, &size);
    const char *job_ad = frame_get_string(in);

    return in->bad || startd->listed ? -1 : slots_adopt(startd->slots, token, note, size, job_ad);
}

static void recover_values(const struct startd *startd)
{
    g_autoptr(GBytes) log = value_log_read(startd->value_log);

    slots_recover_values(startd->slots, g_bytes_get_data(log, NULL), g_bytes_get_size(log));
}

static int on_listed(struct frame *in XP_UNUSED, void *context)
{
    static const struct conn_route routes[] = {
        { MSG_GRANT, on_grant },
        { MSG_RETIRE, on_retire },
        { MSG_SUMMON, on_summon },
        { MSG_DRAIN, drain_on_order },
        { MSG_MACHINE_KNOWN, on_machine_known },
        { 0 },
    };
    static const struct link_handler handler = { routes, on_matchmaker_opened, NULL };
    struct startd *startd = context;
    const struct membership *membership = &startd->daemon.trust.membership;

    if (startd->listed)
        return -1;
    startd->listed = true;
    recover_values(startd);
    slots_listed(startd->slots);
    drain_resume(startd);
    open_doors(startd);
    if (startd->stopping)
        slots_stop(startd->slots, startd->vacating);
    if (membership->roles & HOST_SUBMITS)
        reach(membership->name, startd);
    if (membership->roles & HOST_EXECUTES)
        link_start(&startd->matchmaker, &startd->daemon, HEAD_HOST, ROLE_MATCHMAKER, &handler,
                   startd);
    return 0;
}

static int on_prepared(struct frame *in, void *context)
{
    int64_t token = frame_get_int(in);

    if (in->bad)
        return -1;
    slots_prepared(((struct startd *)context)->slots, token, xp_boot_ms());
    return 0;
}

static int on_started(struct frame *in, void *context)
{
    int64_t token = frame_get_int(in);
    int64_t wall_ms = frame_get_int(in);

    if (in->bad)
        return -1;
    slots_started(((struct startd *)context)->slots, token, wall_ms);
    sampler_watch_jobs(((struct startd *)context)->sampler);
    return 0;
}

static int on_usage(struct frame *in, void *context)
{
    int64_t token = frame_get_int(in);
    struct usage usage = usage_get(in);

    if (in->bad)
        return -1;
    slots_measured(((struct startd *)context)->slots, token, &usage, xp_boot_ms());
    return 0;
}

static int on_suspended(struct frame *in, void *context)
{
    int64_t token = frame_get_int(in);
    int processes = (int)frame_get_range(in, 0, INT32_MAX);
    int64_t wall_ms = frame_get_int(in);

    if (in->bad)
        return -1;
    slots_suspended(((struct startd *)context)->slots, token, processes, wall_ms);
    return 0;
}

static int on_ended(struct frame *in, void *context)
{
    int64_t token = frame_get_int(in);
    struct outcome outcome;

    outcome_get(in, &outcome);
    if (in->bad)
        return -1;
    slots_ended(((struct startd *)context)->slots, token, &outcome, xp_boot_ms());
    return 0;
}

static void on_launcher_opened(void *context)
{
    conn_begin(((struct startd *)context)->launcher.conn, LAUNCH_ATTACH);
}

/* Its jobs died with it. The next startd learns so from the next launcher, as after any restart.
 * Their children are for the supervisor to kill, but that may be dying too. */
static void on_launcher_closed(void *context)
{
    xp_log("lost the launcher; starting afresh");
    process_kill_pools(((struct startd *)context)->daemon.pool_dir);
    exit(EXIT_SUCCESS);
}

/* The supervisor, and time */

static void reload(void *context)
{
    struct startd *startd = context;

    sampler_reload(startd->sampler);
    slots_close_claims(startd->slots); /* they were granted under other settings */
    agents_trim_cache(startd->agents);
    await_matchmaker(startd);
}

static void stop(enum stop_mode mode, void *context)
{
    struct startd *startd = context;
    int64_t patience_ms = daemon_stop_patience_ms(startd->daemon.config);

    startd->stopping = true;
    startd->vacating |= mode == STOP_VACATE;
    if (startd->listed)
        slots_stop(startd->slots, startd->vacating);
    if (!startd->listed && !startd->daemon.supervisor) /* the launcher may have gone already */
        patience_ms = STOP_GLANCE_MS;
    if (startd->vacating)
        task_by(startd->give_up, xp_boot_ms() + patience_ms);
}

static void give_up(void *context)
{
    xp_log("stopping before the end of each job is recorded; those jobs will run again");
    loop_quit(((struct startd *)context)->daemon.loop);
}

static void tick(void *context)
{
    slots_tick(((struct startd *)context)->slots, xp_boot_ms());
}

static void end_turn(void *context)
{
    struct startd *startd = context;

    if (startd->matchmaker.conn)
        report_to_matchmaker(startd);
    if ((startd->stopping && startd->listed && !slots_busy(startd->slots)) ||
        (startd->is_deserted && !slots_have_processes(startd->slots)))
        loop_quit(startd->daemon.loop);
}

int main(void)
{
    static const struct daemon_hooks hooks = { reload, stop };
    static const struct slots_actions actions = { to_schedd,  to_launcher,    reach,
                                                  wake,       stage,          unstage,
                                                  xp_wall_ms, callers_answer, log_values };
    static const struct conn_route routes[] = {
        { LAUNCH_STARTED, on_started },
        { LAUNCH_ENDED, on_ended },
        { LAUNCH_PREPARED, on_prepared },
        { LAUNCH_KNOWN, on_known },
        { LAUNCH_LISTED, on_listed },
        { LAUNCH_USAGE, on_usage },
        { LAUNCH_SUSPENDED, on_suspended },
        { LAUNCH_IDENTIFIED, callers_on_identified },
        { 0 },
    };
    static const struct link_handler handler = { routes, on_launcher_opened, on_launcher_closed };
    static struct startd startd;
    struct daemon *daemon = &startd.daemon;

    prctl(PR_SET_PDEATHSIG, SIGCONT); /* it may be the last that can end the jobs */
    daemon_init(daemon, ROLE_STARTD, &hooks, &startd);
    classad_meter.stray_steps = PURSE_STRAY_STEPS;
    startd.users = users_new(&daemon->trust);
    startd.slots = slots_new(&actions, &startd, startd.users, daemon->trust.membership.name);
    startd.value_log = value_log_new(daemon->spool_dir);
    startd.schedds = schedds_new(&startd);
    startd.agents = agents_new(&startd);
    startd.tick = task_new(daemon->loop, tick, &startd);
    startd.give_up = task_new(daemon->loop, give_up, &startd);
    startd.ready_anyway = task_new(daemon->loop, say_ready, &startd);
    startd.sampler = sampler_new(&startd);
    await_matchmaker(&startd);
    link_start(&startd.launcher, daemon, NULL, ROLE_LAUNCHER, &handler, &startd);
    loop_on_turn_end(daemon->loop, end_turn, &startd);
    loop_run(daemon->loop);
    prctl(PR_SET_PDEATHSIG, 0); /* as waker_stop() does */
    return EXIT_SUCCESS;
}
