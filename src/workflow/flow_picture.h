/* flow_picture.h - a flow's program as a graph, whose nodes are its controllers, its calls and its
 * processes. An edge leads from each to what is within it, and from a call to its process. */
#ifndef XP_WORKFLOW_FLOW_PICTURE_H
#define XP_WORKFLOW_FLOW_PICTURE_H

#include "flow/program.h"

struct flow_picture_size {
    int nodes;
    int edges;
};

/* For Graphviz. */
struct flow_picture_size flow_picture_dot(GString *out, const struct flow_program *program);

#endif
