/* speeds.h - how fast each host is, with the submit host as the measure. No I/O. */
#ifndef XP_FORECAST_SPEEDS_H
#define XP_FORECAST_SPEEDS_H

#include "forecast/hosts.h"

/* Sets each host's speed. Returns a table for speeds_of(), which borrows the names of the hosts
 * and of the history. The graph may be NULL. */
GHashTable *speeds_new(GPtrArray *hosts, const char *submit_host, const struct history *history,
                       const struct graph *graph);
/* Also for a host that is gone, or NULL. */
double speeds_of(GHashTable *speeds, const char *machine);

#endif
