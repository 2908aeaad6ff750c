/* spawn.h - starts a job's process without ever waiting for the job's files. */
#ifndef XP_LAUNCHER_SPAWN_H
#define XP_LAUNCHER_SPAWN_H

#include <limits.h>

#include "base/launch.h"
#include "base/outcome.h"
#include "launcher/cgroup.h"
#include "launcher/powers.h"
#include "launcher/ushers.h"

/* Smaller than PIPE_BUF, so it arrives whole. */
struct spawn_failure {
    enum obstacle obstacle;
    int code;
    char what[64]; /* could not be done to the path */
    char path[PIPE_BUF - 128];
};

/* As fork(), but the child has no signal handlers of the launcher's, and heads a family. */
pid_t spawn_fork(void);

struct ushers *spawn_new_ushers(void);
/* Returns the pid, or -1 with errno. *report_fd becomes readable when the program has started,
 * with nothing to read, or when it could not, with a struct spawn_failure. */
pid_t spawn_job(struct ushers *ushers, const struct launch_request *request,
                const struct powers *powers, bool has_scratch, const struct cgroup *cgroup,
                int *report_fd);

#endif
