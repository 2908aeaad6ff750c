/* print.h - expressions as text, in xpool's own forms and in those that functions return. */
#ifndef XP_CLASSAD_PRINT_H
#define XP_CLASSAD_PRINT_H

#include "classad/expr.h"

enum ca_style {
    CA_STYLE_NEW,
    CA_STYLE_OLD,
    CA_STYLE_STRING,  /* what string() gives, which is HTCondor's text to the byte */
    CA_STYLE_UNPARSE, /* what unparse() gives: the same, with lists and ads laid out on lines */
};

void ca_print_expr(GString *out, const struct classad_expr *expr, enum ca_style style);
void ca_print_ad(GString *out, const struct classad *ad, enum ca_style style);
/* Takes a value that is neither a list nor an ad. */
void ca_print_scalar(GString *out, struct ca_value value, enum ca_style style);
/* "INF", "-INF" or "NaN", for a real that is not finite. */
const char *ca_special_real(double real);

#endif
