/* json.h - ads in JSON, by HTCondor's convention: literals are JSON values, undefined is null,
 * and anything else is the string "/Expr(TEXT)/". */
#ifndef XP_CLASSAD_JSON_H
#define XP_CLASSAD_JSON_H

#include "classad/classad.h"

struct classad_expr *ca_json_parse_expr(const char *text, struct xp_error *err);
/* The errors of these two start with the line. */
struct classad *ca_json_parse_ad(const char *text, struct xp_error *err);
/* Adds each object of any number of objects and arrays of objects. */
int ca_json_parse_ads(const char *text, GPtrArray *ads, struct xp_error *err);

/* On one line. */
void ca_json_print_expr(GString *out, const struct classad_expr *expr);
/* A line for each attribute, and no newline after the closing brace. */
void ca_json_print_ad(GString *out, const struct classad *ad);

#endif
