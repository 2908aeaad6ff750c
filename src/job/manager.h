/* manager.h - how the daemons start the managers of a parallel job, and what their ends mean.
 *
 * An attempt has a run for its global manager, on the submit host, and one for the machine manager
 * of each member. Both get the words: POOL-DIR JOB-ID ATTEMPT NODE. */
#ifndef XP_JOB_MANAGER_H
#define XP_JOB_MANAGER_H

#define GLOBAL_MANAGER "xpool-mpi-global"
#define SITE_MANAGER "xpool-mpi-site"
#define MACHINE_MANAGER "xpool-mpi-machine"

/* The variable that tells a manager how to reach its parent. It holds the job's secret. */
#define MANAGER_CONTACT "XPOOL_MPI_CONTACT"
/* In the ad of a member's run, if there are several: its index. */
#define MANAGER_MEMBER "MpiMember"

/* A child gives up its parent after MPI_HEARTBEAT_LIMIT. The parent waits this much longer, so the
 * ranks of a host that it gives up are dead. */
enum { MANAGER_MARGIN_MS = 2000 };
/* A machine manager that was stopped goes on this long after that limit, and finds its link closed.
 */
enum { MANAGER_WAKING_MS = 2 * MANAGER_MARGIN_MS };

/* A job's reason, from the schedd or from the global manager itself, whichever notices first. */
#define MANAGER_GLOBAL_SILENT "the global manager stopped answering"

/* A machine manager's exit code, which decides what leaves its sandbox. */
enum manager_exit {
    MANAGER_JOB_SUCCEEDED = 0,
    MANAGER_JOB_FAILED = 1,
    MANAGER_JOB_INTERRUPTED = 75,
    MANAGER_CUT_OFF = 69, /* it, or its site manager, could not reach its parent */
};

/* What follows the failed attempt of a managed job. */
enum manager_sequel {
    SEQUEL_BY_POLICY, /* its retry policy decides */
    SEQUEL_NONE,      /* another try would fail in the same way */
    SEQUEL_RESTART,   /* no rank is at fault, so it runs again and uses no try, a few times */
};

enum member_state {
    MEMBER_LIVE,
    MEMBER_ASKED_BACK, /* its slots are wanted elsewhere */
    MEMBER_GONE,       /* its run has ended, or is written off */
};

#endif
