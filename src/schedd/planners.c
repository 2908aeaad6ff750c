/* planners.c - the part of workflows.h that asks for each round's plan, and takes it.
 *
 * A steward starts the planner, which talks to the schedd as any client of that user does. One
 * owner's workflows are planned one at a time, so that each sees the others' plans. */
#include "schedd/workflows_internal.h"

enum {
    PATIENCE_MS = 30 * 1000,
    LONGEST_ROUND_MS = 60 * 1000, /* then it looks for machines that have come or gone */
    SHORTEST_REST_MS = 20,
    RESTS_A_RUN = 3, /* so that planning takes at most a quarter of a processor */
};

/* The line */

static GQueue *line_of(const struct live_workflow *workflow)
{
    void *owner = (void *)workflow->cluster->owner;
    GQueue *line = g_hash_table_lookup(workflow->workflows->planning_lines, owner);

    if (!line)
        g_hash_table_insert(workflow->workflows->planning_lines, owner, line = g_queue_new());
    return line;
}

static bool is_first_in_line(struct live_workflow *workflow)
{
    GList *place = &workflow->steering.place;

    if (!place->data) {
        place->data = workflow;
        g_queue_push_tail_link(line_of(workflow), place);
    }
    return !place->prev;
}

void planners_leave_line(struct live_workflow *workflow)
{
    GList *place = &workflow->steering.place;

    if (!g_steal_pointer(&place->data))
        return;
    if (!place->prev && place->next)
        workflow_stir(place->next->data);
    g_queue_unlink(line_of(workflow), place);
}

/* Asking */

static bool starts_nodes(const struct live_workflow *workflow)
{
    return workflow_job(workflow)->state != JOB_PAUSED && workflow->stage == RUNS_NODES &&
           engine_halt(workflow->engine).cause == WORKFLOW_OK;
}

void planners_warn(struct live_workflow *workflow, const char *text)
{
    if (*text && g_strcmp0(text, workflow->steering.warning) != 0)
        journal_add(workflow, "Warning: %s", text);
    g_free(workflow->steering.warning);
    workflow->steering.warning = g_strndup(text, ITINERARY_LONGEST_TEXT);
}

static void go_on_unplanned(struct live_workflow *workflow, const char *cause)
{
    g_autofree char *text = g_strconcat("it goes on without a plan: ", cause, NULL);

    planners_warn(workflow, text);
    route_abandon(workflow->steering.route);
    workflow->steering.end_ms = 0;
    workflow->steering.rested_ms = schedd_now_ms(workflow->schedd) + LONGEST_ROUND_MS;
    planners_leave_line(workflow);
}

static void shelve(struct live_workflow *workflow)
{
    struct steering *steering = &workflow->steering;

    if (!steering->is_shelved)
        route_shelve(steering->route);
    steering->is_shelved = true;
    steering->round_ms = steering->end_ms = 0;
    planners_leave_line(workflow);
}

bool planners_is_wanted(struct live_workflow *workflow)
{
    struct steering *steering = &workflow->steering;

    if (!steering->route)
        return false;
    if (!starts_nodes(workflow)) {
        shelve(workflow);
        return false;
    }
    steering->is_shelved = false;
    if (!steering->is_asked)
        return workflow_is_due(workflow, MAX(steering->round_ms, steering->rested_ms)) &&
               is_first_in_line(workflow);
    if (!steering->is_overdue && workflow_is_due(workflow, steering->asked_ms + PATIENCE_MS)) {
        steering->is_overdue = true;
        go_on_unplanned(workflow, "its planner does not answer");
    }
    return false;
}

void planners_ask(struct live_workflow *workflow)
{
    struct steering *steering = &workflow->steering;

    workflow->schedd->world->begin(workflow->errands.steward->conn, MSG_PLAN);
    steering->is_asked = true;
    steering->is_overdue = false;
    steering->asked_ms = schedd_now_ms(workflow->schedd);
    steering->round_ms = steering->asked_ms + LONGEST_ROUND_MS;
    workflow_is_due(workflow, steering->asked_ms + PATIENCE_MS);
}

void planners_note_end(struct live_workflow *workflow, const char *failure)
{
    struct steering *steering = &workflow->steering;
    int64_t now_ms = schedd_now_ms(workflow->schedd);
    int64_t rest_ms = RESTS_A_RUN * (now_ms - steering->asked_ms);

    steering->is_asked = false;
    steering->rested_ms = now_ms + CLAMP(rest_ms, SHORTEST_REST_MS, LONGEST_ROUND_MS);
    if (*failure)
        go_on_unplanned(workflow, failure);
    planners_leave_line(workflow);
}

void planners_note_loss(struct live_workflow *workflow)
{
    if (workflow->steering.is_asked)
        workflow->steering.round_ms = 0;
    workflow->steering.is_asked = false;
}

/* What clients ask */

static void tell_plan(const struct session *session, int id, const struct live_workflow *workflow)
{
    struct itinerary *plan = itinerary_new(id);

    if (workflow) {
        plan->round = workflow->steering.round;
        plan->end_ms = workflow->steering.end_ms;
        plan->warning = g_strdup(workflow->steering.warning);
    }
    if (workflow && workflow->steering.route)
        route_describe(workflow->steering.route, schedd_now_ms(session->schedd), plan);
    itinerary_put(session_begin(session, MSG_DONE), plan);
    itinerary_free(plan);
}

/* One that comes too late is no fault of its planner. */
static void follow(struct live_workflow *workflow, const struct itinerary *plan)
{
    struct steering *steering;

    if (!workflow || !(steering = &workflow->steering)->route || !starts_nodes(workflow))
        return;
    steering->round += steering->round < INT32_MAX;
    steering->end_ms = plan->end_ms;
    if (*plan->news)
        journal_add(workflow, "Round %d: %s", steering->round, plan->news);
    planners_warn(workflow, plan->warning);
    route_follow(steering->route, plan);
}

int workflows_serve_plan(struct session *session, struct frame *in)
{
    struct itinerary *plan = in->type == MSG_SET_PLAN ? itinerary_get(in) : NULL;
    int id = plan ? plan->workflow : (int)frame_get_range(in, 0, INT32_MAX);
    struct live_workflow *workflow = workflow_find(session->schedd->workflows, id);
    struct xp_error err;

    if (in->bad) {
        itinerary_free(plan);
        return -1;
    }
    if (workflow && !session_speaks_for(session, workflow->cluster->owner)) {
        xp_fail(&err, "only %.100s or an administrator may see or set the plan of workflow %d",
                workflow->cluster->owner, id);
        session_refuse(session, &err);
    } else if (plan && plan->hosts->len > ITINERARY_MOST_PLANNED_HOSTS) {
        xp_fail(&err, "a plan may have at most %d hosts", ITINERARY_MOST_PLANNED_HOSTS);
        session_refuse(session, &err);
    } else if (plan) {
        follow(workflow, plan);
        session_begin(session, MSG_DONE);
    } else {
        tell_plan(session, id, workflow);
    }
    itinerary_free(plan);
    return 0;
}
