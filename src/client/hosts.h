/* hosts.h - joining a pool, and the head's list of the hosts that have. */
#ifndef XP_CLIENT_HOSTS_H
#define XP_CLIENT_HOSTS_H

#include <glib.h>

#include "client/client.h"
#include "config/membership.h"
#include "wire/messages.h"

struct client_invitation {
    unsigned roles;
    const char *domain;  /* NULL for one of the host's own */
    const char *address; /* by which the host will reach the head; NULL to guess */
    int64_t seconds;
};

/* Returns the token, or NULL. Free it with g_free(). */
char *client_invite(struct client *client, const struct client_invitation *invitation,
                    struct xp_error *err);
int client_revoke(struct client *client, const char *name, struct xp_error *err);

/* Borrowed for the call. */
struct client_host {
    const char *name;
    unsigned roles;
    const char *domain;
    const char *address;
    enum host_state state;
};

int client_list_hosts(struct client *client,
                      void (*each)(const struct client_host *, void *context), void *context,
                      struct xp_error *err);

/* For a host whose daemons are stopped. Stores its membership, and the settings that the
 * invitation fixes. */
int client_join(struct client *client, const char *token, struct xp_error *err);

#endif
