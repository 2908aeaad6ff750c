/* tunnels.h - hands each connection that a startd makes for a sandbox to the agent of the job's
 * owner. No byte of a file passes through the schedd. */
#ifndef XP_SCHEDD_TUNNELS_H
#define XP_SCHEDD_TUNNELS_H

#include "schedd/schedd.h"
#include "wire/server.h"

/* They last as long as the process. */
struct tunnels *tunnels_new(struct schedd *schedd);

/* For ROLE_TUNNEL and ROLE_COURIER. */
void tunnels_welcome(struct tunnels *tunnels, struct conn *conn, const struct identity *who);

/* Tells agents of the tunnels that wait for them, and closes those that have waited too long. */
void tunnels_announce(struct tunnels *tunnels);

#endif
