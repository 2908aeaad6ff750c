/* policy.h - applies the rules of rules.h to the queue.
 *
 * An owner's jobs are grouped by all that their rules read, and a group is judged as one: when it
 * is formed, and at each interval only if time can change its verdict. A job without rules costs
 * nothing. Each owner's groups are judged a slice at a time, and one that is too costly has its
 * jobs held. */
#ifndef XP_SCHEDD_POLICY_H
#define XP_SCHEDD_POLICY_H

#include "schedd/queue.h"
#include "schedd/rules.h"
#include "schedd/schedd.h"

struct policy *policy_new(struct schedd *schedd);
void policy_free(struct policy *policy);
/* Takes them over. If they have changed, all jobs are grouped anew, a slice in each turn. */
void policy_set_site_rules(struct policy *policy, struct site_rules *site);

/* Both are due whenever a job's state or ad changes. Neither changes the job. */
void policy_watch(struct policy *policy, struct job *job, const struct classad *ad);
void policy_unwatch(struct policy *policy, struct job *job);
/* Whether jobs in that state could be judged apart by an attribute that the variety has. */
bool policy_tells_apart(const struct policy *policy, const struct classad *variety,
                        enum job_state state);
/* Watches a job that could not be told apart from one that is watched. */
void policy_watch_like(struct job *job, const struct job *watched);
/* Judges the groups that are due, and acts on a slice of the jobs. */
void policy_apply(struct policy *policy);
/* How many times a group has been judged. */
int64_t policy_judgements(const struct policy *policy);

#endif
