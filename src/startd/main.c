/* The startd: connects a machine's slots to the launcher, the matchmaker and the schedds.
 *
 * It stores nothing. The launcher has its runs, and hands them to the next startd. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/launch.h"
#include "base/log.h"
#include "startd/machine_ad.h"
#include "wire/link.h"
#include "wire/server.h"

struct startd {
    struct daemon daemon;
    struct classad *facts;
    struct slots *slots;
    struct link launcher;
    struct link matchmaker;
    struct link schedd;
    struct task *tick;
    struct task *sample;
    struct task *give_up;

    bool listed; /* the launcher has told of all its runs */
    bool stopping;
    bool vacating;
    bool owes_ready;
    int ads_unanswered;
};

/* What the slots do */

static struct frame_buffer *to_schedd(const char *name XP_UNUSED, int type, bool urgent,
                                      void *context)
{
    struct conn *conn = ((struct startd *)context)->schedd.conn;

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

/* The schedd */

static int on_run(struct frame *in, void *context)
{
    struct run_order order = { .claim = frame_get_int(in), .wall_ms = xp_wall_ms() };
    struct classad *cluster;

    order.id = run_id_get(in);
    order.lease_ms = frame_get_range(in, 1, INT64_MAX / 4);
    order.cluster = cluster = frame_get_ad(in);
    order.job = frame_get_ad(in);
    in->bad |= !order.job;
    if (!in->bad)
        slots_run(((struct startd *)context)->slots, HEAD_HOST, &order, xp_boot_ms());
    classad_unref(cluster);
    classad_unref(order.job);
    return in->bad ? -1 : 0;
}

static int on_kill(struct frame *in, void *context)
{
    struct run_id id = run_id_get(in);
    int signal = (int)frame_get_range(in, 0, NSIG - 1);
    int64_t grace_ms = frame_get_range(in, -1, INT64_MAX);

    if (in->bad)
        return -1;
    slots_kill(((struct startd *)context)->slots, HEAD_HOST, id, signal, grace_ms);
    return 0;
}

static int on_recall_or_recorded(struct frame *in, void *context)
{
    struct slots *slots = ((struct startd *)context)->slots;
    struct run_id id = run_id_get(in);

    if (in->bad)
        return -1;
    (in->type == MSG_RECALL ? slots_recall : slots_recorded)(slots, HEAD_HOST, id);
    return 0;
}

static int on_release(struct frame *in, void *context)
{
    int64_t claim = frame_get_int(in);

    if (in->bad)
        return -1;
    slots_release(((struct startd *)context)->slots, HEAD_HOST, claim);
    return 0;
}

static int on_renewed(struct frame *in, void *context)
{
    int64_t asked_ms = frame_get_range(in, 0, INT64_MAX);

    if (in->bad)
        return -1;
    slots_renewed(((struct startd *)context)->slots, HEAD_HOST, asked_ms, xp_boot_ms());
    return 0;
}

static void on_schedd_opened(void *context)
{
    slots_schedd_connected(((struct startd *)context)->slots, HEAD_HOST, xp_boot_ms());
}

static void on_schedd_closed(void *context)
{
    struct startd *startd = context;

    slots_schedd_lost(startd->slots, HEAD_HOST);
    if (!startd->daemon.supervisor) /* nobody will start another */
        loop_quit(startd->daemon.loop);
}

static bool reach(const char *name, void *context)
{
    static const struct conn_route routes[] = {
        { MSG_RUN, on_run },
        { MSG_RECORDED, on_recall_or_recorded },
        { MSG_RECALL, on_recall_or_recorded },
        { MSG_KILL, on_kill },
        { MSG_RELEASE, on_release },
        { MSG_RENEWED, on_renewed },
        { 0 },
    };
    static const struct link_handler handler = { routes, on_schedd_opened, on_schedd_closed };
    struct startd *startd = context;

    if (strcmp(name, HEAD_HOST) != 0)
        return false;
    if (!startd->schedd.handler)
        link_start(&startd->schedd, &startd->daemon, ROLE_SCHEDD, &handler, startd);
    return true;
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

static void report_to_matchmaker(struct startd *startd)
{
    struct machine_report report;

    if (slots_take_report(startd->slots, &report)) {
        machine_report_put(conn_begin(startd->matchmaker.conn, MSG_MACHINE), &report);
        startd->ads_unanswered += report.ad != NULL;
        g_array_unref(report.claims);
    }
    if (startd->owes_ready && startd->ads_unanswered == 0) {
        startd->owes_ready = false;
        daemon_ready(&startd->daemon);
    }
}

/* The launcher */

static int on_known(struct frame *in, void *context)
{
    int64_t token = frame_get_int(in);
    size_t size;
    const void *note = frame_get_bytes(in, &size);

    return in->bad ? -1 : slots_adopt(((struct startd *)context)->slots, token, note, size);
}

static int on_listed(struct frame *in XP_UNUSED, void *context)
{
    static const struct conn_route routes[] = {
        { MSG_GRANT, on_grant },
        { MSG_RETIRE, on_retire },
        { MSG_SUMMON, on_summon },
        { MSG_MACHINE_KNOWN, on_machine_known },
        { 0 },
    };
    static const struct link_handler handler = { routes, on_matchmaker_opened, NULL };
    struct startd *startd = context;

    startd->listed = true;
    slots_listed(startd->slots);
    if (startd->stopping)
        slots_stop(startd->slots, startd->vacating);
    link_start(&startd->matchmaker, &startd->daemon, ROLE_MATCHMAKER, &handler, startd);
    return 0;
}

static int on_started(struct frame *in, void *context)
{
    int64_t token = frame_get_int(in);
    int64_t wall_ms = frame_get_int(in);

    if (in->bad)
        return -1;
    slots_started(((struct startd *)context)->slots, token, wall_ms);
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

/* Its jobs died with it. The next startd learns so from the next launcher, as after any restart. */
static void on_launcher_closed(void *context XP_UNUSED)
{
    xp_log("lost the launcher; starting afresh");
    exit(EXIT_SUCCESS);
}

/* The supervisor, and time */

static void sample(void *context)
{
    struct startd *startd = context;
    const struct daemon *daemon = &startd->daemon;
    struct machine_offer offer = machine_sample(startd->facts, daemon->config, daemon->pool_dir);

    slots_set_machine(startd->slots, &offer);
    classad_unref(offer.ad);
    task_after(startd->sample, config_int(daemon->config, "UPDATE_INTERVAL") * 1000);
}

static void reload(void *context)
{
    struct startd *startd = context;

    sample(startd);
    slots_close_claims(startd->slots); /* they were granted under other settings */
    startd->owes_ready = true;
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
    if (startd->stopping && startd->listed && !slots_busy(startd->slots))
        loop_quit(startd->daemon.loop);
}

int main(void)
{
    static const struct daemon_hooks hooks = { reload, stop };
    static const struct slots_actions actions = { to_schedd, to_launcher, reach, wake };
    static const struct conn_route routes[] = {
        { LAUNCH_STARTED, on_started },
        { LAUNCH_ENDED, on_ended },
        { LAUNCH_KNOWN, on_known },
        { LAUNCH_LISTED, on_listed },
        { 0 },
    };
    static const struct link_handler handler = { routes, on_launcher_opened, on_launcher_closed };
    static struct startd startd = { .owes_ready = true };
    struct daemon *daemon = &startd.daemon;

    daemon_init(daemon, ROLE_STARTD, &hooks, &startd);
    startd.facts = machine_facts(daemon->spool_dir);
    startd.slots = slots_new(&actions, &startd);
    startd.tick = task_new(daemon->loop, tick, &startd);
    startd.sample = task_new(daemon->loop, sample, &startd);
    startd.give_up = task_new(daemon->loop, give_up, &startd);
    sample(&startd);
    link_start(&startd.launcher, daemon, ROLE_LAUNCHER, &handler, &startd);
    loop_on_turn_end(daemon->loop, end_turn, &startd);
    loop_run(daemon->loop);
    return EXIT_SUCCESS;
}
