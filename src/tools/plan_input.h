/* plan_input.h - a file that xplan is given: a graph in JSON, a WfFormat instance, or a workflow.
 */
#ifndef XP_TOOLS_PLAN_INPUT_H
#define XP_TOOLS_PLAN_INPUT_H

#include "config/config.h"
#include "plan/task_graph.h"
#include "workflow/workflow.h"

enum plan_format { FORMAT_GRAPH, FORMAT_WFFORMAT, FORMAT_WORKFLOW };

struct plan_input {
    char *name;
    enum plan_format format;
    struct task_graph *graph;  /* NULL for a workflow, whose costs depend on the pool */
    struct workflow *workflow; /* or NULL */
};

/* What reading a workflow depends on. */
struct plan_settings {
    struct config *config; /* the pool's; loaded only if it is needed */
    bool uses_dag_dir;
};

/* NULL on failure. */
const struct config *plan_settings_get(struct plan_settings *settings, struct xp_error *err);

/* "-" is the standard input. Warnings go to stderr, and an error begins with the file's name. */
struct plan_input *plan_input_read(const char *path, struct plan_settings *settings,
                                   struct xp_error *err);
/* The same for JSON that lists machines, and need have no tasks. */
struct plan_input *plan_input_read_machines(const char *path, struct xp_error *err);
/* Accepts NULL. */
void plan_input_free(struct plan_input *input);

#endif
