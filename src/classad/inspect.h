/* inspect.h - looks at how an expression is built, to tell people about it. */
#ifndef XP_CLASSAD_INSPECT_H
#define XP_CLASSAD_INSPECT_H

#include "classad/classad.h"

/* Fails if expr calls a function that does not exist, or with a wrong number of arguments. Such a
 * call parses, and its value is error. */
int classad_check_calls(const struct classad_expr *expr, struct xp_error *err);
/* The text of a string literal, in any parentheses; else NULL. */
const char *classad_as_string(const struct classad_expr *expr);

#endif
