/* submit_check.h - warns of submitted jobs that no machine could ever run, and of unknown names.
 *
 * It keeps a bounded sample: each cluster's first job, and those that ask for something else. */
#ifndef XP_TOOLS_SUBMIT_CHECK_H
#define XP_TOOLS_SUBMIT_CHECK_H

#include "classad/classad.h"
#include "job/job_id.h"

struct submit_check;

struct submit_check *submit_check_new(void);
void submit_check_free(struct submit_check *check);

/* Whether the next job, given as its changes to cluster, should be given to submit_check_add(). */
bool submit_check_wants(struct submit_check *check, const struct classad *cluster,
                        const struct classad *changes, job_id id);
/* Takes a reference to the job's whole ad. */
void submit_check_add(struct submit_check *check, const struct classad *job);
/* Warns on stderr. It starts no pool, and of jobs that were not queued it checks only the names. */
void submit_check_report(const struct submit_check *check, bool were_queued);

#endif
