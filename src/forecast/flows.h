/* flows.h - the edges of a workflow's task graph, and the bytes that pass along each. No I/O. */
#ifndef XP_FORECAST_FLOWS_H
#define XP_FORECAST_FLOWS_H

#include "forecast/survey.h"

/* A node that is not sent its files gets no bytes. Since a milestone's edges are free, data that
 * crosses a join gets an edge of its own beside it. It also sets the tasks' outside_bytes, for a
 * pool of that many machines. */
void flows_add_edges(struct task_graph *tasks, const struct forecast_request *request,
                     const struct survey *survey, const bool *is_sent_files, int machines);

#endif
