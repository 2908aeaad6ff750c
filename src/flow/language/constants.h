/* constants.h - works out the options, widths, items and defaults that are constant, and checks
 * them. Their fl_expr keeps the value. */
#ifndef XP_FLOW_LANGUAGE_CONSTANTS_H
#define XP_FLOW_LANGUAGE_CONSTANTS_H

#include "flow/language/file.h"

/* For a file whose names are bound, as are those of the files that it calls into. Once the ration
 * of classad/meter.h is spent, only literals count as constant. */
int fl_check_constants(const struct fl_file *file, struct xp_error *err);

#endif
