/* engine.h - decides what a workflow does next. No I/O, no clock: events come in as calls, and
 * orders are taken out one at a time.
 *
 * All that it must remember is its nodes' progress and its halt, so an engine that is made from
 * those goes on where another stopped. Scripts and submits that were under way are then ordered
 * again. */
#ifndef XP_WORKFLOW_ENGINE_H
#define XP_WORKFLOW_ENGINE_H

#include "workflow/graph.h"

/* As users see it. The numbers are those of DAGMan's NodeStatus. */
enum node_state {
    NODE_UNREADY = 0,
    NODE_READY = 1,
    NODE_IN_PRE = 2,
    NODE_QUEUED = 3,
    NODE_IN_POST = 4,
    NODE_DONE = 5,
    NODE_FAILED = 6,
    NODE_FUTILE = 7, /* it depends on one that failed */
    NODE_STATES,
};

/* Services and joins are not counted. */
struct node_counts {
    int of[NODE_STATES];
    int total;
};

/* The numbers are those of DAGMan's DAG_STATUS, and are stored. */
enum workflow_status {
    WORKFLOW_OK = 0,
    WORKFLOW_HAS_FAILURES = 2,
    WORKFLOW_ABORTED = 3,
    WORKFLOW_REMOVED = 4,
};

/* Why it stops before its nodes are done, if the cause is not WORKFLOW_OK. */
struct halt {
    enum workflow_status cause;
    int exit_code;
};

/* How many may be under way at once; 0 is any number. */
struct throttles {
    int nodes; /* that have jobs */
    int idle_jobs;
    int scripts[SCRIPT_KINDS];
    bool always_runs_post;
};

enum node_news {
    NEWS_MOVED,
    NEWS_SUCCEEDED,
    NEWS_FAILED,
    NEWS_WILL_RETRY, /* told while its progress still says why */
    NEWS_ABORTS,     /* the halt has changed */
    NEWS_WITHDRAWN,
};

/* Told of each change that is to be stored. It must not call the engine, except to ask. */
typedef void engine_listener(int number, enum node_news news, void *context);

enum order_kind {
    ORDER_NOTHING, /* it did a little by itself */
    ORDER_SCRIPT,
    ORDER_SUBMIT,
    ORDER_CANCEL, /* end the node's script or remove its jobs, and then report that as usual */
    ORDER_END,
};

struct order {
    enum order_kind kind;
    int node;
    enum script_kind script;
};

struct engine;

/* Borrows a finished graph, and changes its nodes' progress. The listener may be NULL. */
struct engine *engine_new(struct graph *graph, const struct throttles *throttles, struct halt halt,
                          engine_listener *listener, void *context);
/* Accepts NULL. */
void engine_free(struct engine *engine);

/* False if there is nothing to do until an event, or until engine_due_ms(). */
bool engine_next(struct engine *engine, int64_t now_ms, struct order *order);
int64_t engine_due_ms(const struct engine *engine);

/* Asked, with the listener's context, whether a node that could be submitted must wait for
 * engine_let_go(). It may be asked again. NOOP nodes, services and the FINAL node never wait. */
typedef bool engine_gate(int number, void *context);
void engine_set_gate(struct engine *engine, engine_gate *gate);
bool engine_holds_back(const struct engine *engine, int number);
/* False if it is not held back. */
bool engine_let_go(struct engine *engine, int number);

/* How orders went. One that is not under way is the caller's fault. */
void engine_script_ended(struct engine *engine, int number, enum script_kind script, int result,
                         int64_t now_ms);
/* With cluster 0, it failed, or was dropped because the node is void. */
void engine_submitted(struct engine *engine, int number, int cluster);
/* There was no room for it. No node is submitted until then. */
void engine_postpone(struct engine *engine, int number, int64_t until_ms);
/* All scripts and submits that were under way will never be reported. */
void engine_lose_orders(struct engine *engine);

/* What a node's jobs do. */
void engine_job_held(struct engine *engine, int number);
void engine_job_failed(struct engine *engine, int number, int proc, int result);
void engine_jobs_ended(struct engine *engine, int number);
void engine_count_idle_jobs(struct engine *engine, int change);

/* With an open graph it goes on until it is closed, also after a removal, and its owner stops the
 * nodes. They are counted only until they end. */

/* For a node that has just been added to the graph. */
void engine_admit(struct engine *engine, int number);
/* Returns true if nothing of it was under way; otherwise NEWS_WITHDRAWN follows, or
 * NEWS_SUCCEEDED if its jobs are quicker. */
bool engine_withdraw(struct engine *engine, int number);
/* For one that has ended or is withdrawn. */
void engine_vacate(struct engine *engine, int number);
/* Those that have gone or are still to come, by state. */
void engine_count_absent(struct engine *engine, const struct node_counts *absent);
/* How many more could wait, before they would only be held back. It may be negative. */
int engine_room(const struct engine *engine);
void engine_close(struct engine *engine, bool has_succeeded);

/* What its user does. */
void engine_pause(struct engine *engine, bool is_paused);
void engine_remove(struct engine *engine);
/* Has the node and its dependants run afresh. Returns how many they are, or -1 if it is too late.
 */
int engine_rerun(struct engine *engine, int number);

/* Fails if the node is futile, and names a failed one above it. */
int engine_check_unblocked(const struct engine *engine, int number, struct xp_error *err);
enum node_state engine_state(const struct engine *engine, int number);
const struct node_counts *engine_counts(const struct engine *engine);
struct halt engine_halt(const struct engine *engine);
enum workflow_status engine_status(const struct engine *engine);
/* These two are for one that has ordered its end. */
int engine_exit_code(const struct engine *engine);
/* Whether a later run should resume. A FINAL node may call it a success all the same. */
bool engine_leaves_work(const struct engine *engine);

#endif
