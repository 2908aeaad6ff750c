/* messages.h - every message between xpool's processes: its number, its fields, and who may send
 * it. base/control.h and base/launch.h hold those of the supervisor's children and the launcher.
 *
 * Ads travel as text in new syntax. A "run" is a run_id. Numbers are never reused. */
#ifndef XP_WIRE_MESSAGES_H
#define XP_WIRE_MESSAGES_H

#include <stdbool.h>

enum role {
    ROLE_UNKNOWN = 0, /* has not said HELLO yet */
    ROLE_CLIENT = 1,
    ROLE_SUPERVISOR = 2,
    ROLE_MATCHMAKER = 3,
    ROLE_SCHEDD = 4,
    ROLE_STARTD = 5,
    ROLE_LAUNCHER = 6,
    ROLE_AGENT = 7,
    ROLE_ADMINISTRATOR = 8, /* a client whom the host trusts; nobody can ask for this role */
    ROLE_RELAY = 9,
    ROLE_TUNNEL = 10,  /* a startd's connection that is to join two agents */
    ROLE_COURIER = 11, /* an agent's connection on which it picks up its end of one */
    ROLE_STEWARD = 12, /* an agent's child, which works for one workflow */
    ROLE_MANAGER = 13, /* of a parallel job */
    ROLE_LAST = ROLE_MANAGER,
};

enum drain_mode { DRAIN_CANCEL = 0, DRAIN_GRACEFUL = 1, DRAIN_NOW = 2, DRAIN_ASK = 3 };
enum host_state { HOST_AWAY, HOST_CONNECTED, HOST_REVOKED };

/* For a cluster's ad and for a job's own, so that both fit in any frame. */
enum { JOB_AD_MAX_SIZE = 4 << 20 };
enum { NODE_MAX_SIZE = 12 << 20, WORKFLOW_MAX_SIZE = 1 << 30 };

enum message {
    MSG_HELLO = 32, /* role, a name that tells several startds of one host apart; to a relay also
                     * the host and the role of the daemon that is meant, or from its carrier
                     * the key and the address of a peer whose frames follow */
    MSG_ERROR = 33, /* text: the answer to any request that is refused */
    MSG_DONE = 34,  /* the answer that ends any other; its fields follow "->" below */
    MSG_INTRODUCE = 35, /* from the relay, in place of HELLO: role, host, its domain */

    /* A client to the supervisor */
    MSG_STATUS = 40,  /* -> count, and for each process: name, pid, restarts, start time */
    MSG_STOP = 41,    /* stop_mode; not answered: the connection ends when all is down */
    MSG_RESTART = 42, /* -> */
    MSG_RELOAD = 43,  /* -> */
    MSG_AWAIT = 44,   /* -> when every daemon is at work */

    /* An administrator to the startd, or to the matchmaker, which passes it on */
    MSG_DRAIN = 45, /* machine, drain_mode -> from a startd: whether it drains, its jobs */

    /* A process of a job to the startd, one at a time -> why it is refused or "", the value as an
     * expression or "", whether that may be old */
    MSG_SET_VALUES = 210, /* ad */
    MSG_GET_VALUE = 211,  /* name */

    /* A client to the head's relay */
    MSG_INVITE = 46,     /* host_roles, domain or "", address or "", seconds -> token */
    MSG_REVOKE = 47,     /* name -> */
    MSG_LIST_HOSTS = 48, /* -> count, and for each: name, roles, domain, address, host_state */

    /* A client to the schedd. Listings and changes go a page at a time: the cursor is 0 at first,
     * then what the last page gave, which is 0 after the end. */
    MSG_SUBMIT = 50,       /* key, which is the same when all is sent again; not answered */
    MSG_RESERVE = 51,      /* -> cluster; or 0, and why nothing is queued */
    MSG_CLUSTER_AD = 52,   /* cluster or 0, ad; not answered. In a listing, the JOB_ADs' parent */
    MSG_JOB_AD = 53,       /* ad of the cluster's next job; not answered. Also in a listing */
    MSG_PUBLISH = 54,      /* -> whether they are queued, and a warning or the reason why not */
    MSG_LIST_JOBS = 55,    /* job_source, selection, cursor, limit -> ads, then cursor */
    MSG_LIST_BATCHES = 56, /* the same -> JOB_BATCHes, then cursor */
    MSG_JOB_BATCH = 57,    /* job_batch */
    MSG_CHANGE = 58,       /* job_change, selection, cursor, reason -> cursor, changed, unchanged */
    MSG_WAIT = 59,         /* selection of ranges -> PROGRESSes, then job_counts */
    MSG_PROGRESS = 60,     /* job_counts; then whether to hang up, and ask again in a while */
    MSG_CHARTER = 61,      /* charter: the cluster is a workflow. Before its ads; not answered.
                            * Also to its steward, first of all */
    MSG_NODE = 62,         /* node_record of its next node; not answered. In a listing, also how
                            * many jobs it has queued and held */
    MSG_FIND_WORKFLOW = 63, /* cluster or 0, identity or "", an id to stay below or 0 -> cluster or
                             * 0, whether it has ended, halt, its idle, running and held jobs,
                             * charter */
    MSG_LIST_NODES = 64,    /* cluster, the first one's number, whether with recipes -> NODEs, then
                             * whether there are more */
    MSG_RERUN_NODE = 65,    /* cluster, name -> how many run again */
    MSG_KEEP_LOG = 66,      /* -> ; the database's log only grows, until the connection ends */
    MSG_GET_PLAN = 67,      /* cluster -> itinerary */
    MSG_SET_PLAN = 68,      /* itinerary -> */

    /* A client to the schedd, about a flow */
    MSG_GET_OUTLINE = 200,  /* cluster -> the ad of flow/outline.h */
    MSG_LIST_ANSWERS = 201, /* cluster, cursor -> the ANSWERs for a rescue file, then cursor */
    MSG_ANSWER = 202,       /* flow_answer. In a submit, in place of NODEs; not answered */

    /* A client to the matchmaker */
    MSG_LIST_SLOTS = 70, /* constraint, host to go on after, whether it takes overlays -> SLOT_ADs,
                          * then that host or "" */
    MSG_SLOT_AD = 71,    /* ad, whether it is an overlay of the last that was none */
    MSG_LIST_USERS = 72, /* usage_query -> USER_ADs */
    MSG_USER_AD = 73,    /* ad */
    MSG_SET_USER = 74,   /* user, user_change, factor -> the user's whole name */
    MSG_EXPLAIN = 75,    /* job's ad -> a few words or "", sentences: how sharing bears on it */
    /* constraint, host to go on after, test, job's ad, whether as if empty, most, whether all or
     * none -> as LIST_SLOTS, for those that pass */
    MSG_SEARCH_MACHINES = 76,

    /* A schedd and the matchmaker */
    MSG_READS = 80,   /* epoch, whether machines may read anything, job attributes that they read */
    MSG_DEMAND = 81,  /* epoch, demand */
    MSG_OFFERED = 82, /* claim: the schedd has seen it, and its demands allow for it */
    MSG_SUMMON = 83,  /* host, whether it is wanted. To a startd: the schedd that it should dial */

    /* A startd and the matchmaker */
    MSG_MACHINE = 90,       /* machine_report */
    MSG_MACHINE_KNOWN = 91, /* the answer to a report that has an ad */
    MSG_GRANT = 92,         /* grant */
    MSG_RETIRE = 93,        /* claim, -1 or the age in seconds at which its job is evicted now */

    /* A startd to a schedd */
    MSG_RUNS = 100,  /* count, runs: all that it has of this schedd's. Only VALUES come before it */
    MSG_RENEW = 101, /* the startd's boot time in ms; or 0, only to time the answer */
    MSG_OFFER = 102, /* claim, class, share, machine ad; in a set, its grant's member */
    MSG_CLAIM_CLOSED = 103, /* claim: it takes no more runs */
    MSG_STARTED = 104,      /* run, wall time in ms, slot's name, now, whether in a sandbox */
    MSG_ENDED = 105,        /* run, outcome, now as wall time in ms; with a sandbox, traffic */
    MSG_USAGE = 106,        /* run, usage */
    MSG_SUSPENDED = 107,    /* run, how many processes are or 0, since what wall time in ms, now */
    MSG_ASKED_BACK = 108,   /* run: a member, whose claim is recalled or whose machine drains */
    MSG_VALUES = 212, /* run, ad of what it has set or "", name of an attribute it wants or "" */
    /* A schedd to a startd. A negative claim is one that the host's own schedd makes up for a job
     * of the local or scheduler universe. */
    MSG_RENEWED = 110,  /* the time from a RENEW */
    MSG_RUN = 111,      /* claim, run, lease in ms, cluster ad or "" for the claim's last, job ad */
    MSG_KILL = 112,     /* run, signal or 0 for its usual one, grace in ms or -1, whether
                         * its outputs are unwanted */
    MSG_RECORDED = 113, /* run: its end is committed */
    MSG_RELEASE = 114,  /* claim */
    MSG_RECALL = 115,   /* run: given back, unless it has begun */
    MSG_SUSPECT = 116,  /* user, how many jobs failed there that others ran well */
    /* run, why its values are refused or "", the attribute's value or "", ms before its next VALUES
     */
    MSG_VALUES_TAKEN = 213,

    /* A schedd and an agent */
    MSG_LOG_APPEND = 120,   /* log, path, confirmed offset, whether repeated, count, log_entries */
    MSG_LOG_RESULT = 121,   /* log, log_result, offset, error text */
    MSG_MAIL = 122,         /* log, addresses, command, text; answered with LOG_RESULT */
    MSG_TUNNEL_WAITS = 123, /* ticket, the host at its other end */
    /* serial, host, whether to send ads, count, runs: are these my user's, and there now? Then any
     * bid of the first, as in job/rivalry.h. */
    MSG_VOUCH = 124,
    /* serial, which run is not; or -1, and then each job's ad if wanted, and any bid's answer */
    MSG_VOUCHED = 125,

    /* A tunnel's way. The startd dials, and both daemons hand their ends to their agents. */
    MSG_TUNNEL = 126,  /* run, whose owner's agent is wanted; nothing follows until that speaks */
    MSG_PICK_UP = 127, /* ticket -> a socket, as handoff.h passes it */

    /* A startd and an agent */
    MSG_STAGE = 130,   /* stage_order */
    MSG_STAGED = 131,  /* stage_result */
    MSG_UNSTAGE = 132, /* token: drop all work on it; not answered */

    /* A schedd to an agent */
    MSG_STEWARD = 133, /* workflow, whether it wants a new steward; an earlier one is ended */

    /* 140 to 159 pass between two agents (transfer/). */

    /* The first frame from another host's relay, and the answers */
    MSG_CALL = 160, /* role, the role of the daemon that is meant -> ; then they talk themselves */
    MSG_JOIN = 161, /* secret, the name that it would like -> name, host_roles, domain */
    MSG_FOLLOW = 162, /* the address or "", and port, on which it listens, whether it knows
                       * HOST_CHANGED -> HOSTs and a ROSTER_END; if not, again after each change */
    MSG_HOST = 163,   /* name, key, host_roles, domain, address, port, whether it is revoked */
    MSG_ROSTER_END = 164,
    MSG_REVOKED = 165,      /* the answer to a host that has been shut out */
    MSG_HOST_CHANGED = 166, /* as HOST. These three also go from a relay to its carriers */
    MSG_CARRIED = 167,      /* from a carrier: its connections ended, and HOST_CHANGEDs taken */

    /* A schedd and a steward, which takes its errands in order. For a submit it sends what a client
     * does between RESERVE and PUBLISH. */
    MSG_STEWARD_OF = 170,   /* workflow. Always first */
    MSG_ERRAND = 171,       /* errand */
    MSG_REMARK = 172,       /* a line for the workflow's journal */
    MSG_SUBMITTED = 173,    /* why it failed, or "" */
    MSG_SCRIPT_ENDED = 174, /* node, script_kind, result, the end of its stderr */
    MSG_REPORT = 175,       /* report_kind, whether a rescue file is due */
    MSG_REPORTED = 176,     /* why what matters could not be written, or "" */
    MSG_PLAN = 177,         /* run the planner once */
    MSG_PLANNED = 178,      /* why that failed, or "" */

    /* A schedd and a global manager, which says all again on each connection */
    MSG_MANAGE = 180,    /* run. Always first; answered with BLUEPRINT or DISMISSED */
    MSG_BLUEPRINT = 181, /* blueprint */
    MSG_CONTACT = 182,   /* run, contact. It goes on to that run's startd, which then launches it */
    MSG_TREE = 183,      /* the tree as text: the ranks have been started */
    MSG_VERDICT = 184,   /* outcome, the member at fault or -1, count, members that may linger;
                            then manager_sequel, and whether all of those have long been silent */
    MSG_DISMISSED = 185, /* the verdict is committed, or not wanted */
    /* Only for a managed job, whose members come and go */
    MSG_MEMBERS = 186, /* layout, then each member's member_state. It follows BLUEPRINT, and each
                          change. Members are only ever added */
    MSG_WANTED = 187, /* how many slots the job could use now, those that it has included; whether a
                         loss would restart it */
    MSG_MEMBER_LOST = 188, /* member: the tree has given it up, and its run may linger */

    /* Between the managers of a job (mpiexec/) */
    MSG_BEAT = 190, /* how many bytes of posts the sender has made room for */
    MSG_POST = 191,
};

/* "schedd", and so on. */
const char *role_name(enum role role);
/* An administrator may send all that a client may. */
bool role_may_send(enum role role, int type);
bool host_may_call(unsigned host_roles, enum role caller, enum role server);

#endif
