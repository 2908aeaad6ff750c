/* bind.h - gives each variable its home, and each name in a file its meaning. */
#ifndef XP_FLOW_LANGUAGE_BIND_H
#define XP_FLOW_LANGUAGE_BIND_H

#include "flow/language/declarations.h"

/* The declarations must be those of all files. */
int fl_bind(const struct fl_file *file, const struct fl_declarations *declarations,
            struct xp_error *err);

#endif
