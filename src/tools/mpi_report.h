/* mpi_report.h - what xmpiexec tells of a job: why it does not run, its tree, and how it ended. */
#ifndef XP_TOOLS_MPI_REPORT_H
#define XP_TOOLS_MPI_REPORT_H

#include "client/jobs.h"

/* Each returns whether it had anything to say, on stderr. */

/* That the pool's machines could never run it, and why. */
bool mpi_report_hopeless(struct client *client, job_id id);
/* That it is idle. Unless it is overdue, not if it seems about to start. */
bool mpi_report_waiting(struct client *client, job_id id, bool is_overdue);
bool mpi_report_hold(struct client *client, job_id id);

/* These return the exit status. */

/* Says only what the job's manager could not. */
int mpi_report_end(struct client *client, job_id id);
int mpi_report_tree(struct client *client, struct job_range range);

#endif
