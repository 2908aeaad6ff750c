#include "startd/agents.h"

#include <errno.h>
#include <string.h>

#include "base/channel.h"
#include "base/clock.h"
#include "base/descriptors.h"
#include "base/launch.h"
#include "startd/sampler.h"
#include "transfer/cache.h"
#include "wire/handoff.h"
#include "wire/workers.h"

enum {
    PATIENCE_MS = 10 * 1000,
    PAUSE_MS = 50, /* between the starts of one that keeps dying */
    MOST_ASKS = 6,
    FOLDER_TRUST_MS = 1000, /* that a cache's folder is still there */
};

struct agents {
    struct startd *startd;
    GHashTable *by_uid;
    struct workers *trimmer;
    int64_t cache_bytes; /* as last measured, and all that was added since */
    int64_t trim_limit;  /* these two are the thread's while it is trimming */
    int64_t trimmed_to;
    bool is_trimming;
    char *folder; /* the last that was made sure of */
    char *folder_owner;
    int64_t folder_made_ms;
};

struct agent {
    struct agents *agents;
    uid_t uid;
    struct conn *conn;
    char *owner;
    GHashTable *orders; /* by token */
    struct task *ask;
    int asks; /* since one last came */
};

struct order {
    struct stage_order stage;
    GStringChunk *strings;
    int64_t given_us;
    bool is_delivered; /* so the agent has no work on it to call off */
};

struct courier {
    struct agent *agent;
    struct conn *conn;
};

/* The cache */

static int64_t cache_limit(const struct agents *agents)
{
    return config_int(agents->startd->daemon.config, "INPUT_CACHE_SIZE") << 20;
}

static void trim(void *context)
{
    struct agents *agents = context;

    agents->trimmed_to = cache_trim(agents->startd->daemon.pool_dir, agents->trim_limit);
}

static void on_trimmed(void *context)
{
    struct agents *agents = context;
    bool has_grown = agents->cache_bytes > 0;

    agents->is_trimming = false;
    agents->cache_bytes += agents->trimmed_to;
    if (has_grown && agents->cache_bytes > cache_limit(agents))
        agents_trim_cache(agents);
}

void agents_trim_cache(struct agents *agents)
{
    if (agents->is_trimming)
        return;
    agents->is_trimming = true;
    agents->cache_bytes = 0;
    agents->trim_limit = cache_limit(agents);
    workers_run(agents->trimmer, trim, on_trimmed, agents);
}

static void count_cached(struct agents *agents, int64_t bytes)
{
    agents->cache_bytes = MIN(agents->cache_bytes + bytes, INT64_MAX / 2);
    if (bytes > 0 && agents->cache_bytes > cache_limit(agents))
        agents_trim_cache(agents);
}

/* NULL if there is no cache. */
static const char *folder_of(struct agents *agents, const char *owner)
{
    int64_t now_ms = xp_boot_ms();

    if (cache_limit(agents) <= 0)
        return NULL;
    if (g_strcmp0(owner, agents->folder_owner) != 0 ||
        now_ms - agents->folder_made_ms > FOLDER_TRUST_MS) {
        g_free(agents->folder);
        g_free(agents->folder_owner);
        agents->folder = cache_folder(agents->startd->daemon.pool_dir, owner);
        agents->folder_owner = g_strdup(owner);
        agents->folder_made_ms = now_ms;
    }
    return agents->folder;
}

/* Orders */

static void order_free(void *data)
{
    g_string_chunk_free(((struct order *)data)->strings);
    g_free(data);
}

static struct order *order_new(struct agents *agents, const struct stage_order *stage)
{
    struct order *order = g_new(struct order, 1);
    GStringChunk *strings = g_string_chunk_new(512);
    const char *cache = stage->needs_cache ? folder_of(agents, stage->owner) : NULL;

    *order = (struct order){ *stage, strings, .given_us = xp_boot_us() };
    order->stage.schedd = g_string_chunk_insert(strings, stage->schedd);
    order->stage.owner = g_string_chunk_insert(strings, stage->owner);
    order->stage.scratch = g_string_chunk_insert(strings, stage->scratch);
    order->stage.cache = cache ? g_string_chunk_insert(strings, cache) : NULL;
    order->stage.outcome.reason = NULL;
    return order;
}

static struct frame_buffer *begin_message(const struct agent *agent, int type, bool can_wait)
{
    return (can_wait ? conn_begin_unhurried : conn_begin)(agent->conn, type);
}

static void send_order(void *token XP_UNUSED, void *order, void *agent)
{
    const struct stage_order *stage = &((struct order *)order)->stage;

    stage_order_put(begin_message(agent, MSG_STAGE, stage->can_wait), stage);
}

static void fail_orders(struct agent *agent)
{
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(struct stage_result));
    GHashTableIter orders;
    void *order;

    g_hash_table_iter_init(&orders, agent->orders);
    while (g_hash_table_iter_next(&orders, NULL, &order)) {
        const struct stage_order *stage = &((struct order *)order)->stage;
        struct stage_result result = {
            stage->token,
            stage->step,
            STAGE_FAILED,
            ECHILD,
            .reason = "the machine cannot start xpool-agent as the job's user, who must be able "
                      "to run it",
        };

        if (stage->step != STAGE_FOLLOW)
            g_array_append_val(results, result);
    }
    for (guint i = 0; i < results->len; i++)
        slots_staged(agent->agents->startd->slots, &g_array_index(results, struct stage_result, i),
                     xp_boot_ms());
}

static void ask(void *context)
{
    struct agent *agent = context;

    if (agent->asks >= MOST_ASKS) {
        fail_orders(agent);
        agent->asks = 0;
    }
    if (agent->conn || g_hash_table_size(agent->orders) == 0) {
        agent->asks = 0;
        return;
    }
    agent->asks = descriptors_are_short() ? 1 : agent->asks + 1; /* it could not be let in */
    frame_put_int(conn_begin(agent->agents->startd->launcher.conn, LAUNCH_AGENT), agent->uid);
    task_after(agent->ask, PATIENCE_MS);
}

static struct agent *agent_of(struct agents *agents, uid_t uid)
{
    struct agent *agent = g_hash_table_lookup(agents->by_uid, GUINT_TO_POINTER(uid));

    if (!agent) {
        agent = g_new(struct agent, 1);
        *agent = (struct agent){
            .agents = agents,
            .uid = uid,
            .orders = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, order_free),
            .ask = task_new(agents->startd->daemon.loop, ask, agent),
        };
        g_hash_table_insert(agents->by_uid, GUINT_TO_POINTER(uid), agent);
    }
    return agent;
}

void agents_stage(struct agents *agents, uid_t uid, const struct stage_order *stage)
{
    struct agent *agent = agent_of(agents, uid);
    struct order *order = order_new(agents, stage);

    /* A slot's next owner could read the memory of an agent that served the last. */
    if (agents->startd->daemon.trust.is_system && g_strcmp0(agent->owner, stage->owner) != 0) {
        conn_close(g_steal_pointer(&agent->conn));
        g_free(agent->owner);
        agent->owner = g_strdup(stage->owner);
    }
    g_hash_table_replace(agent->orders, &order->stage.token, order);
    if (agent->conn)
        send_order(NULL, order, agent);
    else if (agent->asks == 0)
        task_by(agent->ask, 0);
}

void agents_unstage(struct agents *agents, uid_t uid, int64_t token)
{
    struct agent *agent = agent_of(agents, uid);
    const struct order *order = g_hash_table_lookup(agent->orders, &token);

    if (order && agent->conn)
        frame_put_int(begin_message(agent, MSG_UNSTAGE, order->is_delivered), token);
    g_hash_table_remove(agent->orders, &token);
}

/* The link */

static bool is_far(const struct agents *agents, const struct order *order)
{
    return strcmp(order->stage.schedd, agents->startd->daemon.trust.membership.name) != 0;
}

static bool has_company(const struct agents *agents, const struct gauge_transfer *transfer)
{
    GHashTableIter each_agent;
    GHashTableIter each_order;
    void *agent;
    void *order;

    g_hash_table_iter_init(&each_agent, agents->by_uid);
    while (g_hash_table_iter_next(&each_agent, NULL, &agent)) {
        g_hash_table_iter_init(&each_order, ((struct agent *)agent)->orders);
        while (g_hash_table_iter_next(&each_order, NULL, &order)) {
            if (((struct order *)order)->stage.step == transfer->step &&
                is_far(agents, order) == transfer->is_far)
                return true;
        }
    }
    return false;
}

static void gauge_link(const struct agents *agents, const struct order *order,
                       const struct stage_result *result)
{
    struct startd *startd = agents->startd;
    struct gauge_transfer transfer = { result->step, is_far(agents, order), .pace = result->pace,
                                       .ordered_us = order->given_us };

    if (!gauge_heeds(&startd->gauge, &transfer))
        return;
    transfer.reported_us = xp_boot_us();
    transfer.has_company = has_company(agents, &transfer);
    if (gauge_note_transfer(&startd->gauge, &transfer))
        sampler_hurry(startd->sampler);
}

/* From an agent, which may speak only of its own orders */

static int on_staged(struct frame *in, void *context)
{
    struct agent *agent = context;
    struct stage_result result = stage_result_get(in);
    struct order *order = g_hash_table_lookup(agent->orders, &result.token);

    if (in->bad || result.step == STAGE_FOLLOW)
        return -1;
    count_cached(agent->agents, result.cached_bytes);
    if (order && order->stage.step == result.step) {
        order->stage.step = STAGE_FOLLOW;
        order->is_delivered = result.step == STAGE_OUT;
        gauge_link(agent->agents, order, &result);
        slots_staged(agent->agents->startd->slots, &result, xp_boot_ms());
    }
    return 0;
}

static void on_gone(void *context)
{
    struct agent *agent = context;

    agent->conn = NULL;
    task_after(agent->ask, PAUSE_MS);
}

static int dial_tunnel(const struct daemon *daemon, const struct stage_order *stage)
{
    struct channel line = { .fd = link_dial(daemon, stage->schedd, ROLE_SCHEDD, ROLE_TUNNEL) };

    if (line.fd >= 0) {
        frame_begin(&line.out, MSG_TUNNEL);
        run_id_put(&line.out, stage->run);
        channel_flush(&line);
        frame_buffer_clear(&line.out);
    }
    return line.fd;
}

static int on_pick_up(struct frame *in, void *context)
{
    struct courier *courier = context;
    int64_t token = frame_get_int(in);
    const struct order *order = g_hash_table_lookup(courier->agent->orders, &token);

    if (in->bad)
        return -1;
    handoff_give(conn_take_socket(courier->conn, in, NULL),
                 order ? dial_tunnel(&courier->agent->agents->startd->daemon, &order->stage) : -1);
    g_free(courier);
    return 0;
}

void agents_welcome(struct agents *agents, struct conn *conn, const struct identity *who)
{
    static const struct conn_route routes[] = { { MSG_STAGED, on_staged },
                                                { MSG_PICK_UP, on_pick_up },
                                                { 0 } };
    static const struct conn_handler for_agents = { routes, on_gone };
    static const struct conn_handler for_couriers = { routes, g_free };
    struct agent *agent = agent_of(agents, who->uid);
    struct courier courier = { agent, conn };

    if (who->role == ROLE_COURIER) {
        conn_hand_over(conn, who->role, &for_couriers, g_memdup2(&courier, sizeof courier));
        return;
    }
    conn_close(agent->conn);
    agent->conn = conn;
    agent->asks = 0;
    task_cancel(agent->ask);
    conn_hand_over(conn, who->role, &for_agents, agent);
    g_hash_table_foreach(agent->orders, send_order, agent);
}

struct agents *agents_new(struct startd *startd)
{
    struct agents *agents = g_new0(struct agents, 1);

    agents->startd = startd;
    agents->by_uid = g_hash_table_new(NULL, NULL);
    agents->trimmer = workers_new(startd->daemon.loop, 1);
    agents_trim_cache(agents);
    return agents;
}
