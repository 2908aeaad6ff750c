/* account.h - looks users up, and tells one who has no account from a name service that fails.
 *
 * Both give 0 and an entry that lasts until the next look-up, 0 and NULL, or -1 with errno. */
#ifndef XP_BASE_ACCOUNT_H
#define XP_BASE_ACCOUNT_H

#include <pwd.h>

int account_of_uid(uid_t uid, const struct passwd **account);
int account_of_name(const char *name, const struct passwd **account);

#endif
