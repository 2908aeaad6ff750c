/* activity_check.h - finds mistakes in a flow's descriptions before any of them is called. */
#ifndef XP_WORKFLOW_ACTIVITY_CHECK_H
#define XP_WORKFLOW_ACTIVITY_CHECK_H

#include "flow/program.h"
#include "workflow/workflow.h"

/* Fails only for what no arguments could put right, with "FILE:LINE: cause". A file that is missing
 * is a warning, since another activity may write it. Runs no command and writes nothing. Of the
 * flow it uses the charter and `warn`. */
int activity_check_all(const struct flow_program *program, const struct workflow *flow,
                       const struct config *config, struct xp_error *err);

#endif
