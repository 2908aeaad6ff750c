#include "schedd/schedd.h"

#include "schedd/agents.h"
#include "schedd/budgets.h"
#include "schedd/classes.h"
#include "schedd/demands.h"
#include "schedd/dispatch.h"
#include "schedd/intake.h"
#include "schedd/outbox.h"
#include "schedd/policy.h"
#include "schedd/retention.h"
#include "schedd/room.h"
#include "schedd/schema.h"
#include "schedd/workflows.h"

void schedd_open(struct schedd *schedd)
{
    schema_migrate(schedd->db);
    intake_recover(schedd);
    schedd->queue = queue_load(schedd->db);
    schedd->budgets = budgets_new();
    schedd->sessions = sessions_new();
    schedd->classes = classes_new(schedd);
    schedd->policy = policy_new(schedd);
    schedd->demands = demands_new(schedd);
    schedd->dispatch = dispatch_load(schedd);
    schedd->agents = agents_new(schedd);
    schedd->outbox = outbox_load(schedd);
    schedd->workflows = workflows_load(schedd);
}

void schedd_close(struct schedd *schedd)
{
    workflows_free(schedd->workflows);
    sessions_free(schedd->sessions);
    outbox_free(schedd->outbox);
    agents_free(schedd->agents);
    dispatch_free(schedd->dispatch);
    demands_free(schedd->demands);
    policy_free(schedd->policy);
    classes_free(schedd->classes);
    budgets_free(schedd->budgets);
    queue_free(schedd->queue);
    g_free(g_steal_pointer(&schedd->refusal));
}

/* Each step may give work to those after it. */
void schedd_end_turn(struct schedd *schedd)
{
    room_watch(schedd);
    dispatch_watch_gangs(schedd->dispatch);
    dispatch_expire_leases(schedd->dispatch);
    classes_file_slice(schedd->classes);
    policy_apply(schedd->policy);
    budgets_hold_excessive(schedd);
    workflows_advance(schedd->workflows);
    dispatch_start_gangs(schedd->dispatch);
    dispatch_review_gangs(schedd->dispatch);
    classes_file_sets(schedd->classes);
    dispatch_feed_claims(schedd->dispatch);
    dispatch_start_local_jobs(schedd->dispatch);
    demands_send(schedd->demands);
    outbox_send(schedd->outbox);
    sessions_answer(schedd->sessions);
    retention_apply(schedd);
    workflows_store(schedd->workflows);
}
