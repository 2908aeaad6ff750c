/* settings_tables.h - the rows of settings.h, a table for each area. A zeroed row ends each.
 *
 * xpool.conf(5) gets its entries from them when it is built. */
#ifndef XP_CONFIG_SETTINGS_TABLES_H
#define XP_CONFIG_SETTINGS_TABLES_H

#include "config/settings.h"

enum { YEAR_S = 365 * 24 * 60 * 60 };

extern const struct setting machine_settings[];
extern const struct setting queue_settings[];
extern const struct setting workflow_settings[];
extern const struct setting sharing_settings[];
extern const struct setting transfer_settings[];
extern const struct setting mpi_settings[];
extern const struct setting pool_settings[];

#endif
