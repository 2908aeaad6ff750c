#include "schedd/agents.h"

#include <string.h>

#include "schedd/dispatch.h"
#include "schedd/outbox.h"
#include "schedd/rivals.h"
#include "transfer/protocol.h"

enum {
    PATIENCE_MS = 10 * 1000,
    PAUSE_MS = 50, /* between the starts of one that keeps dying */
};

struct agents {
    struct schedd *schedd;
    GHashTable *by_uid;
};

struct agent {
    struct schedd *schedd;
    uid_t uid;
    struct conn *conn;
    int64_t count;
    int64_t ask_ms; /* none is asked for before this */
};

static struct agent *agent_of(struct agents *agents, uid_t uid)
{
    struct agent *agent = g_hash_table_lookup(agents->by_uid, GUINT_TO_POINTER(uid));

    if (!agent) {
        agent = g_new(struct agent, 1);
        *agent = (struct agent){ .schedd = agents->schedd, .uid = uid };
        g_hash_table_insert(agents->by_uid, GUINT_TO_POINTER(uid), agent);
    }
    return agent;
}

struct conn *agents_reach(struct agents *agents, uid_t uid)
{
    struct agent *agent = agent_of(agents, uid);
    struct schedd *schedd = agents->schedd;

    while (!agent->conn && schedd_is_due(schedd, agent->ask_ms)) {
        schedd->world->start_agent(uid, schedd->context);
        agent->ask_ms = schedd_now_ms(schedd) + PATIENCE_MS;
    }
    return agent->conn;
}

struct conn *agents_find(struct agents *agents, uid_t uid)
{
    return agent_of(agents, uid)->conn;
}

int64_t agents_count(struct agents *agents, uid_t uid)
{
    return agent_of(agents, uid)->count;
}

static int on_log_result(struct frame *in, void *context)
{
    struct agent *agent = context;

    return outbox_take_result(agent->schedd->outbox, agent->uid, in);
}

static bool is_users_run(const struct agent *agent, struct run_id run, const char *host)
{
    const struct job *job = dispatch_job_on(agent->schedd->dispatch, run, host);

    return job && job->cluster->uid == agent->uid && job->state != JOB_REMOVING;
}

/* Returns -1, or a run whose ad leaves no room in the frame. Its convoy then breaks up. */
static int collect_ads(const struct agent *agent, const struct run_id *runs, int count,
                       GPtrArray *ads)
{
    size_t size = 0;

    for (int i = 0; i < count; i++) {
        struct classad *whole = dispatch_run_ad(agent->schedd->dispatch, runs[i]);

        g_ptr_array_add(ads, classad_to_text(whole));
        classad_unref(whole);
        if ((size += strlen(ads->pdata[i])) > FRAME_MAX_BODY / 2 && count > 1)
            return i;
    }
    return -1;
}

static enum bid_answer judge_bid(const struct agent *agent, struct run_id run, const char *host,
                                 enum bid bid)
{
    return rivals_judge_bid(agent->schedd, dispatch_job_on(agent->schedd->dispatch, run, host),
                            bid);
}

/* Their files are about to be shown. Returns -1, or a replica that another is ahead of. */
static int find_intruder(const struct agent *agent, const struct run_id *runs, int count,
                         const char *host)
{
    for (int i = 0; i < count; i++) {
        if (judge_bid(agent, runs[i], host, BID_FINAL) != BID_GRANTED)
            return i;
    }
    return -1;
}

static int on_vouch(struct frame *in, void *context)
{
    struct agent *agent = context;
    int64_t serial = frame_get_int(in);
    const char *host = frame_get_string(in);
    bool wants_ads = frame_get_int(in);
    int count = (int)frame_get_range(in, 1, TALK_LARGEST_CONVOY);
    struct run_id runs[TALK_LARGEST_CONVOY] = { 0 };
    g_autoptr(GPtrArray) ads = g_ptr_array_new_with_free_func(g_free);
    struct frame_buffer *out;
    int denied = -1;
    enum bid_answer answer = BID_GRANTED;
    enum bid bid;

    for (int i = 0; i < count; i++) {
        runs[i] = run_id_get(in);
        denied = is_users_run(agent, runs[i], host) ? denied : i;
    }
    bid = in->at < in->end ? frame_get_range(in, BID_FAILED, BID_FINAL) : BID_NONE;
    if (in->bad)
        return -1;
    if (wants_ads && denied < 0)
        denied = collect_ads(agent, runs, count, ads);
    else if (!bid && denied < 0)
        denied = find_intruder(agent, runs, count, host);
    if (bid && denied < 0)
        answer = judge_bid(agent, runs[0], host, bid);
    out = agent->schedd->world->begin(agent->conn, MSG_VOUCHED);
    frame_put_int(out, serial);
    frame_put_int(out, denied);
    for (guint i = 0; i < ads->len && denied < 0; i++)
        frame_put_string(out, ads->pdata[i]);
    if (bid && denied < 0)
        frame_put_int(out, answer);
    return 0;
}

static void on_gone(void *context)
{
    struct agent *agent = context;

    agent->conn = NULL;
    outbox_lose_agent(agent->schedd->outbox, agent->uid);
}

static const struct conn_route routes[] = { { MSG_LOG_RESULT, on_log_result },
                                            { MSG_VOUCH, on_vouch },
                                            { 0 } };
const struct conn_handler agents_handler = { routes, on_gone };

void *agents_welcome(struct agents *agents, struct conn *conn, uid_t uid)
{
    struct agent *agent = agent_of(agents, uid);

    agents->schedd->world->close(agent->conn);
    on_gone(agent);
    agent->conn = conn;
    agent->count++;
    agent->ask_ms = schedd_now_ms(agents->schedd) + PAUSE_MS;
    return agent;
}

static void ask_again(void *uid XP_UNUSED, void *agent, void *context XP_UNUSED)
{
    ((struct agent *)agent)->ask_ms = 0;
}

void agents_ask_again(struct agents *agents)
{
    g_hash_table_foreach(agents->by_uid, ask_again, NULL);
}

struct agents *agents_new(struct schedd *schedd)
{
    struct agents *agents = g_new(struct agents, 1);

    *agents = (struct agents){ schedd, g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    return agents;
}

void agents_free(struct agents *agents)
{
    g_hash_table_unref(agents->by_uid);
    g_free(agents);
}
