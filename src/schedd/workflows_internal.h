/* workflows_internal.h - what the parts of workflows.h share. */
#ifndef XP_SCHEDD_WORKFLOWS_INTERNAL_H
#define XP_SCHEDD_WORKFLOWS_INTERNAL_H

#include "schedd/cluster_draft.h"
#include "schedd/workflows.h"
#include "workflow/errand.h"
#include "workflow/timetable.h"

enum { NO_ROOM_MS = 500 }; /* until a workflow that lacks room looks again */

struct workflows {
    struct schedd *schedd;
    GHashTable *by_id;
    GQueue restless;      /* those that the next turn must look at */
    GQueue computing;     /* flows that have used up a turn's time; each turn looks at one */
    int64_t first_due_ms; /* of the others */
    GQueue sweeps;
    GHashTable *owned;    /* by owner: how many workflows */
    GHashTable *expected; /* by owner: how many first tries are with stewards */
    int steward_count;    /* of those that are summoned or connected */
    bool is_draining;
    struct timetable *timetable;
    GHashTable *planning_lines; /* by owner: a GQueue of those that want a round */
    GQueue unstored_flows;
    GQueue ended_flows; /* ids of those whose rows are still to be dropped */
};

struct steward {
    struct workflows *workflows;
    struct conn *conn;
    uid_t uid;
    struct live_workflow *workflow; /* NULL until it has said which */
};

/* An errand, while it is unsent or its submit is unanswered. */
struct errand_note {
    int kind;
    int node;
    int cluster;
    bool is_expected; /* a claim may wait for its job */
};

static inline void *script_key(int node, int script)
{
    return GINT_TO_POINTER(node * SCRIPT_KINDS + script + 1);
}

/* What a workflow has asked of its steward, or is about to. */
struct errands {
    struct steward *steward; /* NULL unless it is connected */
    GQueue unsent;
    GQueue submits;      /* sent, and answered in this order */
    GHashTable *scripts; /* a set of those that are sent */
    bool owes_start_report;
    bool report_is_out;
    enum report_kind report;
    /* For the first of the submits */
    struct cluster_draft *draft;
    struct draft_review review;

    int64_t summon_ms;       /* not before this */
    int64_t summoning_agent; /* the agent's count when it was last asked */
    bool is_counted;         /* in steward_count */
    int summonses;           /* since an errand was last answered */
    int64_t idle_since_ms;
};

struct journal {
    char *path;
    GString *lines; /* of this turn */
    bool has_news;  /* since its last table */
    int64_t table_ms;
    char *last_remark;
};

/* Nothing of it is stored: after a restart the workflow is planned anew. */
struct steering {
    struct route *route; /* NULL unless the workflow is planned */
    int round;
    int64_t end_ms; /* as predicted, or 0 */
    char *warning;
    int64_t round_ms;  /* when it wants the next round */
    int64_t rested_ms; /* and may have it */
    GList place;       /* its data is NULL unless it is in its owner's line */
    bool is_asked;     /* its planner runs */
    bool is_overdue;
    int64_t asked_ms;
    bool is_shelved;
};

struct live_workflow {
    struct workflows *workflows;
    struct schedd *schedd;
    int id;
    struct cluster *cluster; /* its own */
    struct graph *graph;
    struct engine *engine;
    struct live_flow *flow; /* NULL in a DAG */
    char *nodes_log;
    struct job_counts jobs; /* of its nodes and its sub-workflows' nodes, that are in the queue */
    enum { RUNS_NODES, REPORTS_END, CLOSES_JOURNAL } stage;
    struct errands errands;
    struct journal journal;
    struct steering steering;

    int64_t report_interval_ms; /* 0 for none */
    bool always_reports;
    bool has_unreported_news;
    int64_t reported_ms;

    int64_t due_ms;
    GList link; /* its data is NULL unless it is restless or computing */
    bool is_computing;
};

/* workflows.c */
struct live_workflow *workflow_find(const struct workflows *workflows, int id);
struct job *workflow_job(const struct live_workflow *workflow);
void workflow_tally(const struct live_workflow *workflow, GHashTable *by_owner, int change);
/* Has this turn, or the next, look at it, unless it is in line to compute. */
void workflow_stir(struct live_workflow *workflow);
/* Whether the time has come; if not, it is stirred when it has. */
bool workflow_is_due(struct live_workflow *workflow, int64_t at_ms);
/* Holds it with the cause, so that nothing is lost; one that is removed just ends. May free it. */
void workflow_give_up(struct live_workflow *workflow, const char *cause);
/* Its last report is made. It ends once its journal is written. */
void workflow_close(struct live_workflow *workflow);

/* workflow_jobs.c */
void workflow_count_cluster(struct workflows *workflows, const struct cluster *cluster);
/* The change reaches the cluster's jobs in this turn, or if they are very many in the next ones. */
void workflow_sweep(struct live_workflow *workflow, int cluster, enum job_trigger trigger,
                    const char *cause);
void workflow_sweep_nodes(struct live_workflow *workflow, enum job_trigger trigger);
/* Changes one job. False if there was none to change. */
bool workflows_sweep_step(struct workflows *workflows);
void workflows_drop_sweeps(struct workflows *workflows);

/* errands.c */
void errands_init(struct live_workflow *workflow);
/* Dismisses its steward too. */
void errands_clear(struct live_workflow *workflow);
void errands_add(struct live_workflow *workflow, const struct order *order);
void errands_cancel(struct live_workflow *workflow, int node);
void errands_wait_for_room(struct live_workflow *workflow, int node);
/* Gives up its cluster, unless that has been set to 0. */
void errand_note_free(struct live_workflow *workflow, struct errand_note *note);
/* Dismisses its steward, and has the engine order all again. */
void errands_start_over(struct live_workflow *workflow);
/* Returns whether something waits that another turn may let go. May free the workflow, and then
 * returns false. */
bool errands_send(struct live_workflow *workflow);
bool errands_are_out(const struct live_workflow *workflow);

/* flows.c */
/* Before the workflow has an engine. With no past, it is loaded. */
void flows_open(struct live_workflow *workflow, const struct charter *charter,
                const struct flow_past *past);
/* Runs its machine for a bounded time. Returns whether that could go on. */
bool flows_advance(struct live_workflow *workflow);
/* Free it with g_free(). */
char *flows_outline(const struct live_workflow *workflow);
void flows_find_leftovers(struct workflows *workflows);
/* These do nothing for a DAG. */
void flows_note_job_end(struct live_workflow *workflow, const struct job_step *step, int result);
void flows_note_node(struct live_workflow *workflow, int number, enum node_news news);
void flows_remove(struct live_workflow *workflow, bool was_held);
void flows_end(struct live_workflow *workflow);
void flows_free(struct live_workflow *workflow);

/* steering.c. These do nothing for a workflow that is not planned. */
void steering_begin(struct live_workflow *workflow, const struct charter *charter);
void steering_end(struct live_workflow *workflow);
/* Acts on one of the timetable's cues. False if there was none. */
bool steering_step(struct workflows *workflows);
/* Its progress has changed. */
void steering_note_node(struct live_workflow *workflow, int number);
void steering_note_rerun(struct live_workflow *workflow);
void steering_note_cluster(struct live_workflow *workflow, const struct cluster *cluster);
void steering_note_job(struct live_workflow *workflow, const struct job_step *step);

/* planners.c */
/* Whether planners_ask() is due, once there is a steward. For each turn that looks at it. */
bool planners_is_wanted(struct live_workflow *workflow);
void planners_ask(struct live_workflow *workflow);
/* The failure is empty after a success. */
void planners_note_end(struct live_workflow *workflow, const char *failure);
/* Its steward is gone. */
void planners_note_loss(struct live_workflow *workflow);
void planners_leave_line(struct live_workflow *workflow);
/* For the journal, and for xdag -status until the next. It may be empty. */
void planners_warn(struct live_workflow *workflow, const char *text);

/* journal.c */
void journal_add(struct live_workflow *workflow, const char *format, ...) XP_PRINTF(2, 3);
/* Not if it is the same as the last. */
void journal_remark(struct live_workflow *workflow, const char *text);
void journal_note_node(struct live_workflow *workflow, int number, enum node_news news);
void journal_flush(struct live_workflow *workflow);
/* Returns whether it has lines that are still to be written. */
bool journal_hurry(struct live_workflow *workflow);
void journal_close(struct live_workflow *workflow, int exit_code);

#endif
