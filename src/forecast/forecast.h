/* forecast.h - a workflow and a pool as a problem for the planner: what each node will cost, what
 * data it passes on, and which machines can run it. doc/planning.md has the rules.
 *
 * It reads the nodes' submit files as the calling user, but makes no file and runs no command. */
#ifndef XP_FORECAST_FORECAST_H
#define XP_FORECAST_FORECAST_H

#include "client/client.h"
#include "config/config.h"
#include "plan/problem.h"
#include "workflow/charter.h"

#define FORECAST_UNSTEERED_NAME "(unsteered)"

/* All is borrowed, until the forecast is made. Members after `config` may be left zero. */
struct forecast_request {
    const struct config *config;

    /* Without these two, the forecast has only machines: those that would run a plain job. */
    const struct graph *graph; /* finished, with its recipes */
    const struct charter *charter;
    int id;          /* the workflow's, if it has been submitted */
    bool drops_done; /* a node that has succeeded becomes a milestone */
    const struct engine
        *engine; /* of one that runs, so that the lanes suit the nodes that are left */

    /* In place of the pool's hosts. One that the pool has too keeps its say in Requirements. */
    const struct plan_machine *machines;
    int machine_count;

    /* The lanes leave out what jobs hold now, but for those of this workflow and of these. */
    bool counts_load;
    const int *planned_workflows;
    int planned_count;
    GPtrArray *shunned_hosts; /* by their PoolHost; they count as full, whatever they offer */
};

enum cost_source {
    COST_NONE, /* a milestone */
    COST_ESTIMATE,
    COST_HISTORY, /* of this node */
    COST_KIN,     /* the history of its executable */
    COST_GUESS,
    COST_SOURCES,
};

/* A word for each, for users. */
extern const char *const cost_source_names[COST_SOURCES];

struct node_forecast {
    enum cost_source source;
    /* It is one ordinary job, whose ad is known, and matches the machine that a plan gives it. Any
     * other is planned only for the sake of the rest, and must be left to the matchmaker. */
    bool is_steerable;
    bool takes_one_slot; /* as far as is known; then it is planned on a host */
    bool is_unmatched;   /* its job is known, and no machine would take it even if empty */
};

struct machine_forecast {
    const char *pool_host; /* as the schedd knows it; NULL if it is no host of the pool */
    int held_lanes;        /* that it would have besides, but for other jobs */
    /* Other jobs leave it no lane, or it is shunned. It is given one all the same, for the nodes
     * that have nowhere else to go. */
    bool is_full;
};

/* It owns all. Task i is node i. */
struct forecast {
    /* Every task can run somewhere. What is settled or taken is for the caller to add. */
    struct plan_problem problem;
    struct task_graph *graph;      /* the problem's, whose links the caller may change */
    struct plan_machine *machines; /* likewise, for their speeds */
    struct node_forecast *nodes;
    struct machine_forecast *hosts; /* by machine */
    /* The last machine, if any node needs it, or NO_MACHINE. It stands for no host, and has a lane
     * for each node that takes time but not one slot: a sub-DAG, a local or parallel job, a node of
     * many jobs, and one that matches nothing. */
    int unsteered;

    /* Private */
    int *kind_of;  /* by task; negative for one that goes to `unsteered` */
    bool *is_open; /* by kind, and then by machine */
};

/* With no client, or a pool that was never used, there are no hosts and there is no history. It
 * fails only if a daemon does. */
struct forecast *forecast_new(const struct forecast_request *request, struct client *client,
                              struct xp_error *err);
/* Accepts NULL. */
void forecast_free(struct forecast *forecast);

#endif
