/* config_text.h - how config_store() looks at a file before it is written. */
#ifndef XP_CONFIG_CONFIG_TEXT_H
#define XP_CONFIG_CONFIG_TEXT_H

#include "config/config.h"
#include "config/statements.h"

/* Loads the settings as if the file at path held text. */
struct config *config_load_text(const char *path, const GString *text, struct xp_error *err);
/* Carries out the statements for the hooks to see, without checking any value. */
int config_scan_text(const char *path, const GString *text, const struct statement_hooks *hooks,
                     struct xp_error *err);

#endif
