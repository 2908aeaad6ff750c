#include "launcher/agents.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/control.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/process.h"

struct agent {
    LIST_ENTRY(agent) link;
    uid_t uid;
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
    frame_put_int(out, pid);
}

static struct agent *agent_of_user(struct agents *agents, uid_t uid)
{
    struct agent *agent = LIST_FIRST(&agents->by_user);

    while (agent && agent->uid != uid)
        agent = LIST_NEXT(agent, link);
    if (!agent) {
        agent = xp_alloc(sizeof *agent);
        agent->uid = uid;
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

void agents_start(struct agents *agents, uid_t uid)
{
    char *arguments[] = { agents->program, NULL };
    pid_t pid;
    int code;

    if (uid != geteuid()) {
        xp_log("cannot start an agent for uid %d: a personal pool has one user", (int)uid);
        return;
    }
    code = posix_spawn(&pid, agents->program, NULL, NULL, arguments, environ);
    if (code != 0) {
        xp_log("cannot start %s: %s", agents->program, strerror(code));
        return;
    }
    process_mark_family(pid);
    set_pid(agents, agent_of_user(agents, uid), pid);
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
