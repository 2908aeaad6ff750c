/* membership.h - this host's place in its pool: the head, or a member that has joined one. */
#ifndef XP_CONFIG_MEMBERSHIP_H
#define XP_CONFIG_MEMBERSHIP_H

#include <stdbool.h>

#include "base/error.h"

#define MEMBERSHIP_FILE "member.ad"
/* What the whole pool calls the host that has the matchmaker. No member can take this name. */
#define HEAD_HOST "head"

/* The numbers are stored. */
enum host_role { HOST_EXECUTES = 1, HOST_SUBMITS = 2, HOST_ALL_ROLES = 3 };

struct membership {
    char *name;
    unsigned roles;
    char *head_address; /* these two are NULL on the head */
    char *head_key;
    int head_port;
};

/* A host that has not joined a pool is the head of its own. Clear it even after a failure. */
int membership_load(struct membership *membership, const char *pool_dir, struct xp_error *err);
int membership_store(const struct membership *membership, const char *pool_dir,
                     struct xp_error *err);
void membership_clear(struct membership *membership);
/* "execute", "submit" or both. */
const char *host_roles_text(unsigned roles);

static inline bool membership_is_head(const struct membership *membership)
{
    return !membership->head_address;
}

#endif
