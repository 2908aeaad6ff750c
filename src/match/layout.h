/* layout.h - where each node and rank of one attempt of a parallel job runs. No I/O.
 *
 * Nodes are numbered through the attempt's jobs in order, and ranks fill the nodes in blocks.
 * A managed job's ranks have no fixed place, so of its nodes only the first is listed. */
#ifndef XP_MATCH_LAYOUT_H
#define XP_MATCH_LAYOUT_H

#include "base/frame.h"
#include "classad/classad.h"

struct layout_member {
    char *host;    /* as the pool calls it */
    char *machine; /* these two are safe to print */
    char *site;
    int nodes; /* its slots, whether they are listed or not */
};

struct layout_node {
    int member;
    int job; /* its index among the attempt's */
};

struct layout {
    GArray *members; /* struct layout_member */
    GArray *nodes;   /* struct layout_node */
    int ranks;
    int job_count;
};

struct layout *layout_new(void);
/* Accepts NULL. */
void layout_free(struct layout *layout);
void layout_add_member(struct layout *layout, const char *host, const char *machine,
                       const char *site);
/* With one rank; `ranks` may be raised afterwards. */
void layout_add_node(struct layout *layout, int member, int job);
void layout_put(struct frame_buffer *out, const struct layout *layout);
/* NULL if the frame is bad. */
struct layout *layout_get(struct frame *in);

static inline int layout_member_count(const struct layout *layout)
{
    return (int)layout->members->len;
}

static inline int layout_node_count(const struct layout *layout)
{
    return (int)layout->nodes->len;
}

static inline struct layout_member *layout_member(const struct layout *layout, int member)
{
    return &g_array_index(layout->members, struct layout_member, member);
}

static inline struct layout_node layout_node(const struct layout *layout, int node)
{
    return g_array_index(layout->nodes, struct layout_node, node);
}

/* Also takes the number after the last node's. */
int layout_first_rank(const struct layout *layout, int node);
int layout_node_of(const struct layout *layout, int rank);
int layout_member_of(const struct layout *layout, int rank);
/* The first member after this one that is in another site, or their count. */
int layout_site_end(const struct layout *layout, int member);
/* "rank 4" or "ranks 0-3,8", of the members from `first` up to `end`. Free it with g_free(). */
char *layout_ranks_text(const struct layout *layout, int first, int end);

/* All that the managers know of an attempt. */
struct blueprint {
    struct layout *layout;
    GPtrArray *jobs; /* their ads, all chained to the cluster's; it unrefs them */
};

void blueprint_put(struct frame_buffer *out, const struct blueprint *blueprint);
/* Leaves it zeroed, and the frame bad, if it fails. */
int blueprint_get(struct frame *in, struct blueprint *blueprint);
void blueprint_clear(struct blueprint *blueprint);
/* The whole ad of the node's job, with its number for $(Node). The caller unrefs it. */
struct classad *blueprint_node_ad(const struct blueprint *blueprint, int node);

#endif
