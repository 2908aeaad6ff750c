/* snapshot.h - a workflow as the schedd has it, whether it runs or has ended. */
#ifndef XP_WORKFLOW_SNAPSHOT_H
#define XP_WORKFLOW_SNAPSHOT_H

#include "client/client.h"
#include "flow/answer.h"
#include "workflow/charter.h"

/* What the schedd knows of a node beyond its progress. */
struct node_extras {
    const char *complaint; /* of its last script or submit that failed; may be empty */
    int queued_jobs;
    int held_jobs;
};

/* Starts zeroed. */
struct snapshot {
    int id;
    bool has_ended;
    struct halt halt;
    int idle_jobs; /* these include those of its sub-workflows */
    int running_jobs;
    int held_jobs;
    struct charter charter;
    /* These come with snapshot_fetch_nodes(). */
    struct graph *graph;
    struct engine *engine; /* for the nodes' states */
    GHashTable *extras;
    struct classad *outline; /* of a flow; it comes with snapshot_fetch_outline() */
};

void snapshot_clear(struct snapshot *snapshot);
const struct node_extras *snapshot_extras(const struct snapshot *snapshot, const struct node *node);
/* Finds the one with that id; or with 0, the user's latest with that identity; or with NULL too,
 * their latest of all. Returns 1, 0 if there is none, or -1. */
int snapshot_find(struct snapshot *snapshot, struct client *client, int id, const char *identity,
                  struct xp_error *err);
/* The user's latest with that identity whose id is below `later`; with 0, as snapshot_find(). */
int snapshot_find_before(struct snapshot *snapshot, struct client *client, int later,
                         const char *identity, struct xp_error *err);
/* They come a page at a time, so those of one that runs are not all of one moment. */
int snapshot_fetch_nodes(struct snapshot *snapshot, struct client *client, struct xp_error *err);
/* The same, with their recipes. Once the workflow has ended, no node has one. */
int snapshot_fetch_recipes(struct snapshot *snapshot, struct client *client, struct xp_error *err);
/* Has one that runs begin the node and its dependants afresh. Returns how many they are, or -1. */
int snapshot_rerun(const struct snapshot *snapshot, struct client *client, const char *node,
                   struct xp_error *err);

/* A flow has these in place of nodes. */
int snapshot_fetch_outline(struct snapshot *snapshot, struct client *client, struct xp_error *err);
/* Those that belong in its rescue file, in their order. */
int snapshot_list_answers(const struct snapshot *snapshot, struct client *client,
                          void (*take)(const struct flow_answer *answer, void *context),
                          void *context, struct xp_error *err);

#endif
