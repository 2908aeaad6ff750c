/* inspect.h - looks at how an expression is built, to tell people about it. */
#ifndef XP_CLASSAD_INSPECT_H
#define XP_CLASSAD_INSPECT_H

#include "classad/classad.h"

/* Fails if expr calls a function that does not exist, or with a wrong number of arguments. Such a
 * call parses, and its value is error. */
int classad_check_calls(const struct classad_expr *expr, struct xp_error *err);
/* The text of a string literal, in any parentheses; else NULL. */
const char *classad_as_string(const struct classad_expr *expr);
/* Whether it is a literal, a finite number with a sign, or a list or record of such. */
bool classad_is_constant(const struct classad_expr *expr);
/* How many levels lie below its top. */
int classad_depth(const struct classad_expr *expr);

/* For a reader that knows where each token stands. */

/* Why text is no expression of the new syntax, and from which byte on; NULL if it is one. */
const char *classad_syntax_fault(const char *text, size_t *offset);
/* Fails if no function has the name, or it takes another number of arguments. */
int classad_check_call(const char *name, size_t count, struct xp_error *err);
/* Whether the function evaluates its first argument in other ads. */
bool classad_function_displaces(const char *name);

/* What follows borrows from expr, and looks through parentheses too. */

/* The operands of its && operators, or expr itself. The caller unrefs the array. */
GPtrArray *classad_clauses(const struct classad_expr *expr);

enum classad_side { CLASSAD_BARE, CLASSAD_MY, CLASSAD_TARGET };
/* The name in NAME, MY.NAME or TARGET.NAME, with *side set; else NULL. */
const char *classad_as_reference(const struct classad_expr *expr, enum classad_side *side);

struct classad_bound {
    const struct classad_expr *low;
    const struct classad_expr *high;
};
/* Whether expr is one comparison by <, <=, > or >=. It holds if `low` is the lower. */
bool classad_as_bound(const struct classad_expr *expr, struct classad_bound *bound);

/* One place where an attribute is named. */
struct classad_use {
    const char *name;
    enum classad_side side;
    /* If it is an operand of ==, != or their kin: that operand, as in a.b.c, and the other. */
    const struct classad_expr *operand;
    const struct classad_expr *equated;
    bool guarded;         /* the expression tests whether it is undefined */
    bool has_alternative; /* it is within an operand of || */
};
/* A struct classad_use for each, but not those that a nested ad may define. The caller unrefs it.
 */
GArray *classad_uses(const struct classad_expr *expr);

#endif
