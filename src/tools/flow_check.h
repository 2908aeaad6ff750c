/* flow_check.h - what `xdag -check` says of a flow in which it finds no mistake. */
#ifndef XP_TOOLS_FLOW_CHECK_H
#define XP_TOOLS_FLOW_CHECK_H

#include "workflow/workflow.h"

void flow_check_print(const struct workflow *workflow, bool as_json);

#endif
