/* races.h - checks that no parallel branch changes a `var` that another could see. */
#ifndef XP_FLOW_LANGUAGE_RACES_H
#define XP_FLOW_LANGUAGE_RACES_H

#include "flow/program.h"

/* For the body of a process, or the top of a file, once its names are bound. */
int fl_check_races(const struct flow_statement *body, struct xp_error *err);

#endif
