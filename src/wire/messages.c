#include "wire/messages.h"

#include <glib.h>

#include "base/control.h"
#include "base/launch.h"
#include "config/membership.h"

enum {
    STRANGER = 1 << ROLE_UNKNOWN,
    ADMINISTRATOR = 1 << ROLE_ADMINISTRATOR,
    CLIENT = 1 << ROLE_CLIENT | ADMINISTRATOR,
    SUPERVISOR = 1 << ROLE_SUPERVISOR,
    MATCHMAKER = 1 << ROLE_MATCHMAKER,
    SCHEDD = 1 << ROLE_SCHEDD,
    STARTD = 1 << ROLE_STARTD,
    LAUNCHER = 1 << ROLE_LAUNCHER,
    AGENT = 1 << ROLE_AGENT,
    RELAY = 1 << ROLE_RELAY,
    TUNNEL = 1 << ROLE_TUNNEL,
    COURIER = 1 << ROLE_COURIER,
    STEWARD = 1 << ROLE_STEWARD,
    MANAGER = 1 << ROLE_MANAGER,
};

/* Who may send what to a daemon. A message that is not here is refused from everyone. */
static const unsigned short senders[] = {
    [CONTROL_RELOAD] = SUPERVISOR,
    [CONTROL_STOP] = SUPERVISOR,
    [CONTROL_READY] = MATCHMAKER | SCHEDD | STARTD | LAUNCHER | RELAY,
    [CONTROL_FAILED] = MATCHMAKER | SCHEDD | STARTD | LAUNCHER | RELAY,
    [CONTROL_AGENT] = LAUNCHER,

    [LAUNCH_KNOWN] = LAUNCHER,
    [LAUNCH_LISTED] = LAUNCHER,
    [LAUNCH_STARTED] = LAUNCHER,
    [LAUNCH_ENDED] = LAUNCHER,
    [LAUNCH_PREPARED] = LAUNCHER,
    [LAUNCH_SUSPENDED] = LAUNCHER,
    [LAUNCH_USAGE] = LAUNCHER,
    [LAUNCH_IDENTIFIED] = LAUNCHER,

    [MSG_HELLO] = STRANGER,
    [MSG_INTRODUCE] = STRANGER,

    [MSG_STATUS] = CLIENT,
    [MSG_STOP] = ADMINISTRATOR,
    [MSG_RESTART] = ADMINISTRATOR,
    [MSG_RELOAD] = ADMINISTRATOR,
    [MSG_AWAIT] = CLIENT,
    [MSG_DRAIN] = ADMINISTRATOR | MATCHMAKER,
    [MSG_SET_VALUES] = CLIENT,
    [MSG_GET_VALUE] = CLIENT,
    [MSG_INVITE] = ADMINISTRATOR,
    [MSG_REVOKE] = ADMINISTRATOR,
    [MSG_LIST_HOSTS] = CLIENT,
    [MSG_SUBMIT] = CLIENT,
    [MSG_RESERVE] = CLIENT,
    [MSG_CLUSTER_AD] = CLIENT | STEWARD,
    [MSG_JOB_AD] = CLIENT | STEWARD,
    [MSG_PUBLISH] = CLIENT,
    [MSG_LIST_JOBS] = CLIENT,
    [MSG_LIST_BATCHES] = CLIENT,
    [MSG_CHANGE] = CLIENT,
    [MSG_WAIT] = CLIENT,
    [MSG_CHARTER] = CLIENT | STEWARD,
    [MSG_NODE] = CLIENT | STEWARD,
    [MSG_FIND_WORKFLOW] = CLIENT,
    [MSG_LIST_NODES] = CLIENT,
    [MSG_RERUN_NODE] = CLIENT,
    [MSG_GET_PLAN] = CLIENT,
    [MSG_SET_PLAN] = CLIENT,
    [MSG_GET_OUTLINE] = CLIENT,
    [MSG_LIST_ANSWERS] = CLIENT,
    [MSG_ANSWER] = CLIENT | STEWARD,
    [MSG_KEEP_LOG] = ADMINISTRATOR,
    [MSG_LIST_SLOTS] = CLIENT,
    [MSG_SEARCH_MACHINES] = CLIENT,
    [MSG_LIST_USERS] = CLIENT,
    [MSG_SET_USER] = ADMINISTRATOR,
    [MSG_EXPLAIN] = CLIENT,

    [MSG_READS] = MATCHMAKER,
    [MSG_DEMAND] = SCHEDD,
    [MSG_OFFERED] = SCHEDD,
    [MSG_SUMMON] = SCHEDD | MATCHMAKER,
    [MSG_MACHINE] = STARTD,
    [MSG_MACHINE_KNOWN] = MATCHMAKER,
    [MSG_GRANT] = MATCHMAKER,
    [MSG_RETIRE] = MATCHMAKER,

    [MSG_RUNS] = STARTD,
    [MSG_RENEW] = STARTD,
    [MSG_OFFER] = STARTD,
    [MSG_CLAIM_CLOSED] = STARTD,
    [MSG_STARTED] = STARTD,
    [MSG_ENDED] = STARTD,
    [MSG_USAGE] = STARTD,
    [MSG_SUSPENDED] = STARTD,
    [MSG_ASKED_BACK] = STARTD,
    [MSG_VALUES] = STARTD,
    [MSG_RENEWED] = SCHEDD,
    [MSG_RUN] = SCHEDD,
    [MSG_KILL] = SCHEDD,
    [MSG_RECORDED] = SCHEDD,
    [MSG_RELEASE] = SCHEDD,
    [MSG_RECALL] = SCHEDD,
    [MSG_SUSPECT] = SCHEDD,
    [MSG_VALUES_TAKEN] = SCHEDD,

    [MSG_LOG_APPEND] = SCHEDD,
    [MSG_MAIL] = SCHEDD,
    [MSG_LOG_RESULT] = AGENT,
    [MSG_TUNNEL_WAITS] = SCHEDD,
    [MSG_VOUCH] = AGENT,
    [MSG_VOUCHED] = SCHEDD,
    [MSG_TUNNEL] = TUNNEL,
    [MSG_PICK_UP] = COURIER,
    [MSG_STAGE] = STARTD,
    [MSG_STAGED] = AGENT,
    [MSG_UNSTAGE] = STARTD,

    [MSG_HOST] = RELAY,
    [MSG_ROSTER_END] = RELAY,
    [MSG_HOST_CHANGED] = RELAY,
    [MSG_CARRIED] = RELAY,

    [MSG_STEWARD] = SCHEDD,
    [MSG_STEWARD_OF] = STEWARD,
    [MSG_REMARK] = STEWARD,
    [MSG_SUBMITTED] = STEWARD,
    [MSG_SCRIPT_ENDED] = STEWARD,
    [MSG_REPORTED] = STEWARD,
    [MSG_PLANNED] = STEWARD,

    [MSG_MANAGE] = MANAGER,
    [MSG_BLUEPRINT] = SCHEDD,
    [MSG_CONTACT] = MANAGER | SCHEDD,
    [MSG_TREE] = MANAGER,
    [MSG_VERDICT] = MANAGER,
    [MSG_DISMISSED] = SCHEDD,
    [MSG_MEMBERS] = SCHEDD,
    [MSG_WANTED] = MANAGER,
    [MSG_MEMBER_LOST] = MANAGER,
    [MSG_BEAT] = MANAGER,
    [MSG_POST] = MANAGER,
};

const char *role_name(enum role role)
{
    static const char *const names[] = {
        [ROLE_UNKNOWN] = "stranger",
        [ROLE_CLIENT] = "client",
        [ROLE_SUPERVISOR] = "supervisor",
        [ROLE_MATCHMAKER] = "matchmaker",
        [ROLE_SCHEDD] = "schedd",
        [ROLE_STARTD] = "startd",
        [ROLE_LAUNCHER] = "launcher",
        [ROLE_AGENT] = "agent",
        [ROLE_ADMINISTRATOR] = "administrator",
        [ROLE_RELAY] = "relay",
        [ROLE_TUNNEL] = "tunnel",
        [ROLE_COURIER] = "courier",
        [ROLE_STEWARD] = "steward",
        [ROLE_MANAGER] = "parallel job's manager",
    };

    return names[role];
}

bool role_may_send(enum role role, int type)
{
    return (size_t)type < G_N_ELEMENTS(senders) && (senders[type] >> role & 1);
}

/* Which daemons another host may reach, by the roles that its invitation gave it. */
static const struct {
    unsigned host_roles;
    enum role caller;
    enum role server;
} calls[] = {
    { HOST_EXECUTES, ROLE_STARTD, ROLE_MATCHMAKER },
    { HOST_EXECUTES, ROLE_STARTD, ROLE_SCHEDD },
    { HOST_EXECUTES, ROLE_TUNNEL, ROLE_SCHEDD },
    { HOST_SUBMITS, ROLE_SCHEDD, ROLE_MATCHMAKER },
    { HOST_ALL_ROLES, ROLE_CLIENT, ROLE_MATCHMAKER },
};

bool host_may_call(unsigned host_roles, enum role caller, enum role server)
{
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        if (calls[i].caller == caller && calls[i].server == server)
            return calls[i].host_roles & host_roles;
    }
    return false;
}
