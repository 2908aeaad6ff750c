/* supervisor.h - keeps a host's daemons running, and brings them down in good order. */
#ifndef XP_SUPERVISOR_SUPERVISOR_H
#define XP_SUPERVISOR_SUPERVISOR_H

#include <glib.h>

#include "supervisor/child.h"
#include "wire/trust.h"

enum { CHILD_LAUNCHER, CHILD_MATCHMAKER, CHILD_SCHEDD, CHILD_STARTD, CHILD_RELAY, CHILD_COUNT };

enum phase {
    PHASE_STARTING, /* a daemon that fails now brings the pool down again */
    PHASE_RUNNING,
    PHASE_DRAINING, /* the startd and the schedd let their jobs finish; the others serve on */
    PHASE_VACATING, /* they end them; the others serve on, and are restarted, to record that */
    PHASE_STOPPING,
};

struct agent_process {
    uid_t uid;
    bool for_sandboxes;
    pid_t pid;
    int starts;
    int64_t started;
};

struct supervisor {
    struct loop *loop;
    char *pool_dir;
    int lock_fd;
    struct trust trust;
    int64_t started;
    enum phase phase;
    char *start_failure;
    struct child children[CHILD_COUNT];
    GArray *agents; /* struct agent_process */

    int64_t due_ms[CHILD_COUNT];   /* when a child that is down is to be started */
    int64_t pause_ms[CHILD_COUNT]; /* grows while it keeps dying young */
    int64_t started_ms[CHILD_COUNT];
    bool has_emptied[CHILD_COUNT]; /* it has ended as it was told to, and stays down */
    int64_t stop_patience_ms;
    int64_t strays_since_ms; /* 0 while there are none */
    struct task *review;
    struct task *force;
    int64_t most_log_bytes;
    struct task *trim_logs;
};

/* The caller has filled in loop, pool_dir and lock_fd. */
int supervisor_start(struct supervisor *supervisor, struct xp_error *err);
/* Call it after SIGCHLD. */
void supervisor_reap(struct supervisor *supervisor);
/* Quits the loop when no process is left. */
void supervisor_stop(struct supervisor *supervisor, bool peaceful);
/* Both change nothing if the settings are wrong or the pool is stopping. */
int supervisor_reload(struct supervisor *supervisor, struct xp_error *err);
int supervisor_restart(struct supervisor *supervisor, struct xp_error *err);
/* 1 if every daemon is at work, 0 if that is still to come, -1 if it is not. */
int supervisor_is_ready(const struct supervisor *supervisor, struct xp_error *err);

#endif
