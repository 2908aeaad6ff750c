/* The schedd: connects the queue to clients, startds, agents and the matchmaker.
 *
 * A turn's changes are one transaction, and nothing is handled or sent while it is committed. The
 * messages that arrive meanwhile make up the next turn, so the busier it is the larger the groups.
 */
#include <stdlib.h>

#include "base/clock.h"
#include "base/launch.h"
#include "base/log.h"
#include "match/purse.h"
#include "schedd/admission.h"
#include "schedd/agents.h"
#include "schedd/demands.h"
#include "schedd/dispatch.h"
#include "schedd/outbox.h"
#include "schedd/policy.h"
#include "schedd/sessions.h"
#include "schedd/tunnels.h"
#include "schedd/workflows.h"
#include "wire/link.h"
#include "wire/server.h"
#include "wire/workers.h"

enum { FEW_WRITES = 12, DAY_S = 24 * 60 * 60 };

struct program {
    struct daemon daemon;
    struct schedd schedd;
    struct server *server;
    struct tunnels *tunnels;
    struct workers *committer;
    struct link matchmaker;
    struct link launcher;
    struct task *alarm;
    bool is_draining;
    int64_t stop_began_ms; /* 0 until it is told to stop, and for as long as jobs may finish */
};

/* The world */

static void start_agent(uid_t uid, void *context)
{
    struct conn *launcher = ((struct program *)context)->launcher.conn;

    if (launcher)
        frame_put_int(conn_begin(launcher, LAUNCH_AGENT), uid);
}

static void wake(int64_t at_ms, void *context)
{
    task_by(((struct program *)context)->alarm, at_ms);
}

/* All that is due is done at the end of the turn that this begins. */
static void on_alarm(void *context XP_UNUSED)
{
}

/* Peers */

static struct schedd *schedd_of(void *program)
{
    return &((struct program *)program)->schedd;
}

static void welcome_client(struct conn *conn, const struct identity *who, void *context)
{
    const struct trust *trust = &((struct program *)context)->daemon.trust;
    struct xp_error err;
    bool may_submit = false;
    g_autofree char *owner = trust_owner(trust, who->uid, &may_submit, &err);
    struct session *session;

    if (!owner) {
        xp_log("%s", err.text);
        conn_close(conn);
        return;
    }
    session = sessions_welcome(schedd_of(context), conn, who->uid, owner);
    session->is_administrator = who->role == ROLE_ADMINISTRATOR;
    session->may_submit = may_submit;
    conn_hand_over(conn, who->role, &sessions_client_handler, session);
}

static void welcome_startd(struct conn *conn, const struct identity *who, void *context)
{
    conn_hand_over(conn, ROLE_STARTD, &dispatch_startd_handler,
                   dispatch_welcome_startd(schedd_of(context)->dispatch, conn, who->host));
}

static void welcome_agent(struct conn *conn, const struct identity *who, void *context)
{
    conn_hand_over(conn, ROLE_AGENT, &agents_handler,
                   agents_welcome(schedd_of(context)->agents, conn, who->uid));
}

static void welcome_steward(struct conn *conn, const struct identity *who, void *context)
{
    conn_hand_over(conn, ROLE_STEWARD, &workflows_steward_handler,
                   workflows_welcome_steward(schedd_of(context)->workflows, conn, who->uid));
}

static void welcome_manager(struct conn *conn, const struct identity *who, void *context)
{
    conn_hand_over(conn, ROLE_MANAGER, &dispatch_manager_handler,
                   dispatch_welcome_manager(schedd_of(context)->dispatch, conn, who->uid));
}

static void welcome_tunnel(struct conn *conn, const struct identity *who, void *context)
{
    tunnels_welcome(((struct program *)context)->tunnels, conn, who);
}

static int on_reads(struct frame *in, void *context)
{
    return demands_take_reads(((struct program *)context)->schedd.demands, in);
}

static void on_matchmaker_changed(void *context)
{
    struct program *program = context;

    demands_set_conn(program->schedd.demands, program->matchmaker.conn);
}

/* Leaving the matchmaker withdraws the demands. */
static void seek_claims(struct program *program, bool seeks)
{
    static const struct conn_route routes[] = { { MSG_READS, on_reads }, { 0 } };
    static const struct link_handler handler = { routes, on_matchmaker_changed,
                                                 on_matchmaker_changed };

    if (seeks == (program->matchmaker.dial != NULL))
        return;
    if (seeks) {
        link_start(&program->matchmaker, &program->daemon, HEAD_HOST, ROLE_MATCHMAKER, &handler,
                   program);
    } else {
        link_stop(&program->matchmaker);
        on_matchmaker_changed(program);
    }
}

static void on_launcher_opened(void *context)
{
    agents_ask_again(schedd_of(context)->agents);
}

static void connect_peers(struct program *program)
{
    static const struct server_door doors[] = {
        { ROLE_CLIENT, welcome_client },   { ROLE_STARTD, welcome_startd },
        { ROLE_AGENT, welcome_agent },     { ROLE_TUNNEL, welcome_tunnel },
        { ROLE_COURIER, welcome_tunnel },  { ROLE_STEWARD, welcome_steward },
        { ROLE_MANAGER, welcome_manager }, { 0 },
    };
    static const struct conn_route no_routes[] = { { 0 } };
    static const struct link_handler launcher = { no_routes, on_launcher_opened, NULL };
    struct daemon *daemon = &program->daemon;

    program->tunnels = tunnels_new(&program->schedd);
    program->server = server_new(daemon->loop, LISTEN_FD, &daemon->trust, doors, program);
    link_start(&program->launcher, daemon, NULL, ROLE_LAUNCHER, &launcher, program);
}

/* Turns */

static void commit(void *context)
{
    db_commit(((struct program *)context)->schedd.db);
}

static void resume(void *context)
{
    loop_resume(((struct program *)context)->daemon.loop);
}

/* A thread lets a busy loop read on, but handing over and back would slow a lone job's steps. */
static void commit_turn(struct program *program)
{
    if (db_count_writes(program->schedd.db) <= FEW_WRITES) {
        commit(program);
        wake(0, program); /* a commit is always followed by a turn */
        return;
    }
    loop_pause(program->daemon.loop);
    workers_run(program->committer, commit, resume, program);
}

/* What is left is safe in the database, but users expect a stopped pool's logs to be complete. */
static bool may_exit(struct program *program)
{
    struct schedd *schedd = &program->schedd;
    int64_t patience_ms = daemon_stop_patience_ms(program->daemon.config);

    if (dispatch_has_attempts(schedd->dispatch, true) || outbox_is_busy(schedd->outbox))
        return schedd_is_due(schedd, program->stop_began_ms + patience_ms);
    return !dispatch_has_attempts(schedd->dispatch, false) ||
           schedd_is_due(schedd, program->stop_began_ms + STOP_GLANCE_MS);
}

static void end_turn(void *context)
{
    struct program *program = context;

    schedd_end_turn(&program->schedd);
    seek_claims(program, !program->is_draining && !program->schedd.refusal);
    tunnels_announce(program->tunnels);
    if (program->is_draining && !program->stop_began_ms &&
        !dispatch_has_attempts(program->schedd.dispatch, false) &&
        !workflows_have_errands(program->schedd.workflows))
        program->stop_began_ms = xp_boot_ms();
    if (db_has_changes(program->schedd.db) && dispatch_puts_off_commit(program->schedd.dispatch)) {
        loop_prolong_turn(program->daemon.loop);
    } else if (db_has_changes(program->schedd.db)) {
        commit_turn(program);
    } else if (program->stop_began_ms && may_exit(program)) {
        loop_quit(program->daemon.loop);
    }
}

/* The supervisor */

static void reload(void *context)
{
    struct program *program = context;
    struct schedd_settings *settings = &program->schedd.settings;
    const struct config *config = program->daemon.config;

    classad_expr_unref(settings->start_local);
    classad_expr_unref(settings->start_scheduler);
    admission_free(settings->admission);
    policy_set_site_rules(program->schedd.policy, site_rules_new(config));
    *settings = (struct schedd_settings){
        .default_lease_ms = config_int(config, "JOB_DEFAULT_LEASE_DURATION") * 1000,
        .policy_interval_ms = config_int(config, "PERIODIC_EXPR_INTERVAL") * 1000,
        .heartbeat_limit_ms = config_int(config, "MPI_HEARTBEAT_LIMIT") * 1000,
        .pool_host = program->daemon.trust.membership.name,
        .uid_domain = program->daemon.trust.domain,
        .mail_command = config_string(config, "MAIL"),
        .start_local = config_expr(config, "START_LOCAL_UNIVERSE"),
        .start_scheduler = config_expr(config, "START_SCHEDULER_UNIVERSE"),
        .admission = admission_new(config),
        .request_bytes = config_int(config, "MAX_REQUEST_MEMORY_PER_USER") << 20,
        .view_bytes = config_int(config, "MAX_MATCH_MEMORY_PER_USER") << 20,
        .history_jobs = config_int(config, "MAX_HISTORY_JOBS"),
        .history_s = config_int(config, "MAX_HISTORY_DAYS") * DAY_S,
        .reserve_bytes = config_int(config, "QUEUE_DISK_RESERVE") << 20,
        .spool_dir = program->daemon.spool_dir,
    };
    program->schedd.retention.due_ms = 0;
    program->schedd.room_look_ms = 0;
    daemon_ready(&program->daemon);
}

static void stop(enum stop_mode mode, void *context)
{
    struct program *program = context;

    seek_claims(program, false);
    program->is_draining = true;
    workflows_drain(program->schedd.workflows);
    if (mode == STOP_PEACEFUL) {
        dispatch_drain(program->schedd.dispatch);
        return;
    }
    if (!program->stop_began_ms)
        program->stop_began_ms = xp_boot_ms();
    dispatch_stop(program->schedd.dispatch);
}

int main(void)
{
    static const struct daemon_hooks hooks = { reload, stop };
    static const struct schedd_world world = {
        xp_boot_ms, xp_wall_ms,  conn_begin, conn_has_room,
        conn_close, start_agent, wake,       conn_send_early,
    };
    static struct program program;
    struct daemon *daemon = &program.daemon;

    daemon_init(daemon, ROLE_SCHEDD, &hooks, &program);
    classad_meter.stray_steps = PURSE_STRAY_STEPS;
    program.alarm = task_new(daemon->loop, on_alarm, &program);
    program.committer = workers_new(daemon->loop, 1);
    program.schedd = (struct schedd){
        .world = &world,
        .context = &program,
        .host_name = g_get_host_name(),
        .next_serial = daemon_first_serial(),
        .db = db_open(daemon->spool_dir, "queue.db", daemon_fail),
    };
    schedd_open(&program.schedd);
    connect_peers(&program);
    reload(&program);
    loop_on_turn_end(daemon->loop, end_turn, &program);
    loop_run(daemon->loop);
    db_close(program.schedd.db);
    return EXIT_SUCCESS;
}
