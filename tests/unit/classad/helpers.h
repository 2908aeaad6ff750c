/* helpers.h - expressions and ads from text and back, for short tests. */
#ifndef XP_TESTS_CLASSAD_HELPERS_H
#define XP_TESTS_CLASSAD_HELPERS_H

#include "classad/classad.h"
#include "unit/unit.h"

/* These take new syntax, and end the test if it does not parse. */
struct classad *ad_from(const char *text);
struct classad_expr *expr_from(const char *text);

/* Each of the rest returns text that lasts until the next call of any of them. */
const char *ad_text(const struct classad *ad, enum classad_syntax syntax);
/* The value of an expression in an ad, which may be NULL. */
const char *value_in(const struct classad *ad, const char *text);
/* The expression printed again, or why it does not parse. */
const char *reprinted(const char *text, enum classad_syntax from, enum classad_syntax to);

#endif
