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
};

/* Replaces what it had, unless it fails. */
int trust_load(struct trust *trust, const char *pool_dir, const struct config *config,
               struct xp_error *err);
void trust_clear(struct trust *trust);

/* Whether that user may connect at all: in a personal pool, only its own. */
bool trust_admits(const struct trust *trust, uid_t uid);

/* The role that one who asks for `claimed` gets, or ROLE_UNKNOWN. */
enum role trust_role(const struct trust *trust, uid_t uid, enum role claimed);

/* The name that owns what that uid submits. Free it with g_free(). */
char *trust_user_name(uid_t uid);

/* Whether it may have jobs: in a system pool, only an account other than root's and the daemons'.
 */
bool trust_may_submit(const struct trust *trust, uid_t uid);

#endif
