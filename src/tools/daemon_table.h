/* daemon_table.h - this host's daemons, for `xpool status` and `xstatus -daemons`. */
#ifndef XP_TOOLS_DAEMON_TABLE_H
#define XP_TOOLS_DAEMON_TABLE_H

#include "client/pool.h"

/* Prints a table or a JSON array on stdout. Fails if the pool is stopped; the array is then
 * printed empty. */
int daemon_table_print(struct client *client, bool json, struct xp_error *err);

#endif
