/* expression.h - binds the names in an expression, and has ClassAds compile it. */
#ifndef XP_FLOW_LANGUAGE_EXPRESSION_H
#define XP_FLOW_LANGUAGE_EXPRESSION_H

#include "flow/language/scope.h"

enum fl_purpose {
    FL_FOR_VALUE,
    FL_FOR_TIME,    /* numbers may have units */
    FL_FOR_DEFAULT, /* it may name no variable */
    FL_FOR_MATCH,   /* names that are no variables are left as they are */
};

/* Fills in its text, its uses and its compiled form. Accepts NULL. */
int fl_expr_compile(struct flow_expr *expr, enum fl_purpose purpose, const struct fl_scope *scope,
                    struct xp_error *err);
/* The same for each of FLOW_OPTIONS. */
int fl_options_compile(struct flow_expr **options, const struct fl_scope *scope,
                       struct xp_error *err);
struct flow_place fl_use_place(const struct flow_expr *expr, const struct flow_use *use);

#endif
