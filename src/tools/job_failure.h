/* job_failure.h - how a job ended, in words, and where its complaints are. */
#ifndef XP_TOOLS_JOB_FAILURE_H
#define XP_TOOLS_JOB_FAILURE_H

#include "classad/classad.h"
#include "job/job_id.h"

/* Selects the jobs that listings count as failed, and those that their own policy removed. */
#define JOB_FAILURE_CONSTRAINT                                                                     \
    "JobStatus == 4 ? ExitBySignal =?= true || ExitCode =!= (JobSuccessExitCode ?: 0) "            \
    ": !regexp(\"[(]by user .*[)]$\", RemoveReason)"

job_id job_id_of(const struct classad *job);

/* The caller frees these results with g_free(). */

/* Of a job that has ended: "exited with 3", "died of signal 9 (SIGKILL)" or "removed (REASON)". */
char *job_failure_cause(const struct classad *job);
/* Who did what to end it, and where, fit to be shown. NULL unless its managers have said. */
char *job_failure_reason(const struct classad *job);
/* The path of its stderr, from the current directory if it is below that. NULL if none was kept.
 * Any $$() is filled in only if just one file fits. Of several nodes, it is the first one's. */
char *job_failure_stderr(const struct classad *job);

#endif
