/* accounts.h - the users that every host knows. Each host has a system pool. */
#ifndef XP_SIMULATION_OS_ACCOUNTS_H
#define XP_SIMULATION_OS_ACCOUNTS_H

#include <sys/types.h>

enum { DAEMON_UID = 900, FIRST_USER_UID = 1000, USER_COUNT = 3 };

/* NULL if it has no account. */
const char *account_name(uid_t uid);

#endif
