/* trust.h - which role a process of this host may take, going by its uid alone. */
#ifndef XP_WIRE_TRUST_H
#define XP_WIRE_TRUST_H

#include <sys/types.h>

#include "config/config.h"
#include "config/membership.h"
#include "wire/messages.h"

/* Starts zeroed. */
struct trust {
    struct membership membership;
    char *domain;
    bool is_system;
    uid_t daemon_uid;
    char **administrators;
    int most_connections; /* of one user's commands */
};

/* Replaces what it had, unless it fails. */
int trust_load(struct trust *trust, const char *pool_dir, const struct config *config,
               struct xp_error *err);
void trust_clear(struct trust *trust);

/* Whether that user may connect at all: in a personal pool, only its own. */
bool trust_admits(const struct trust *trust, uid_t uid);

/* The role that one who asks for `claimed` gets, or ROLE_UNKNOWN. */
enum role trust_role(const struct trust *trust, uid_t uid, enum role claimed);

/* Its account's name, or one made of its number. Free it with g_free(). */
char *trust_user_name(uid_t uid);

/* That name as the owner of jobs, and so NULL while the name service fails. In a system pool, only
 * an account other than root's and the daemons' may submit. */
char *trust_owner(const struct trust *trust, uid_t uid, bool *may_submit, struct xp_error *err);

#endif
