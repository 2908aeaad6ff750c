/* plan_schedule.h - one algorithm's plans for a batch of graphs, each in the gaps of those before
 * it. No I/O. */
#ifndef XP_TOOLS_PLAN_SCHEDULE_H
#define XP_TOOLS_PLAN_SCHEDULE_H

#include "plan/backup_plan.h"
#include "tools/phrase.h"
#include "tools/plan_batch.h"

struct schedule_request {
    struct plan_options options;
    bool has_backups;
    double margin;
};

/* Its machines are the batch's. */
struct scheduled_task {
    const struct task *task;
    int graph;
    int index; /* in its graph */
    struct placement at;
    struct placement backup; /* these two only with backups */
    bool is_strong;
    bool is_late; /* either copy */
};

/* Of one graph, or of all. */
struct schedule_summary {
    int tasks;
    int late_tasks;
    double makespan;
    struct plan_measures measures;
    double worst_case; /* these only with backups */
    double reliability_cost;
    int messages;
};

struct scheduled_graph {
    struct schedule_summary summary;
    struct task_plan *plan;
    struct backup_plan *backups; /* which then owns the plan; or NULL */
    struct xp_error lateness;    /* names a late task, if there is one */
};

struct schedule {
    const struct plan_batch *batch; /* borrowed */
    struct schedule_request request;
    struct scheduled_graph *graphs;
    GArray *tasks; /* struct scheduled_task, in the order of the files, without milestones */
    struct schedule_summary summary;
};

/* A schedule may miss deadlines. An error begins with a graph's name. */
struct schedule *schedule_new(const struct plan_batch *batch, struct schedule_request request,
                              struct xp_error *err);
/* Accepts NULL. */
void schedule_free(struct schedule *schedule);

const struct scheduled_task *schedule_task(const struct schedule *schedule, int task);
/* "heft", or "list:b-level" */
struct phrase schedule_algorithm(const struct schedule *schedule);

#endif
