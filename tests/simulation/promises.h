/* promises.h - checks xpool's promises against what processes really do, as they do it.
 *
 * queue_watch.h and event_logs.h check the rest, as it reaches the disk. */
#ifndef XP_SIMULATION_PROMISES_H
#define XP_SIMULATION_PROMISES_H

#include "base/launch.h"
#include "simulation/ledger.h"
#include "simulation/os/process.h"

/* The launcher has made this process. */
void promises_note_launch(struct process *head, const struct launch_request *request);

/* A user's program calls one of these as it begins. */
void promises_note_job(struct work *work, int node);
void promises_note_offspring(void);
void promises_note_rank(int rank);
void promises_note_script(struct work *work, int node, bool is_post, int jobs_result);

/* The job_run_number() of the calling process. */
int64_t promises_run_number(void);

/* Something other than xpool is about to kill a job's process. */
void promises_note_killing(const struct process *process);
void promises_note_message(int64_t received, int64_t sent);
/* It has gone back to idle, and has used so many tries. */
void promises_check_tries(const struct job *job, int tries);
/* It has just been recorded. */
void promises_check_outcome(const struct job *job, int exit_code);

/* Whether a run has a process left, or a machine last told the matchmaker of a claim. */
bool promises_see_claims(void);

#endif
