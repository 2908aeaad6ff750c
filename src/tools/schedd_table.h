/* schedd_table.h - condor_status -schedd, from which scripts learn what to give as -name. */
#ifndef XP_TOOLS_SCHEDD_TABLE_H
#define XP_TOOLS_SCHEDD_TABLE_H

#include <stdio.h>

#include "client/jobs.h"

/* The schedd's name and how many jobs it has, for the caller to unref. NULL on failure. */
struct classad *schedd_table_ad(struct client *client, struct xp_error *err);
/* A row for each such ad. */
void schedd_table_print(FILE *stream, const GPtrArray *schedds);

#endif
