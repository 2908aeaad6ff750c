/* share_table.h - users, groups, limits and past usage, as tables or as ads. */
#ifndef XP_TOOLS_SHARE_TABLE_H
#define XP_TOOLS_SHARE_TABLE_H

#include "client/shares.h"
#include "tools/ad_output.h"

/* Shows those that satisfy the constraint and have one of the names, unless there is none. */
int share_table_show(struct client *client, const struct usage_query *query, const char *constraint,
                     const GPtrArray *names, struct ad_output *output, struct xp_error *err);

/* The value of the option at hand. Both exit if it is wrong. */
int64_t share_table_time(const struct cli *cli);
enum usage_period share_table_period(const struct cli *cli);

#endif
