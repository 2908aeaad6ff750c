/* agents.h - the agents that the launcher has started, at most one for each user and daemon. */
#ifndef XP_LAUNCHER_AGENTS_H
#define XP_LAUNCHER_AGENTS_H

#include <sys/queue.h>

#include "launcher/peer.h"
#include "launcher/powers.h"

struct agents {
    const struct powers *powers;
    char *program;
    struct peer *supervisor; /* told of each change; NULL once it is gone */
    LIST_HEAD(, agent) by_user;
};

/* An agent that the user already has is disowned, and so is killed as a stray. */
void agents_start(struct agents *agents, uid_t uid, bool for_startd);
bool agents_own(const struct agents *agents, pid_t pid);
/* Notes that a child was reaped, if it was an agent. */
void agents_reaped(struct agents *agents, pid_t pid);

#endif
