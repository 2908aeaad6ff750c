/* picture.h - a workflow's state as text for other programs. No I/O, no clock. */
#ifndef XP_WORKFLOW_PICTURE_H
#define XP_WORKFLOW_PICTURE_H

#include "workflow/snapshot.h"

/* "done", "failed", and so on. */
const char *node_state_name(enum node_state state);

/* For Graphviz, with the nodes coloured by state unless engine is NULL. `header` is more of its
 * statements. */
void picture_dot(GString *out, const struct graph *graph, const struct engine *engine,
                 const char *header);
/* As DAGMan's NODE_STATUS_FILE. `next_s` is 0 once the workflow has ended. */
void picture_status(GString *out, const struct snapshot *snapshot, int64_t now_s, int64_t next_s);

#endif
