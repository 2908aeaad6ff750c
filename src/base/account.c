#include "base/account.h"

#include <errno.h>
#include <stdbool.h>

/* getpwnam(3) allows any other errno for one who is not found. */
static bool is_fault(int code)
{
    return code == EINTR || code == EIO || code == EMFILE || code == ENFILE || code == ENOMEM ||
           code == EAGAIN;
}

int account_of_uid(uid_t uid, const struct passwd **account)
{
    errno = 0;
    return !(*account = getpwuid(uid)) && is_fault(errno) ? -1 : 0;
}

int account_of_name(const char *name, const struct passwd **account)
{
    errno = 0;
    return !(*account = getpwnam(name)) && is_fault(errno) ? -1 : 0;
}
