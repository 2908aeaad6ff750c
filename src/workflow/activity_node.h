/* activity_node.h - a flow's call of an activity, as a node of the engine. No I/O. */
#ifndef XP_WORKFLOW_ACTIVITY_NODE_H
#define XP_WORKFLOW_ACTIVITY_NODE_H

#include "flow/request.h"
#include "workflow/record.h"

/* Borrows the name, and all that the request does. The caller ends it with node_clear(). */
void activity_node_init(struct node *node, const char *name, const struct flow_request *request);
/* Writes the node's record, as record_put_node() does. The node is named as in `search.17`. */
void activity_node_put(struct frame_buffer *out, const struct flow_request *request,
                       struct frame_buffer scratch[2]);

#endif
