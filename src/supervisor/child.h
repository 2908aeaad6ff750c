/* child.h - one daemon as the supervisor sees it: a process that comes and goes, and a socket
 * that stays, so that a restart turns no client away. */
#ifndef XP_SUPERVISOR_CHILD_H
#define XP_SUPERVISOR_CHILD_H

#include <sys/types.h>

#include "base/control.h"
#include "wire/conn.h"
#include "wire/trust.h"

struct child;

struct child_observer {
    void (*ready)(struct child *child, void *context);
    /* Its process is reaped and its last words are read. */
    void (*ended)(struct child *child, bool cleanly, void *context);
    /* Somebody calls one that was not wanted, and now is. */
    void (*called)(struct child *child, void *context);
    void (*agent)(uid_t uid, bool for_sandboxes, pid_t pid, void *context);
};

struct child {
    enum role role;
    pid_t pid; /* 0 while there is no process */
    int starts;
    int64_t started;  /* seconds since the epoch */
    bool ready;       /* at work, with the latest settings */
    int stop_ordered; /* the first stop_mode that this process was given, or -1 */
    char *failure;    /* why it last gave up by itself; NULL once it is started again */
    bool stops_host;  /* that failure is for good */
    bool is_wanted;   /* else it is not run, unless it has a socket and somebody calls */

    struct loop *loop;
    const struct child_observer *observer;
    void *context;
    char *program;
    const char *pool_dir;
    const struct trust *trust;
    int lock_fd;
    int listen_fd;
    struct event *answer; /* takes its calls while it is down */
    struct conn *control;
    int64_t reload_serial;
    int exit_status;
};

/* The caller has filled in role, is_wanted, and the fields from loop to lock_fd but for program. */
int child_init(struct child *child, struct xp_error *err);
/* A failure to start is reported like any other, through `ended`. */
void child_start(struct child *child);
bool child_is_up(const struct child *child);
void child_reload(struct child *child);
void child_stop(struct child *child, enum stop_mode mode);
void child_reaped(struct child *child, int status);

/* Opens NAME.log in the pool's folder of logs, for appending. */
int open_daemon_log(const char *pool_dir, enum role role, struct xp_error *err);

#endif
