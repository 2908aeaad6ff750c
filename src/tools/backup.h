/* backup.h - xpool backup. */
#ifndef XP_TOOLS_BACKUP_H
#define XP_TOOLS_BACKUP_H

#include "client/client.h"

/* Makes `folder` a stopped pool's directory with this host's settings and state, or else leaves
 * nothing there. The pool may be running or stopped. */
int backup_take(struct client *client, const char *folder, struct xp_error *err);

#endif
