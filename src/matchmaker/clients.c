/* clients.c - what people ask of the matchmaker. */
#include <string.h>

#include "classad/meter.h"
#include "classad/overlay.h"
#include "job/job_selection.h"
#include "matchmaker/matchmaker.h"
#include "matchmaker/standing.h"

enum { SLOTS_A_PAGE = 500, MACHINES_A_SEARCH = 2000 };
/* A page ends with the machine at which it passes the first; the second is for that machine. */
enum { STEPS_A_PAGE = 2000000, STEPS_A_MACHINE = 8 * CLASSAD_MAX_EVAL_STEPS };

static int refuse(const struct peer *client, const struct xp_error *err)
{
    conn_send_error(client->conn, err);
    return 0;
}

/* Machines */

struct slot_query {
    struct classad_expr *constraint; /* NULL for all */
    bool takes_overlays;
};

/* Returns how many slots the machine has. */
static guint send_slots_of(struct peer *client, const struct slot_query *query,
                           const struct machine *machine)
{
    g_autoptr(GPtrArray) slots = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    const struct classad *whole = NULL;

    slot_ads_add(slots, machine->ad, machine->claims);
    for (guint i = 0; i < slots->len; i++) {
        const struct classad *slot = slots->pdata[i];
        struct classad *overlay;
        struct frame_buffer *out;

        if (query->constraint && !classad_expr_holds(query->constraint, slot, NULL))
            continue;
        overlay = query->takes_overlays ? classad_overlay(slot, whole) : NULL;
        whole = overlay ? whole : slot;
        out = conn_begin(client->conn, MSG_SLOT_AD);
        frame_put_ad(out, overlay ? overlay : slot);
        frame_put_int(out, overlay != NULL);
        classad_unref(overlay);
    }
    return slots->len;
}

/* Slots that a spent ration left out must not pass for ones that failed the constraint. */
static void end_page(struct peer *client, const char *after, int64_t outer_ration)
{
    struct xp_error err;

    if (classad_ration_end(outer_ration) >= 0) {
        frame_put_string(conn_begin(client->conn, MSG_DONE), after);
        return;
    }
    xp_fail(&err, "the constraint takes more than the limit of %d million steps for one machine",
            STEPS_A_MACHINE / 1000000);
    refuse(client, &err);
}

static void send_slots(struct peer *client, const struct slot_query *query, const char *after)
{
    int64_t outer = classad_ration_begin(STEPS_A_PAGE + STEPS_A_MACHINE);
    int64_t stop_at = classad_work() + STEPS_A_PAGE;

    for (guint seen = 0; seen < SLOTS_A_PAGE && after && classad_work() < stop_at;) {
        const struct machine *machine =
            negotiator_machine_after(client->matchmaker->negotiator, after);

        after = machine ? machine->host : NULL;
        seen += machine ? send_slots_of(client, query, machine) : 0;
    }
    end_page(client, after, outer);
}

/* An empty text is no constraint. */
static int parse_constraint(const char *text, struct classad_expr **constraint,
                            struct xp_error *err)
{
    if (strlen(text) > CONSTRAINT_MAX_SIZE)
        return xp_fail(err, "the constraint is over the limit of %d MiB",
                       CONSTRAINT_MAX_SIZE >> 20);
    *constraint = *text ? classad_expr_parse(text, CLASSAD_NEW, err) : NULL;
    return *text && !*constraint ? xp_wrap(err, "bad constraint") : 0;
}

static int on_list_slots(struct frame *in, void *context)
{
    struct peer *client = context;
    const char *text = frame_get_string(in);
    const char *after = frame_get_string(in);
    struct slot_query query = { .takes_overlays = in->at < in->end && frame_get_int(in) };
    struct xp_error err;

    if (in->bad)
        return -1;
    if (parse_constraint(text, &query.constraint, &err) < 0)
        return refuse(client, &err);
    send_slots(client, &query, after);
    classad_expr_unref(query.constraint);
    return 0;
}

struct machine_query {
    struct classad_expr *constraint;
    struct classad_expr *test;
    struct classad *job;
    bool as_if_empty;
    guint most;
    bool all_or_none;
};

static void send_found(struct peer *client, const struct machine_query *query, const char *after)
{
    const struct negotiator *negotiator = client->matchmaker->negotiator;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    const struct machine *machine = negotiator_machine_after(negotiator, after);
    int64_t outer = classad_ration_begin(STEPS_A_PAGE + STEPS_A_MACHINE);
    int64_t stop_at = classad_work() + STEPS_A_PAGE;

    for (int looks = 0; machine && looks < MACHINES_A_SEARCH && found->len < query->most &&
                        classad_work() < stop_at;
         looks++) {
        if (!query->test ||
            classad_expr_holds(query->test, query->as_if_empty ? machine->whole : machine->ad,
                               query->job))
            g_ptr_array_add(found, (void *)machine);
        after = machine->host;
        machine = negotiator_machine_after(negotiator, after);
    }
    for (guint i = 0; i < found->len && !(machine && query->all_or_none); i++)
        send_slots_of(client, &(struct slot_query){ query->constraint, true }, found->pdata[i]);
    end_page(client, machine ? after : NULL, outer);
}

static int on_search_machines(struct frame *in, void *context)
{
    struct peer *client = context;
    const char *constraint = frame_get_string(in);
    const char *after = frame_get_string(in);
    const char *test = frame_get_string(in);
    struct machine_query query = { .job = frame_get_ad(in) };
    struct xp_error err;

    query.as_if_empty = frame_get_int(in);
    query.most = (guint)frame_get_range(in, 1, SLOTS_A_PAGE);
    query.all_or_none = frame_get_int(in);
    if (parse_constraint(constraint, &query.constraint, &err) < 0 ||
        parse_constraint(test, &query.test, &err) < 0)
        refuse(client, &err);
    else if (!in->bad)
        send_found(client, &query, after);
    classad_expr_unref(query.constraint);
    classad_expr_unref(query.test);
    classad_unref(query.job);
    return in->bad ? -1 : 0;
}

static bool is_called(const struct machine *machine, const char *name)
{
    g_autofree char *whole = classad_eval_string(machine->ad, "Machine", NULL);

    return whole && g_ascii_strcasecmp(whole, name) == 0;
}

/* Nobody vouches for the name in a machine's ad, so the pool's own name for it goes first. */
static struct peer *find_startd(const struct matchmaker *matchmaker, const char *name,
                                struct xp_error *err)
{
    struct peer *startd = g_hash_table_lookup(matchmaker->startds, name);
    const struct machine *machine = negotiator_machine_after(matchmaker->negotiator, "");
    int count = 0;

    if (startd)
        return startd;
    for (; machine; machine = negotiator_machine_after(matchmaker->negotiator, machine->host)) {
        if (is_called(machine, name) && ++count == 1)
            startd = g_hash_table_lookup(matchmaker->startds, machine->host);
    }
    if (count == 0)
        xp_fail(err, "the pool has no machine '%.200s' now; xstatus lists those that it has", name);
    else if (count > 1)
        xp_fail(err, "%d machines are called '%.200s'; give the name under which one joined", count,
                name);
    return count == 1 ? startd : NULL;
}

static int on_drain(struct frame *in, void *context)
{
    struct peer *client = context;
    const char *name = frame_get_string(in);
    int64_t mode = frame_get_int(in);
    struct frame_buffer *out;
    struct peer *startd;
    struct xp_error err;

    if (in->bad)
        return -1;
    if (!(startd = find_startd(client->matchmaker, name, &err)))
        return refuse(client, &err);
    out = conn_begin(startd->conn, MSG_DRAIN);
    frame_put_string(out, name);
    frame_put_int(out, mode);
    conn_begin(client->conn, MSG_DONE);
    return 0;
}

/* Users */

static void add_total(void *ad, void *db)
{
    g_autofree char *name = classad_eval_string(ad, "Name", NULL);

    classad_set_real(ad, "WeightedAccumulatedUsage", ledger_total(db, name));
}

static void list_topic(struct matchmaker *matchmaker, const struct usage_query *query,
                       GPtrArray *ads)
{
    matchmaker_write_accounts(matchmaker);
    if (query->topic == TOPIC_USERS) {
        standing_of_users(matchmaker->negotiator, ads);
        g_ptr_array_foreach(ads, add_total, matchmaker->db);
    } else if (query->topic == TOPIC_GROUPS) {
        standing_of_groups(matchmaker->negotiator, ads);
    } else if (query->topic == TOPIC_LIMITS) {
        standing_of_limits(matchmaker->negotiator, ads);
    } else {
        ledger_list_usage(matchmaker->db, query, ads);
    }
}

static int on_list_users(struct frame *in, void *context)
{
    struct peer *client = context;
    g_autoptr(GPtrArray) ads = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    struct usage_query query = { .topic = frame_get_range(in, 0, TOPIC_COUNT - 1) };

    query.period = frame_get_range(in, 0, USAGE_PERIOD_COUNT - 1);
    query.since = frame_get_range(in, 0, INT64_MAX);
    query.until = frame_get_range(in, 0, INT64_MAX);
    if (in->bad)
        return -1;
    list_topic(client->matchmaker, &query, ads);
    for (guint i = 0; i < ads->len; i++)
        frame_put_ad(conn_begin(client->conn, MSG_USER_AD), ads->pdata[i]);
    conn_begin(client->conn, MSG_DONE);
    return 0;
}

static int on_set_user(struct frame *in, void *context)
{
    struct peer *client = context;
    struct accounts *accounts = negotiator_accounts(client->matchmaker->negotiator);
    const char *name = frame_get_string(in);
    enum user_change change = frame_get_range(in, USER_SET_FACTOR, USER_FORGIVE);
    int64_t factor = frame_get_range(in, 0, (int64_t)LARGEST_FACTOR * 1000);
    struct account *account;
    struct xp_error err;

    if (in->bad)
        return -1;
    if (!(account = accounts_find(accounts, name, change == USER_SET_FACTOR, &err)))
        return refuse(client, &err);
    if (change == USER_SET_FACTOR)
        account_set_factor(account, (double)factor / 1000);
    else
        account_forgive(accounts, account);
    matchmaker_write_accounts(client->matchmaker);
    client->matchmaker->must_commit = true;
    frame_put_string(conn_begin(client->conn, MSG_DONE), account->name);
    return 0;
}

/* A client's jobs are in the schedd of its own host. */
static int on_explain(struct frame *in, void *context)
{
    struct peer *client = context;
    struct classad *job = frame_get_ad(in);
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *brief = NULL;
    struct frame_buffer *out;

    if (!job)
        return -1;
    brief = standing_of_job(client->matchmaker->negotiator, client->host, job, causes);
    g_ptr_array_add(causes, NULL);
    out = conn_begin(client->conn, MSG_DONE);
    frame_put_string(out, brief);
    frame_put_strings(out, (char **)causes->pdata);
    classad_unref(job);
    return 0;
}

void clients_welcome(struct conn *conn, const struct identity *who, void *context)
{
    static const struct conn_route routes[] = {
        { MSG_LIST_SLOTS, on_list_slots },
        { MSG_SEARCH_MACHINES, on_search_machines },
        { MSG_DRAIN, on_drain },
        { MSG_LIST_USERS, on_list_users },
        { MSG_SET_USER, on_set_user },
        { MSG_EXPLAIN, on_explain },
        { 0 },
    };
    static const struct conn_handler handler = { routes, peer_free };

    conn_hand_over(conn, who->role, &handler, peer_new(context, conn, who));
}
