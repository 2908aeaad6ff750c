/* schedds.h - the startd's links to the schedds whose jobs it runs. */
#ifndef XP_STARTD_SCHEDDS_H
#define XP_STARTD_SCHEDDS_H

#include "startd/startd.h"

/* They last as long as the process. */
struct schedds *schedds_new(struct startd *startd);

/* Dials it, and again for as long as it has runs here or is this host's own. */
void schedds_reach(struct schedds *schedds, const char *name);

/* For one that is connected. */
struct conn *schedds_conn(const struct schedds *schedds, const char *name);

#endif
