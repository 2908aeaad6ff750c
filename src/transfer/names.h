/* names.h - paths and URLs as text. No I/O. The caller frees each string that is returned. */
#ifndef XP_TRANSFER_NAMES_H
#define XP_TRANSFER_NAMES_H

#include <stdbool.h>

#include "base/error.h"

/* Starts the names of xpool's own files, which are never taken for inputs or outputs. */
#define NAME_OWN_PREFIX ".xpool-"

enum { NAME_DIGEST_LENGTH = 32 };

bool name_is_url(const char *name);
/* Whether it is a relative path that only goes down: no part is empty, "." or "..". */
bool name_stays_inside(const char *name);
/* Whether any part of a relative path is one of xpool's own names. */
bool name_has_own_part(const char *name);
/* The last part of a path, or of a URL's path. */
char *name_last(const char *name);
/* Without parts that are empty or ".". */
char *name_tidy(const char *path);
/* Joins two paths, either of which may be empty. */
char *name_join(const char *folder, const char *name);
/* As seen from directory. A URL and an absolute path stay as they are. */
char *name_resolve(const char *directory, const char *name);
/* The URL of a path within the folder that url names. */
char *name_in_url(const char *url, const char *path);
/* For people: a URL without its user, password and query, which may be secret. */
char *name_shown(const char *name);
/* Hexadecimal digits that stand for the pair. */
char *name_digest(const char *scope, const char *text);
/* Splits "a = b; c = d" into a, b, c, d; free that with g_strfreev(). A backslash takes the meaning
 * from = and ;. An entry that lacks a side is left out, and err is filled. */
char **name_split_remaps(const char *text, struct xp_error *err);

#endif
