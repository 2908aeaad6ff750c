/* jdl_graph.h - the nodes of a JDL DAG, and which waits for which. Names ignore case. */
#ifndef XP_SUBMIT_JDL_GRAPH_H
#define XP_SUBMIT_JDL_GRAPH_H

#include "submit/jdl_ad.h"

enum { JDL_MAX_DEPENDENCIES = 1000000 }; /* pairs of a parent and a child */

struct jdl_node {
    const char *name; /* interned */
    int number;
    struct place place;
    struct classad *job;
    GHashTable *parents; /* a set of nodes */
    GPtrArray *children;
};

struct jdl_graph {
    GPtrArray *nodes; /* as they were added */
    GHashTable *by_name;
    size_t pairs;
};

void jdl_graph_init(struct jdl_graph *graph);
void jdl_graph_clear(struct jdl_graph *graph);
/* Takes over the reference to job. */
void jdl_graph_add(struct jdl_graph *graph, const char *name, struct place place,
                   struct classad *job);
/* Adds the value of a Dependencies attribute, if it is not NULL. A cycle is a failure. A sink
 * that takes DAGs is given the pairs instead, and must find cycles itself. */
void jdl_graph_connect(struct jdl_graph *graph, struct jdl_ad *root,
                       const struct classad_expr *dependencies);
/* Sorted, with commas between them. Free with g_free(). */
char *jdl_node_parent_names(const struct jdl_node *node);

#endif
