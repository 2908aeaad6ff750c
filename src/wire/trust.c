#include "wire/trust.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/account.h"
#include "config/pool_dir.h"

int trust_load(struct trust *trust, const char *pool_dir, const struct config *config,
               struct xp_error *err)
{
    bool is_system = pool_dir_is_system(pool_dir);
    const struct passwd *account = is_system ? getpwnam(SYSTEM_POOL_USER) : NULL;
    struct trust fresh = { .is_system = is_system,
                           .daemon_uid = account ? account->pw_uid : geteuid() };

    if (is_system && (!account || account->pw_uid == 0))
        return xp_fail(err, "a system pool needs an unprivileged user " SYSTEM_POOL_USER
                            "; 'xpool start -system' makes it");
    if (membership_load(&fresh.membership, pool_dir, err) < 0) {
        trust_clear(&fresh);
        return -1;
    }
    fresh.domain = g_strdup(config_string(config, "UID_DOMAIN"));
    fresh.most_connections = (int)config_int(config, "MAX_CONNECTIONS_PER_USER");
    fresh.administrators = config_list(config, "ADMINISTRATORS");
    trust_clear(trust);
    *trust = fresh;
    return 0;
}

void trust_clear(struct trust *trust)
{
    membership_clear(&trust->membership);
    g_free(trust->domain);
    g_strfreev(trust->administrators);
    *trust = (struct trust){ 0 };
}

bool trust_admits(const struct trust *trust, uid_t uid)
{
    return trust->is_system || uid == trust->daemon_uid;
}

static bool is_in_group(const struct passwd *account, const char *name)
{
    const struct group *group = getgrnam(name);

    return group && (group->gr_gid == account->pw_gid ||
                     g_strv_contains((const char *const *)group->gr_mem, account->pw_name));
}

static bool is_administrator(const struct trust *trust, uid_t uid)
{
    const struct passwd *account;

    if (!trust->is_system || uid == 0)
        return true;
    if (!*trust->administrators || !(account = getpwuid(uid)))
        return false;
    for (char **name = trust->administrators; *name; name++) {
        if (**name == '@' ? is_in_group(account, *name + 1) : strcmp(*name, account->pw_name) == 0)
            return true;
    }
    return false;
}

enum role trust_role(const struct trust *trust, uid_t uid, enum role claimed)
{
    if (!trust_admits(trust, uid) || claimed == ROLE_ADMINISTRATOR)
        return ROLE_UNKNOWN;
    if (claimed == ROLE_CLIENT)
        return is_administrator(trust, uid) ? ROLE_ADMINISTRATOR : ROLE_CLIENT;
    if (claimed == ROLE_AGENT || claimed == ROLE_COURIER || claimed == ROLE_STEWARD ||
        claimed == ROLE_MANAGER)
        return claimed;
    return uid == trust->daemon_uid ? claimed : ROLE_UNKNOWN;
}

static char *name_of(const struct passwd *account, uid_t uid)
{
    return account ? g_strdup(account->pw_name) : g_strdup_printf("uid%u", uid);
}

char *trust_user_name(uid_t uid)
{
    return name_of(getpwuid(uid), uid);
}

char *trust_owner(const struct trust *trust, uid_t uid, bool *may_submit, struct xp_error *err)
{
    const struct passwd *account;

    if (account_of_uid(uid, &account) < 0) {
        xp_fail_errno(err, "cannot look up the account of uid %u", uid);
        return NULL;
    }
    *may_submit = !trust->is_system || (uid != 0 && uid != trust->daemon_uid && account);
    return name_of(account, uid);
}
