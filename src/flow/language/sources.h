/* sources.h - loads and parses a flow's first file, and all that it imports. */
#ifndef XP_FLOW_LANGUAGE_SOURCES_H
#define XP_FLOW_LANGUAGE_SOURCES_H

#include "flow/language/file.h"

/* An fl_file for each, in the order in which they were first named; or NULL. The array frees
 * them. */
GPtrArray *fl_sources_read(struct flow_arena *arena, const char *name, flow_loader *load,
                           void *context, struct xp_error *err);

#endif
