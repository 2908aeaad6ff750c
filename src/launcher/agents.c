#include "launcher/agents.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/control.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/process.h"
#include "launcher/spawn.h"

struct agent {
    LIST_ENTRY(agent) link;
    uid_t uid;
    bool for_startd;
    pid_t pid;
};

static void set_pid(struct agents *agents, struct agent *agent, pid_t pid)
{
    struct frame_buffer *out;

    agent->pid = pid;
    if (!agents->supervisor)
        return;
    out = peer_begin(agents->supervisor, CONTROL_AGENT);
    frame_put_int(out, agent->uid);
    frame_put_int(out, agent->for_startd);
    frame_put_int(out, pid);
}

static struct agent *agent_of_user(struct agents *agents, uid_t uid, bool for_startd)
{
    struct agent *agent = LIST_FIRST(&agents->by_user);

    while (agent && (agent->uid != uid || agent->for_startd != for_startd))
        agent = LIST_NEXT(agent, link);
    if (!agent) {
        agent = xp_alloc(sizeof *agent);
        agent->uid = uid;
        agent->for_startd = for_startd;
        LIST_INSERT_HEAD(&agents->by_user, agent, link);
    }
    return agent;
}

static struct agent *find_pid(const struct agents *agents, pid_t pid)
{
    struct agent *agent = LIST_FIRST(&agents->by_user);

    while (agent && agent->pid != pid)
        agent = LIST_NEXT(agent, link);
    return agent;
}

/* A user can make their own agent write anything, so it does not get the launcher's log. */
static int hand_over_to_user(const char *pool_dir, uid_t uid)
{
    char path[PATH_MAX];
    int log;

    snprintf(path, sizeof path, "%s/log/agents.log", pool_dir);
    log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (log < 0) /* a full disk must not keep a job's end from its owner */
        log = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (log < 0 || setsid() < 0 || process_become(uid) < 0 || dup2(log, STDOUT_FILENO) < 0)
        return -1;
    return dup2(log, STDERR_FILENO);
}

void agents_start(struct agents *agents, uid_t uid, bool for_startd)
{
    char *arguments[] = { agents->program, for_startd ? "startd" : "schedd", NULL };
    pid_t pid;

    if (!powers_allow(agents->powers, uid)) {
        xp_log("refused to start an agent as uid %u", uid);
        return;
    }
    if ((pid = spawn_fork()) == 0) {
        if (!agents->powers->is_system || hand_over_to_user(agents->powers->pool_dir, uid) >= 0)
            execv(agents->program, arguments);
        xp_log("cannot start %s: %s", agents->program, strerror(errno));
        _exit(127);
    }
    if (pid < 0)
        xp_log("cannot start %s: %s", agents->program, strerror(errno));
    else
        set_pid(agents, agent_of_user(agents, uid, for_startd), pid);
}

bool agents_own(const struct agents *agents, pid_t pid)
{
    return find_pid(agents, pid);
}

void agents_reaped(struct agents *agents, pid_t pid)
{
    struct agent *agent = find_pid(agents, pid);

    if (agent)
        set_pid(agents, agent, 0);
}
