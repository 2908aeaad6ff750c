/* familiar.h - the expressions that were lately parsed as values in ads, by their text.
 *
 * A workflow's clusters, and a pool's machines, have ads that differ only in a few plain values. */
#ifndef XP_CLASSAD_FAMILIAR_H
#define XP_CLASSAD_FAMILIAR_H

#include "classad/classad.h"

/* Parses the value that starts there in a printed ad, and sets *end to what follows it. NULL if it
 * is long, odd or wrong. */
struct classad_expr *ca_familiar_value(const char *text, const char **end);

#endif
