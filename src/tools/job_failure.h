/* job_failure.h - how a job ended, in words, and where its complaints are. */
#ifndef XP_TOOLS_JOB_FAILURE_H
#define XP_TOOLS_JOB_FAILURE_H

#include "classad/classad.h"
#include "job/job_id.h"

/* Selects the jobs that listings count as failed. */
#define JOB_FAILURE_CONSTRAINT                                                                     \
    "JobStatus == 4 && (ExitBySignal =?= true || ExitCode =!= (JobSuccessExitCode ?: 0))"

job_id job_id_of(const struct classad *job);

/* The caller frees these results with g_free(). */

/* Of a completed job: "exited with 3" or "died of signal 9 (SIGKILL)". */
char *job_failure_cause(const struct classad *job);
/* The path of its stderr, from the current directory if it is below that. NULL if none was kept. */
char *job_failure_stderr(const struct classad *job);

#endif
