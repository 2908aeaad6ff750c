/* record.h - a node as it travels in a frame and rests in the queue's database.
 *
 * Its definition and its recipe are each a run of fields, kept as bytes. Both are stored, so fields
 * may only be appended, and a reader must allow for their absence. */
#ifndef XP_WORKFLOW_RECORD_H
#define XP_WORKFLOW_RECORD_H

#include "base/frame.h"
#include "workflow/graph.h"

/* Borrowed */
struct fields {
    const void *bytes;
    size_t size;
};

struct node_record {
    struct fields definition;
    struct fields recipe; /* may be empty */
    struct node_progress progress;
    const char *complaint; /* of its last script or submit that failed; may be NULL */
};

/* The fields of the one frame that has been written there. */
struct fields fields_of(const struct frame_buffer *out);
struct frame fields_open(struct fields fields);

void record_put(struct frame_buffer *out, const struct node_record *record);
struct node_record record_get(struct frame *in);
/* Writes the node's record. `scratch` starts zeroed, serves many calls, and is the caller's to
 * clear. */
void record_put_node(struct frame_buffer *out, const struct node *node,
                     struct frame_buffer scratch[2]);
/* Adds the node without its recipe, and returns its number or -1. graph_finish() checks its links.
 */
int record_add_node(const struct node_record *record, struct graph *graph, struct xp_error *err);
/* Gives the node the recipe, whose strings the graph keeps. */
int record_read_recipe(const struct node_record *record, struct graph *graph, struct node *node,
                       struct xp_error *err);

#endif
