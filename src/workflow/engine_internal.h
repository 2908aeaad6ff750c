/* engine_internal.h - what the parts of engine.h share: engine.c takes events; lanes.c
 * keeps each node where its progress says that it waits, and lets it out; open_nodes.c adds and
 * drops them. */
#ifndef XP_WORKFLOW_ENGINE_INTERNAL_H
#define XP_WORKFLOW_ENGINE_INTERNAL_H

#include "workflow/engine.h"

/* Nodes that wait for one of a limited number of places, best first. */
struct lane {
    GSequence *waiting;
    int taken;
    int limit;
};

/* What follows from the progress of a node and of its parents. */
struct standing {
    int awaited;
    enum node_state state;
    bool is_futile;
    bool is_held_back;
    bool wants_hold_script;
    int turn;       /* in an open graph, where numbers do not tell which came first */
    int64_t due_ms; /* of a deferred script */
};

enum phase { PHASE_NODES, PHASE_FINAL, PHASE_SERVICES, PHASE_OVER };

struct engine {
    struct graph *graph;
    struct standing *standings;
    struct throttles throttles;
    engine_listener *listener;
    engine_gate *gate; /* or NULL */
    void *context;

    struct halt halt;
    enum phase phase;
    bool is_paused;
    int final; /* or -1 */
    struct node_counts counts;
    int active[NODE_JOIN]; /* by kind: those that are ready or under way */

    struct lane scripts[SCRIPT_KINDS];
    struct lane submits;
    GHashTable *categories; /* lanes, in which nodes wait only while that is full */
    GSequence *deferred;
    GQueue unthrottled; /* NOOP nodes, services and the FINAL node */
    GQueue cancelled;
    int submitting;
    int idle_jobs;
    int64_t submits_due_ms;

    /* For an open graph */
    enum { VERDICT_NONE, VERDICT_SUCCESS, VERDICT_FAILURE } verdict;
    int capacity; /* of the standings */
    int last_turn;
    struct node_counts absent;
};

void lanes_init(struct engine *engine);
void lanes_clear(struct engine *engine);
/* Works out all that is not stored, from all that is. */
void lanes_rebuild(struct engine *engine);
/* For a node that waits in no lane and whose progress or standing has changed. */
void lanes_place(struct engine *engine, int number);
/* For one that waits to be submitted. */
void lanes_drop_waiting(struct engine *engine, int number);
void lanes_count(struct engine *engine, int number, int change);
/* Gives back the place that its script, or its submit and jobs, took. */
void lanes_leave(struct engine *engine, int number);
void lanes_release_children(struct engine *engine, int number);
void lanes_block_children(struct engine *engine, int number);
void lanes_add_hold_script(struct engine *engine, int number);
bool lanes_next_cancel(struct engine *engine, struct order *order);
/* A NOOP node comes out as ORDER_SUBMIT too. */
bool lanes_next(struct engine *engine, int64_t now_ms, struct order *order);

static inline bool node_is_under_way(const struct node *node)
{
    return node->progress.is_busy || node->progress.stage == STAGE_JOBS;
}

static inline bool node_has_ended(const struct node *node)
{
    return node->progress.stage >= STAGE_SUCCEEDED;
}

#endif
