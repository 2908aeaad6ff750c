/* condition.h - what follows `if` and `elif`: a truth, a number, `defined NAME` or
 * `version >= X.Y`, each perhaps after `!`. */
#ifndef XP_CONFIG_CONDITION_H
#define XP_CONFIG_CONDITION_H

#include "config/macros.h"

/* Returns 1 if it holds, 0 if not, or -1 with an error that starts with the place. */
int condition_holds(struct macros *macros, const char *text, struct place place,
                    struct xp_error *err);

#endif
