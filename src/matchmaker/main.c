/* The matchmaker: connects the negotiator to the pool's startds, schedds and clients.
 *
 * It stores nothing. After a restart, startds report their machines and claims again, and schedds
 * their demands. */
#include <stdlib.h>

#include "base/clock.h"
#include "matchmaker/negotiator.h"
#include "wire/daemon.h"
#include "wire/server.h"

enum { CLOCK_WATCH_MS = 2000, SLOTS_A_PAGE = 500 };

struct matchmaker {
    struct daemon daemon;
    struct server *server;
    struct negotiator *negotiator;
    struct task *clock_watch;
    int64_t epoch;       /* counts the changes of what machines read */
    GHashTable *startds; /* host -> struct peer */
    GHashTable *schedds;
};

struct peer {
    struct matchmaker *matchmaker;
    struct conn *conn;
    char *host;
    GHashTable *summoned; /* the hosts that a schedd has jobs on, and no connection with */
};

static struct peer *peer_new(struct matchmaker *matchmaker, struct conn *conn, const char *host)
{
    struct peer *peer = g_new(struct peer, 1);

    *peer = (struct peer){ matchmaker, conn, g_strdup(host),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    return peer;
}

static void peer_free(void *context)
{
    struct peer *peer = context;

    conn_close(peer->conn);
    g_hash_table_unref(peer->summoned);
    g_free(peer->host);
    g_free(peer);
}

/* Startds */

static void send_grant(const char *host, const struct grant *grant, void *context)
{
    struct peer *startd = g_hash_table_lookup(((struct matchmaker *)context)->startds, host);

    grant_put(conn_begin(startd->conn, MSG_GRANT), grant);
}

static int on_machine(struct frame *in, void *context)
{
    struct peer *startd = context;
    struct machine_report report = machine_report_get(in);
    int rc = -1;

    if (!in->bad)
        rc = negotiator_set_machine(startd->matchmaker->negotiator, startd->host, &report);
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
    struct peer *startd = peer_new(matchmaker, conn, who->host);

    if (earlier)
        drop_startd(earlier);
    g_hash_table_insert(matchmaker->startds, startd->host, startd);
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
        rc = negotiator_set_demand(schedd->matchmaker->negotiator, schedd->host, &demand);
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
    struct peer *schedd = peer_new(matchmaker, conn, who->host);

    if (earlier)
        drop_schedd(earlier);
    g_hash_table_insert(matchmaker->schedds, schedd->host, schedd);
    conn_hand_over(conn, ROLE_SCHEDD, &handler, schedd);
    send_reads(NULL, schedd, matchmaker);
}

/* Clients */

static void send_slots(struct peer *client, const struct classad_expr *constraint,
                       const char *after)
{
    GPtrArray *slots = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    const struct machine *machine;

    while (slots->len < SLOTS_A_PAGE && after) {
        machine = negotiator_machine_after(client->matchmaker->negotiator, after);
        after = machine ? machine->host : NULL;
        if (machine)
            machine_list_slots(machine, slots);
    }
    for (guint i = 0; i < slots->len; i++) {
        if (!constraint || classad_expr_holds(constraint, slots->pdata[i], NULL))
            frame_put_ad(conn_begin(client->conn, MSG_SLOT_AD), slots->pdata[i]);
    }
    frame_put_string(conn_begin(client->conn, MSG_DONE), after);
    g_ptr_array_unref(slots);
}

static int on_list_slots(struct frame *in, void *context)
{
    struct peer *client = context;
    const char *text = frame_get_string(in);
    const char *after = frame_get_string(in);
    struct classad_expr *constraint = NULL;
    struct xp_error err;

    if (in->bad)
        return -1;
    if (*text && !(constraint = classad_expr_parse(text, CLASSAD_NEW, &err))) {
        xp_wrap(&err, "bad constraint");
        conn_send_error(client->conn, &err);
        return 0;
    }
    send_slots(client, constraint, after);
    classad_expr_unref(constraint);
    return 0;
}

static void welcome_client(struct conn *conn, const struct identity *who, void *context)
{
    static const struct conn_route routes[] = { { MSG_LIST_SLOTS, on_list_slots }, { 0 } };
    static const struct conn_handler handler = { routes, peer_free };

    conn_hand_over(conn, who->role, &handler, peer_new(context, conn, who->host));
}

static void watch_clock(void *context)
{
    negotiator_time_passed(((struct matchmaker *)context)->negotiator);
}

static void end_turn(void *context)
{
    struct matchmaker *matchmaker = context;

    negotiator_run(matchmaker->negotiator);
    if (negotiator_watches_clock(matchmaker->negotiator))
        task_by(matchmaker->clock_watch, xp_boot_ms() + CLOCK_WATCH_MS);
}

int main(void)
{
    static const struct daemon_hooks hooks = { 0 };
    static const struct negotiator_actions actions = { send_grant, publish_reads };
    static const struct server_door doors[] = {
        { ROLE_STARTD, welcome_startd },
        { ROLE_SCHEDD, welcome_schedd },
        { ROLE_CLIENT, welcome_client },
        { 0 },
    };
    static struct matchmaker matchmaker;
    struct daemon *daemon = &matchmaker.daemon;

    daemon_init(daemon, ROLE_MATCHMAKER, &hooks, &matchmaker);
    matchmaker.negotiator = negotiator_new(&actions, &matchmaker, daemon_first_serial());
    matchmaker.clock_watch = task_new(daemon->loop, watch_clock, &matchmaker);
    matchmaker.startds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, peer_free);
    matchmaker.schedds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, peer_free);
    matchmaker.server = server_new(daemon->loop, LISTEN_FD, &daemon->trust, doors, &matchmaker);
    loop_on_turn_end(daemon->loop, end_turn, &matchmaker);
    daemon_ready(daemon);
    loop_run(daemon->loop);
    return EXIT_SUCCESS;
}
