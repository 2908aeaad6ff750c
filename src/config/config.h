/* config.h - a host's settings: xpool.conf in the pool's directory, over the built-in defaults.
 *
 * Values are checked when they are loaded, so reading one cannot fail. Names ignore case. */
#ifndef XP_CONFIG_CONFIG_H
#define XP_CONFIG_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "config/macros.h"

#define CONFIG_FILE_NAME "xpool.conf"

struct classad_expr;
struct config;

/* A missing file is an empty one. An error reads "FILE:LINE: cause". */
struct config *config_load(const char *pool_dir, struct xp_error *err);
/* The errors and warnings of any file, up to a hundred errors, as sentences that the array frees.
 * What the file includes is relative to its folder. */
GPtrArray *config_check_file(const char *path);
/* Accepts NULL. */
void config_free(struct config *config);

/* The expanded value of a setting or of a macro that the file defines, which config owns. NULL if
 * it is neither. */
const char *config_string(const struct config *config, const char *name);
/* These take only names that the table of settings gives that type. */
int64_t config_int(const struct config *config, const char *name);
double config_real(const struct config *config, const char *name);
bool config_bool(const struct config *config, const char *name);
/* What stands for the * in each defined member of a family. Free both with g_strfreev(). */
char **config_members(const struct config *config, const char *family);
char **config_list(const struct config *config, const char *name);
/* Also takes the names that STARTD_ATTRS lists. The caller unrefs it. */
struct classad_expr *config_expr(const struct config *config, const char *name);

/* How each value was written, and where: the settings, then the file's own macros. */
const struct macros *config_macros(const struct config *config);
/* What is legal but looks wrong, as sentences that config owns. */
const GPtrArray *config_warnings(const struct config *config);

/* Applies a NULL-ended list of changes to the pool's file, all or none, if the result is valid:
 * "NAME=VALUE" sets, a bare "NAME" unsets. Comments and other lines stay. */
int config_store(const char *pool_dir, char *const *changes, struct xp_error *err);

#endif
