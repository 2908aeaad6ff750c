/* costs.h - how long each of a node's jobs takes at speed 1. No I/O. */
#ifndef XP_FORECAST_COSTS_H
#define XP_FORECAST_COSTS_H

#include "forecast/survey.h"

/* Returns seconds by node, to be freed with g_free(), and sets each node's source. */
double *costs_of_nodes(const struct forecast_request *request, const struct survey *survey,
                       GHashTable *speeds, struct node_forecast *nodes);

#endif
