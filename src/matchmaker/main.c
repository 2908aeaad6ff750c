/* The matchmaker: connects the negotiator to the pool's startds and schedds, and to its ledger.
 *
 * After a restart, startds report their machines and claims again, and schedds their demands. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "matchmaker/matchmaker.h"

/* A crash forgives the usage of this long. */
enum { SAVE_INTERVAL_MS = 30 * 1000 };

struct peer *peer_new(struct matchmaker *matchmaker, struct conn *conn, const struct identity *who)
{
    struct peer *peer = g_new(struct peer, 1);

    *peer =
        (struct peer){ matchmaker,
                       conn,
                       g_strdup(who->host),
                       g_strdup(who->domain),
                       who->uid != REMOTE_UID,
                       .summoned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    return peer;
}

void peer_free(void *context)
{
    struct peer *peer = context;

    conn_close(peer->conn);
    task_free(peer->silence);
    g_hash_table_unref(peer->summoned);
    g_free(peer->host);
    g_free(peer->domain);
    g_free(peer);
}

/* Startds */

static void send_grant(const char *host, const struct grant *grant, void *context)
{
    struct peer *startd = g_hash_table_lookup(((struct matchmaker *)context)->startds, host);

    grant_put(conn_begin(startd->conn, MSG_GRANT), grant);
}

static void send_retire(const char *host, int64_t claim, int64_t run_time_s, void *context)
{
    struct peer *startd = g_hash_table_lookup(((struct matchmaker *)context)->startds, host);
    struct frame_buffer *out = conn_begin(startd->conn, MSG_RETIRE);

    frame_put_int(out, claim);
    frame_put_int(out, run_time_s);
}

static int on_machine(struct frame *in, void *context)
{
    struct peer *startd = context;
    struct machine_report report = machine_report_get(in);
    int rc = -1;

    if (!in->bad)
        rc = negotiator_set_machine(startd->matchmaker->negotiator, startd->host, &report);
    task_after(startd->silence, startd->matchmaker->lifetime_ms);
    if (rc == 0 && report.ad)
        conn_begin(startd->conn, MSG_MACHINE_KNOWN);
    classad_unref(report.ad);
    g_array_unref(report.claims);
    return rc;
}

static void drop_startd(void *context)
{
    struct peer *startd = context;

    negotiator_drop_machine(startd->matchmaker->negotiator, startd->host);
    g_hash_table_remove(startd->matchmaker->startds, startd->host);
}

static void drop_silent_startd(void *context)
{
    struct peer *startd = context;

    xp_log("dropping the machine %s, which has said nothing for %" PRId64 " s", startd->host,
           startd->matchmaker->lifetime_ms / 1000);
    drop_startd(startd);
}

static void pass_summons(void *host XP_UNUSED, void *from, void *to)
{
    struct peer *schedd = from;
    struct peer *startd = to;

    if (g_hash_table_contains(schedd->summoned, startd->host))
        frame_put_string(conn_begin(startd->conn, MSG_SUMMON), schedd->host);
}

static void welcome_startd(struct conn *conn, const struct identity *who, void *context)
{
    static const struct conn_route routes[] = { { MSG_MACHINE, on_machine }, { 0 } };
    static const struct conn_handler handler = { routes, drop_startd };
    struct matchmaker *matchmaker = context;
    struct peer *earlier = g_hash_table_lookup(matchmaker->startds, who->host);
    struct peer *startd = peer_new(matchmaker, conn, who);

    if (earlier)
        drop_startd(earlier);
    g_hash_table_insert(matchmaker->startds, startd->host, startd);
    startd->silence = task_new(matchmaker->daemon.loop, drop_silent_startd, startd);
    task_after(startd->silence, matchmaker->lifetime_ms);
    conn_hand_over(conn, ROLE_STARTD, &handler, startd);
    g_hash_table_foreach(matchmaker->schedds, pass_summons, startd);
}

/* Schedds */

static void send_reads(void *host XP_UNUSED, void *to, void *context)
{
    struct matchmaker *matchmaker = context;
    const struct machine_reads *reads = negotiator_reads(matchmaker->negotiator);
    struct frame_buffer *out = conn_begin(((struct peer *)to)->conn, MSG_READS);
    char **names = (char **)g_hash_table_get_keys_as_array(reads->names, NULL);

    frame_put_int(out, matchmaker->epoch);
    frame_put_int(out, reads->anything);
    frame_put_strings(out, names);
    g_free(names);
}

static void publish_reads(void *context)
{
    struct matchmaker *matchmaker = context;

    matchmaker->epoch++;
    g_hash_table_foreach(matchmaker->schedds, send_reads, matchmaker);
}

/* One from an earlier epoch may lack attributes that a machine reads; the schedd will repeat it. */
static int on_demand(struct frame *in, void *context)
{
    struct peer *schedd = context;
    int64_t epoch = frame_get_int(in);
    struct demand demand = demand_get(in);
    int rc = in->bad ? -1 : 0;

    if (rc == 0 && epoch == schedd->matchmaker->epoch)
        rc = negotiator_set_demand(schedd->matchmaker->negotiator, schedd->host, schedd->domain,
                                   &demand);
    classad_unref(demand.ad);
    return rc;
}

static int on_offered(struct frame *in, void *context)
{
    struct peer *schedd = context;
    int64_t claim = frame_get_int(in);

    if (in->bad)
        return -1;
    negotiator_claim_offered(schedd->matchmaker->negotiator, schedd->host, claim);
    return 0;
}

static int on_summon(struct frame *in, void *context)
{
    struct peer *schedd = context;
    const char *host = frame_get_string(in);
    bool wanted = frame_get_int(in);
    struct peer *startd = g_hash_table_lookup(schedd->matchmaker->startds, host);

    if (in->bad)
        return -1;
    if (wanted)
        g_hash_table_add(schedd->summoned, g_strdup(host));
    else
        g_hash_table_remove(schedd->summoned, host);
    if (startd)
        pass_summons(NULL, schedd, startd);
    return 0;
}

static void drop_schedd(void *context)
{
    struct peer *schedd = context;

    negotiator_drop_schedd(schedd->matchmaker->negotiator, schedd->host);
    g_hash_table_remove(schedd->matchmaker->schedds, schedd->host);
}

static void welcome_schedd(struct conn *conn, const struct identity *who, void *context)
{
    static const struct conn_route routes[] = {
        { MSG_DEMAND, on_demand },
        { MSG_OFFERED, on_offered },
        { MSG_SUMMON, on_summon },
        { 0 },
    };
    static const struct conn_handler handler = { routes, drop_schedd };
    struct matchmaker *matchmaker = context;
    struct peer *earlier = g_hash_table_lookup(matchmaker->schedds, who->host);
    struct peer *schedd = peer_new(matchmaker, conn, who);

    if (earlier)
        drop_schedd(earlier);
    g_hash_table_insert(matchmaker->schedds, schedd->host, schedd);
    conn_hand_over(conn, ROLE_SCHEDD, &handler, schedd);
    send_reads(NULL, schedd, matchmaker);
}

/* The ledger */

void matchmaker_write_accounts(struct matchmaker *matchmaker)
{
    ledger_save(matchmaker->db, negotiator_accounts(matchmaker->negotiator), xp_wall_ms() / 1000);
}

static void keep_claim(const char *host, const struct claim_report *claim, void *context)
{
    struct matchmaker *matchmaker = context;

    ledger_keep_claim(matchmaker->db, host, claim);
    matchmaker->must_commit = true;
}

static void forget_claim(const char *host, int64_t claim, void *context)
{
    ledger_forget_claim(((struct matchmaker *)context)->db, host, claim);
}

static void save(void *context)
{
    struct matchmaker *matchmaker = context;

    matchmaker_write_accounts(matchmaker);
    db_commit(matchmaker->db);
}

/* Turns */

/* All that is due is done at the end of the turn that this begins. */
static void on_alarm(void *context XP_UNUSED)
{
}

static void end_turn(void *context)
{
    struct matchmaker *matchmaker = context;
    int64_t next_ms = negotiator_run(matchmaker->negotiator);

    if (next_ms != INT64_MAX)
        task_by(matchmaker->alarm, next_ms);
    if (matchmaker->must_commit)
        db_commit(matchmaker->db);
    matchmaker->must_commit = false;
    if (negotiator_accounts(matchmaker->negotiator)->groups->root->held > 0 ||
        db_has_changes(matchmaker->db))
        task_by(matchmaker->save, xp_boot_ms() + SAVE_INTERVAL_MS);
}

static void take_settings(struct matchmaker *matchmaker)
{
    const struct daemon *daemon = &matchmaker->daemon;
    int64_t lifetime_s = config_int(daemon->config, "CLASSAD_LIFETIME");
    int64_t interval_s = config_int(daemon->config, "UPDATE_INTERVAL");

    matchmaker->lifetime_ms = MAX(lifetime_s, 2 * interval_s) * 1000;
    negotiator_set_rules(
        matchmaker->negotiator,
        sharing_rules_new(daemon->config, daemon->trust.domain, !daemon->trust.is_system));
}

/* A schedd of this host dials again if its users have changed their domain. */
static void reload(void *context)
{
    struct matchmaker *matchmaker = context;
    g_autoptr(GList) schedds = g_hash_table_get_values(matchmaker->schedds);

    for (GList *each = schedds; each; each = each->next) {
        struct peer *schedd = each->data;

        if (schedd->is_local && strcmp(schedd->domain, matchmaker->daemon.trust.domain) != 0)
            drop_schedd(schedd);
    }
    take_settings(matchmaker);
    daemon_ready(&matchmaker->daemon);
}

int main(void)
{
    static const struct daemon_hooks hooks = { .reload = reload };
    static const struct negotiator_actions actions = {
        xp_boot_ms, send_grant, send_retire, publish_reads, keep_claim, forget_claim,
    };
    static const struct server_door doors[] = {
        { ROLE_STARTD, welcome_startd },
        { ROLE_SCHEDD, welcome_schedd },
        { ROLE_CLIENT, clients_welcome },
        { 0 },
    };
    static struct matchmaker matchmaker;
    struct daemon *daemon = &matchmaker.daemon;

    daemon_init(daemon, ROLE_MATCHMAKER, &hooks, &matchmaker);
    matchmaker.negotiator = negotiator_new(&actions, &matchmaker, daemon_first_serial());
    matchmaker.alarm = task_new(daemon->loop, on_alarm, &matchmaker);
    matchmaker.save = task_new(daemon->loop, save, &matchmaker);
    matchmaker.startds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, peer_free);
    matchmaker.schedds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, peer_free);
    matchmaker.db = db_open(daemon->spool_dir, "accounts.db", daemon_fail);
    take_settings(&matchmaker);
    ledger_load(matchmaker.db, matchmaker.negotiator, xp_wall_ms() / 1000);
    matchmaker.server = server_new(daemon->loop, LISTEN_FD, &daemon->trust, doors, &matchmaker);
    loop_on_turn_end(daemon->loop, end_turn, &matchmaker);
    daemon_ready(daemon);
    loop_run(daemon->loop);
    save(&matchmaker);
    db_close(matchmaker.db);
    return EXIT_SUCCESS;
}
