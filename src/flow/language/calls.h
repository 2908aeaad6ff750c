/* calls.h - binds a call to what it calls, and its arguments to the parameters. */
#ifndef XP_FLOW_LANGUAGE_CALLS_H
#define XP_FLOW_LANGUAGE_CALLS_H

#include "flow/language/scope.h"

/* Accepts NULL. */
int fl_call_bind(struct flow_call *call, const struct fl_scope *scope, struct xp_error *err);

#endif
