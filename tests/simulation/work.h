/* work.h - what users want run: each piece is one submit file, one DAG or one flow. */
#ifndef XP_SIMULATION_WORK_H
#define XP_SIMULATION_WORK_H

#include <glib.h>
#include <sys/types.h>

#include "simulation/os/host.h"
#include "simulation/plot.h"

#define WORK_FOLDER WORLD_ROOT "/home"
/* Before the work's number, as its batch name. */
#define WORK_PREFIX "work"

enum work_kind {
    WORK_SHORT_SWEEP,
    WORK_LONG_SWEEP,
    WORK_LOCAL,
    WORK_WORKFLOW,
    WORK_FLOW,
    WORK_GANG,
    WORK_MANAGED,
    WORK_PROBE, /* a job for the whole of each machine, and for the whole of the limit */
};

enum { MOST_NODES = 7 };

struct work_node {
    unsigned parents; /* a bit for each */
    int jobs;
    bool has_pre;
    bool has_post;
    bool is_in_sub_dag;
    bool may_be_repeated; /* though it was done, by its user's wish */

    /* What has really happened */
    struct cluster *cluster; /* the latest of which a job has begun */
    int clusters_begun;
    int pre_successes;
    bool last_pre_has_failed; /* maybe after a job that did well, but was removed by an abort */
    bool has_ever_failed;
    bool post_has_succeeded;
    bool has_ever_succeeded;
    bool child_has_begun;
};

struct work {
    int number;
    enum work_kind kind;
    struct host *host;
    char *path; /* of its file */
    uid_t uid;

    int jobs;         /* in its own cluster */
    int ranks;        /* of all together, if they are parallel */
    int failure_odds; /* one in so many runs fails; none if it is 0 */
    int64_t span_us;  /* the longest that one usually computes */
    struct work_node nodes[MOST_NODES];
    int node_count;
    const struct part *plot; /* these three for a flow */
    int replicas;
    bool has_catalogue; /* whose entry 1 is for POOL_SECOND_HOST, and 0 for the others */
    bool is_limited;
    bool removes_itself;
    bool releases_itself;
    bool has_final_node; /* which is its last */

    bool is_refused;
    bool has_result;         /* as a flow, even one that was then removed */
    bool is_sent_again;      /* after it had failed */
    bool has_cause_to_fail;  /* apart from its nodes' exit codes */
    bool may_release_nodes;  /* a workflow's release reaches their jobs in its own time */
    bool may_be_forced;      /* as a workflow, with all of its nodes' jobs */
    struct cluster *cluster; /* the latest that is committed */
};

/* Writes its files. */
struct work *work_new(enum work_kind kind);
struct work *work_numbered(int number);
/* Returns its path, which the caller frees. */
char *work_store_file(const struct work *work, const char *suffix, const GString *text);

#endif
