/* graph.h - a workflow's nodes, by number, and which waits for which. No I/O. */
#ifndef XP_WORKFLOW_GRAPH_H
#define XP_WORKFLOW_GRAPH_H

#include "base/error.h"
#include "workflow/node.h"

enum {
    GRAPH_MAX_NODES = 2000000, /* joins included */
    GRAPH_MAX_LINKS = 20000000,
    GRAPH_LONGEST_NAME = 1024,
};

struct graph {
    GPtrArray *nodes;
    GStringChunk *texts;
    int64_t links;
    /* An open one has no links, and its nodes come and go. */
    bool is_open;
    struct node_numbers vacant;
    GPtrArray *later_names; /* of those that took a vacant number, by that; may be NULL */
};

struct graph *graph_new(void);
/* Accepts NULL. */
void graph_free(struct graph *graph);
/* A copy that lasts as long as the graph. */
const char *graph_keep(struct graph *graph, const char *text);

static inline int graph_size(const struct graph *graph)
{
    return (int)graph->nodes->len;
}

static inline struct node *graph_node(const struct graph *graph, int number)
{
    return graph->nodes->pdata[number];
}

/* Returns its number, or -1 past a limit. */
int graph_add(struct graph *graph, const char *name, enum node_kind kind, struct xp_error *err);
/* For an open graph: the next node may take that number, and until then a join has it. */
void graph_vacate(struct graph *graph, int number);
/* Has each child wait for each parent. Many with many go by way of a join, so the cost is the sum
 * and not the product. */
int graph_connect(struct graph *graph, const struct node_numbers *parents,
                  const struct node_numbers *children, struct xp_error *err);
/* Checks the links, which may come from anyone, and sets each node's parents and height. The error
 * for a cycle names its nodes. */
int graph_finish(struct graph *graph, struct xp_error *err);

/* These are for a finished graph, and pass over joins. */

/* Its number, or -1 with an error that suggests another name. It looks at every node. */
int graph_find(const struct graph *graph, const char *name, struct xp_error *err);
int graph_count_nodes(const struct graph *graph);
/* Distinct pairs of a parent and a child. */
int64_t graph_count_edges(const struct graph *graph);
/* With commas between them, or NULL if they are longer than `longest`. Free with g_free(). */
char *graph_parent_names(const struct graph *graph, int number, size_t longest);
/* The node, and then all that depend on it, nearest first. Free `at` with g_free(). */
struct node_numbers graph_dependants(const struct graph *graph, int number);

#endif
