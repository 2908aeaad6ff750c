/* paths.h - the paths of `import` and `from`, worked out from their text alone. */
#ifndef XP_FLOW_LANGUAGE_PATHS_H
#define XP_FLOW_LANGUAGE_PATHS_H

#include "flow/language/file.h"

/* Without any ".", double slash or ".." that can be left out. The caller frees it. */
char *fl_path_normal(const char *path);
/* The file that a string token names, from the flow's directory; or NULL. It lasts as long as the
 * arena. */
const char *fl_path_at(const struct fl_file *file, int token, struct xp_error *err);
/* Ignores case. */
bool fl_path_ends_in(const char *path, const char *ending);

#endif
