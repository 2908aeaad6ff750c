/* log_wait.h - waiting for jobs by their event log, which needs no pool. */
#ifndef XP_TOOLS_LOG_WAIT_H
#define XP_TOOLS_LOG_WAIT_H

#include <glib.h>
#include <stdbool.h>

#include "base/error.h"

struct log_wait {
    const char *path;
    const GArray *ranges; /* struct job_range; empty for all jobs of the log */
    int64_t enough;       /* return once so many have ended; 0 for all */
    int64_t timeout_ms;   /* negative for none */
    bool narrates;        /* prints a line as each job is submitted, starts and ends */
};

/* Returns 0 once the jobs have ended, however they did. Running out of time is a failure, and so
 * is a range of which the log names no job. Says once on stderr if a job is held. */
int log_wait_run(const struct log_wait *wait, struct xp_error *err);

#endif
