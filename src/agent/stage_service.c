#include "agent/stage_service.h"

#include "agent/lanes.h"
#include "base/clock.h"
#include "wire/handoff.h"

enum { PRUNE_MS = 2000 };

struct stage_service {
    struct agent *agent;
    struct lanes *lanes;
    struct tunnel_pool *tunnels;
    struct task *prune;
    GHashTable *charges; /* by token */
    int busy_count;
};

/* A run that the agent looks after. While it is busy, its staging belongs to a lane. */
struct charge {
    struct stage_service *service;
    int64_t token;
    struct staging *staging;
    bool is_busy;
    bool is_dropped;
    bool is_overtaken;    /* by a later order */
    enum stage_step step; /* these three are the latest order's */
    struct outcome outcome;
    int64_t lane;
};

static int dial(void *context, int64_t token)
{
    return handoff_pick_up(((struct agent *)context)->pool_dir, ROLE_STARTD, token, NULL);
}

static void prune(void *context)
{
    struct stage_service *service = context;

    if (tunnel_pool_prune(service->tunnels) || service->busy_count > 0)
        task_after(service->prune, PRUNE_MS);
}

static void charge_free(struct charge *charge)
{
    agent_end_work(charge->service->agent);
    staging_free(charge->staging);
    g_free(charge);
}

static void begin_step(struct charge *charge)
{
    struct stage_service *service = charge->service;

    charge->is_busy = true;
    charge->is_overtaken = false;
    service->busy_count++;
    staging_prepare(charge->staging, charge->step, &charge->outcome);
    lanes_add(service->lanes, charge->lane, charge->staging, charge);
    task_by(service->prune, xp_boot_ms() + PRUNE_MS);
}

/* The startd hears even of a step that was called off, for it to count what was cached. */
static void on_worked(void *context, int rc)
{
    struct charge *charge = context;
    struct stage_result result = staging_result(charge->staging, rc);
    struct conn *startd = charge->service->agent->daemon;

    charge->is_busy = false;
    charge->service->busy_count--;
    task_by(charge->service->prune, xp_boot_ms() + PRUNE_MS);
    if (startd && result.step != STAGE_FOLLOW)
        stage_result_put(conn_begin(startd, MSG_STAGED), &result);
    if (charge->is_dropped) {
        charge_free(charge);
    } else if (charge->is_overtaken) {
        begin_step(charge);
    } else if (result.step == STAGE_IN && result.verdict == STAGE_DONE &&
               plan_has_streams(charge->staging->plan)) {
        charge->step = STAGE_FOLLOW;
        begin_step(charge);
    }
}

static struct charge *charge_for(struct stage_service *service, const struct stage_order *order)
{
    struct charge *charge = g_hash_table_lookup(service->charges, &order->token);

    if (!charge) {
        charge = g_new(struct charge, 1);
        *charge = (struct charge){ service, order->token,
                                   .staging = staging_new(order, service->tunnels,
                                                          service->agent->pool_dir) };
        g_hash_table_insert(service->charges, &charge->token, charge);
        agent_begin_work(service->agent);
    }
    return charge;
}

int stage_service_stage(struct frame *in, void *context)
{
    struct stage_order order = stage_order_get(in);
    struct charge *charge;

    if (in->bad)
        return -1;
    charge = charge_for(((struct agent *)context)->stages, &order);
    if (charge->is_busy && charge->step == order.step)
        return 0;
    charge->step = order.step;
    charge->outcome = order.outcome;
    charge->lane = order.lane;
    charge->is_overtaken = charge->is_busy;
    if (charge->is_busy)
        lanes_call_off(charge->service->lanes, charge->staging);
    else
        begin_step(charge);
    return 0;
}

int stage_service_unstage(struct frame *in, void *context)
{
    struct stage_service *service = ((struct agent *)context)->stages;
    int64_t token = frame_get_int(in);
    struct charge *charge = g_hash_table_lookup(service->charges, &token);

    if (in->bad)
        return -1;
    if (!charge)
        return 0;
    g_hash_table_remove(service->charges, &token);
    charge->is_dropped = true;
    if (charge->is_busy)
        lanes_call_off(service->lanes, charge->staging);
    else
        charge_free(charge);
    return 0;
}

struct stage_service *stage_service_new(struct agent *agent)
{
    struct stage_service *service = g_new(struct stage_service, 1);

    *service = (struct stage_service){
        .agent = agent,
        .lanes = lanes_new(agent->loop, on_worked),
        .tunnels = tunnel_pool_new(dial, agent),
        .prune = task_new(agent->loop, prune, service),
        .charges = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    return service;
}
