/* footprint.h - about how much memory an ad takes, which may be forty times its text. */
#ifndef XP_CLASSAD_FOOTPRINT_H
#define XP_CLASSAD_FOOTPRINT_H

#include "classad/classad.h"

enum { CLASSAD_MOST_BYTES_PER_CHARACTER = 48 };

/* In bytes, without its parents, and as if it shared no expression. */
size_t classad_footprint(const struct classad *ad);
size_t classad_expr_footprint(const struct classad_expr *expr);
/* What a list's members add to that of any list. */
size_t classad_members_footprint(const struct classad_expr *list);

#endif
