/* cycle.h - finds and names a cycle in any directed graph whose nodes are numbered from 0. */
#ifndef XP_PLAN_CYCLE_H
#define XP_PLAN_CYCLE_H

#include <glib.h>

struct digraph {
    const void *graph;
    int size;
    /* -1 past the node's last child. */
    int (*child)(const void *graph, int node, int index);
    /* NULL for a node that users do not know of. No cycle has only those. */
    const char *(*name)(const void *graph, int node);
};

/* The names along one cycle, borrowed, or NULL if there is none. */
GPtrArray *cycle_find(const struct digraph *digraph);
/* "a -> b -> a", with only the start of a long one. Free it with g_free(). */
char *cycle_text(const GPtrArray *names);

#endif
