/* source.h - ads as JDL files hold them, with where each value was written.
 *
 * JDL is the new syntax, but its outer brackets are optional and # starts a comment too. */
#ifndef XP_CLASSAD_SOURCE_H
#define XP_CLASSAD_SOURCE_H

#include "classad/classad.h"

/* Owns the texts that it has parsed, and their ads. */
struct classad_sources;

struct classad_origin {
    const char *file; /* interned */
    int line;
    int replaced_line; /* of an earlier value of the same attribute, or 0 */
    const char *text;  /* as it was written; no NUL ends it */
    size_t length;
};

struct classad_sources *classad_sources_new(void);
void classad_sources_free(struct classad_sources *sources);

/* Copies text, whose lines end in LF. An error starts with "FILE:LINE: ", and after one no origin
 * may be asked for. */
struct classad *classad_sources_parse(struct classad_sources *sources, const char *text,
                                      const char *file, struct xp_error *err);
/* value must be an attribute or a list member, at any depth, of an ad that was parsed here. */
const struct classad_origin *classad_sources_find(const struct classad_sources *sources,
                                                  const struct classad_expr *value);

/* The parts of an expression as it is written, not of its value. All are borrowed. */

/* NULL unless expr is [ ... ]. */
struct classad *classad_expr_ad(const struct classad_expr *expr);
/* NULL past the last member, and unless expr is { ... }. */
const struct classad_expr *classad_expr_member(const struct classad_expr *expr, size_t index);

/* Nests inner in ad, which takes a reference to it. */
void classad_set_ad(struct classad *ad, const char *name, const struct classad *inner);
/* classad_eval() of an attribute of inner, as if inner were nested in outer. */
struct classad_expr *classad_eval_nested(const struct classad *inner, const char *name,
                                         const struct classad *outer);

#endif
