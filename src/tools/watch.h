/* watch.h - shows a listing again and again. */
#ifndef XP_TOOLS_WATCH_H
#define XP_TOOLS_WATCH_H

#include <stdio.h>

#include "base/error.h"

/* Prints one picture. Returns 1 to go on, 0 if it is the last, or -1. */
typedef int watch_fn(void *context, FILE *out, struct xp_error *err);

/* Takes a picture every second. On a terminal it replaces the one before, and is cut to fit;
 * elsewhere it is printed if it differs. */
int watch_run(watch_fn *take, void *context, struct xp_error *err);

#endif
