/* control.h - checks that each controller is complete, and that each jump has somewhere to go. */
#ifndef XP_FLOW_LANGUAGE_CONTROL_H
#define XP_FLOW_LANGUAGE_CONTROL_H

#include "flow/program.h"

/* For the body of a process, or the top of a file. */
int fl_check_control(const struct flow_statement *body, struct xp_error *err);

#endif
