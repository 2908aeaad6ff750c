/* value_format.h - one -format option: a format in printf's manner, and the expression for it. */
#ifndef XP_TOOLS_VALUE_FORMAT_H
#define XP_TOOLS_VALUE_FORMAT_H

#include <stdio.h>

#include "classad/classad.h"

struct value_format;

/* The format may have C's backslash escapes, and at most one conversion: printf's for numbers and
 * strings, %v for any value, or %V for the same with strings quoted. NULL on failure. */
struct value_format *value_format_new(const char *format, const char *expression,
                                      struct xp_error *err);
void value_format_free(struct value_format *format);
/* Prints nothing if the value does not suit the conversion, as when it is undefined. */
void value_format_print(const struct value_format *format, const struct classad *ad, FILE *stream);

#endif
