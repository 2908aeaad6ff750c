/* flow_outline.h - reads the parts of the ad of flow/outline.h. */
#ifndef XP_WORKFLOW_FLOW_OUTLINE_H
#define XP_WORKFLOW_FLOW_OUTLINE_H

#include "classad/classad.h"

/* A member that is a record; borrowed. NULL if there is none. */
const struct classad *flow_outline_record(const struct classad *ad, const char *name);
/* That row of its Tree; borrowed. NULL after the last. */
const struct classad *flow_outline_row(const struct classad *outline, size_t index);
/* An exception as "FILE:LINE:COLUMN: message". Free it with g_free(). */
char *flow_outline_exception(const struct classad *exception);

#endif
