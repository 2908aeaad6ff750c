/* config.h - a host's settings: xpool.conf in the pool's directory, over the built-in defaults.
 *
 * Values are checked when they are loaded, so reading one cannot fail. Names ignore case. */
#ifndef XP_CONFIG_CONFIG_H
#define XP_CONFIG_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct config;

/* A missing file is an empty one. An error reads "FILE:LINE: cause". */
struct config *config_load(const char *pool_dir, struct xp_error *err);
/* Accepts NULL. */
void config_free(struct config *config);

/* The expanded value of a setting or of a macro that the file defines, which config owns. NULL if
 * it is neither. */
const char *config_string(const struct config *config, const char *name);
/* These take only names that the table of settings gives that type. */
int64_t config_int(const struct config *config, const char *name);
bool config_bool(const struct config *config, const char *name);

/* Applies a NULL-ended list of changes to the pool's file, all or none, if the result is valid:
 * "NAME=VALUE" sets, a bare "NAME" unsets. Comments and other lines stay. */
int config_store(const char *pool_dir, char *const *changes, struct xp_error *err);

#endif
