/* wfformat_instance.h - what a planner needs of a WfFormat instance, alike for all schemas.
 * Its parts come in any order, so names are not looked up yet. */
#ifndef XP_PLAN_WFFORMAT_INSTANCE_H
#define XP_PLAN_WFFORMAT_INSTANCE_H

#include <glib.h>

#include "plan/json_cursor.h"

enum wf_list { WF_PARENTS, WF_CHILDREN, WF_INPUTS, WF_OUTPUTS, WF_LISTS };

struct wf_run {
    double seconds; /* or NAN */
    double cores;
    const char *machine; /* or NULL */
};

struct wf_task {
    struct json_cursor place;
    const char *name;             /* by which others refer to it */
    const char *other_name;       /* which some use instead; or NULL */
    const char **lists[WF_LISTS]; /* each ends with NULL, and is NULL if it is not given */
    struct wf_run run;
};

/* From schema 1.5 on, runs are listed apart from tasks. */
struct wf_execution {
    struct json_cursor place;
    const char *task;
    struct wf_run run;
};

struct wf_machine {
    const char *name;
    double cores;
    double megahertz; /* or 0 */
};

struct wf_instance {
    GStringChunk *names;
    GArray *tasks;          /* struct wf_task */
    GArray *executions;     /* struct wf_execution */
    GArray *machines;       /* struct wf_machine */
    GHashTable *file_bytes; /* a double for each name */
};

/* The instance borrows the text. Clear it after a failure too. */
int wf_instance_read(struct wf_instance *instance, const char *json, size_t length,
                     struct xp_error *err);
void wf_instance_clear(struct wf_instance *instance);

#endif
