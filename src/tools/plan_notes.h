/* plan_notes.h - tells how far the plan of a workflow can be trusted. */
#ifndef XP_TOOLS_PLAN_NOTES_H
#define XP_TOOLS_PLAN_NOTES_H

#include "forecast/forecast.h"

/* Says on stderr where its costs are from, and what had to be supposed. Fails instead if a node
 * matches no machine, and names it. */
int plan_notes_tell(const char *name, const struct forecast *forecast, struct xp_error *err);

#endif
