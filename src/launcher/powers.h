/* powers.h - whom the launcher obeys, and as whom it may start a process. */
#ifndef XP_LAUNCHER_POWERS_H
#define XP_LAUNCHER_POWERS_H

#include <stdbool.h>
#include <sys/types.h>

struct powers {
    const char *pool_dir;
    bool is_system; /* it is root, and the daemons are not */
    uid_t daemon_uid;
};

/* Not even the daemons can have a system pool run anything as root, or as themselves. */
static inline bool powers_allow(const struct powers *powers, uid_t uid)
{
    return powers->is_system ? uid != 0 && uid != powers->daemon_uid : uid == powers->daemon_uid;
}

#endif
