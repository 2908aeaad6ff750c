#include "simulation/os/accounts.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "config/pool_dir.h"
#include "simulation/os/process.h"
#include "simulation/os/stand_in.h"

static struct passwd accounts[] = {
    { "root", .pw_uid = 0 },
    { SYSTEM_POOL_USER, .pw_uid = DAEMON_UID },
    { "ann", .pw_uid = FIRST_USER_UID },
    { "bob", .pw_uid = FIRST_USER_UID + 1 },
    { "eve", .pw_uid = FIRST_USER_UID + 2 },
};

STAND_IN(getpwuid);
struct passwd *stand_in_getpwuid(uid_t uid)
{
    for (size_t i = 0; i < G_N_ELEMENTS(accounts); i++) {
        if (accounts[i].pw_uid == uid)
            return &accounts[i];
    }
    return NULL;
}

STAND_IN(getpwnam);
struct passwd *stand_in_getpwnam(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(accounts); i++) {
        if (strcmp(accounts[i].pw_name, name) == 0)
            return &accounts[i];
    }
    return NULL;
}

const char *account_name(uid_t uid)
{
    const struct passwd *account = stand_in_getpwuid(uid);

    return account ? account->pw_name : NULL;
}

STAND_IN(getuid);
uid_t stand_in_getuid(void)
{
    return self->uid;
}

STAND_IN(geteuid);
uid_t stand_in_geteuid(void)
{
    return self->uid;
}

STAND_IN(g_get_user_name);
const char *stand_in_g_get_user_name(void)
{
    return account_name(self->uid);
}

STAND_IN(pool_dir_is_system);
bool stand_in_pool_dir_is_system(const char *pool_dir UNUSED)
{
    return true;
}
