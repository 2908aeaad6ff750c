/* spawn.h - starts a job's process without ever waiting for the job's files. */
#ifndef XP_LAUNCHER_SPAWN_H
#define XP_LAUNCHER_SPAWN_H

#include "base/launch.h"
#include "base/outcome.h"
#include "launcher/cgroup.h"
#include "launcher/powers.h"

/* Smaller than PIPE_BUF, so it arrives whole. */
struct spawn_failure {
    enum obstacle obstacle;
    int code;
    struct xp_error error;
};

/* As fork(), but the child has no signal handlers of the launcher's, and heads a family. */
pid_t spawn_fork(void);

/* Returns the pid, or -1 with errno. *report_fd becomes readable when the program has started,
 * with nothing to read, or when it could not, with a struct spawn_failure. */
pid_t spawn_job(const struct launch_request *request, const struct powers *powers, bool has_scratch,
                const struct cgroup *cgroup, int *report_fd);

#endif
