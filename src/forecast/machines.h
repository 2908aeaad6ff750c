/* machines.h - the planner's view of the machines that were chosen: their lanes and links, and
 * which kinds of job they are open to. No I/O. */
#ifndef XP_FORECAST_MACHINES_H
#define XP_FORECAST_MACHINES_H

#include "forecast/fitting.h"

/* Gives the forecast its machines and hosts, with room for one more, and `is_open`. `work` has the
 * seconds of each kind's jobs together. */
void machines_describe(struct forecast *forecast, const struct forecast_request *request,
                       const struct fitting *fitting, const double *work);

#endif
