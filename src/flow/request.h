/* request.h - one call of an activity, with all that the flow's variables decide worked out. */
#ifndef XP_FLOW_REQUEST_H
#define XP_FLOW_REQUEST_H

#include "flow/program.h"

enum { FLOW_MOST_REPLICAS = 16, FLOW_MOST_ARGUMENT_TEXT = 1 << 20 };

/* All is borrowed. */
struct flow_request {
    const struct flow_activity *activity;
    int64_t ordinal;                 /* among the workflow's calls, from 1 */
    const struct classad *arguments; /* a value for each parameter */
    int retries;
    int replicas; /* 1 or more */
    int priority;
    const char *requirements; /* in the new syntax, or NULL */
    int urgency;              /* the seconds of work from its start to the flow's end */
};

#endif
