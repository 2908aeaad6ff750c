/* rivals.h - the replicas of a flow's activity, and the entries of its catalogue: jobs of one
 * cluster, of which only one's end counts.
 *
 * Of a replica's entries, the first that is sent to a machine stays. Replicas keep off each other's
 * hosts, and one that has ended bids before it sends anything back. Only one attempt at a time
 * may show its files, and the rest are removed once its job has succeeded, so they are still there
 * if it is lost. All is kept in the jobs' ads, and changed in the turn of its cause; a rival
 * for which that would take too long is removed. */
#ifndef XP_SCHEDD_RIVALS_H
#define XP_SCHEDD_RIVALS_H

#include "job/rivalry.h"
#include "schedd/workflows.h"

/* Whether it has rivals, or has had. For a job that is no node's, or a node's only one, this costs
 * nothing. */
bool rivals_include(struct schedd *schedd, struct job *job);

/* For any job whose attempt has just begun on that host. */
void rivals_note_sent(struct schedd *schedd, struct job *job, const char *host);
/* For one that they include, after the move that has ended its attempt there. */
void rivals_note_end(struct schedd *schedd, job_id id, enum job_state state, const char *host);
/* For any job that has an attempt. It may bid again. */
enum bid_answer rivals_judge_bid(struct schedd *schedd, struct job *job, enum bid bid);

/* For the last step of any node's job: whether its end is its node's. That of a rival is only if it
 * is the first success, or if it is the last end and there was none. */
bool rivals_end_counts(struct schedd *schedd, const struct job_step *step, bool has_succeeded);
/* Whether the job was removed because a rival has taken its place. */
bool rivals_have_outdone(const struct classad *job);

#endif
