/* host_actions.h - xpool invite, join, leave, revoke and hosts. */
#ifndef XP_TOOLS_HOST_ACTIONS_H
#define XP_TOOLS_HOST_ACTIONS_H

#include "client/hosts.h"

/* An invitation with no domain gets this host's if UID_DOMAIN was set, and so is meant to be
 * shared. */
int host_invite(struct client *client, struct client_invitation invitation, struct xp_error *err);
/* Fails unless the daemons are stopped. */
int host_check_is_free(struct client *client, struct xp_error *err);
/* Also starts the daemons. A token of "-" is read from the standard input. */
int host_join(struct client *client, const char *token, struct xp_error *err);
int host_leave(struct client *client, struct xp_error *err);
int host_revoke(struct client *client, const char *name, struct xp_error *err);
int host_list(struct client *client, bool json, struct xp_error *err);

#endif
