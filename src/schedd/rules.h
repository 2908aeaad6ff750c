/* rules.h - what a job's policy expressions ask for. No I/O. */
#ifndef XP_SCHEDD_RULES_H
#define XP_SCHEDD_RULES_H

#include "classad/classad.h"
#include "job/job_state.h"

struct rule {
    const char *attribute; /* a job without it is not subject to the rule */
    const char *condition;
    unsigned states; /* a bit for each job_state in which it applies */
    enum job_trigger trigger;
    /* A rule that could undo another's work acts only at the interval, so that the two cannot
     * chase each other at full speed. */
    bool is_paced;
    int hold_code;
    const char *reason; /* NULL to quote the attribute */
};

/* All that the rules for this state read of the job, or NULL if none applies. Jobs that agree on it
 * get the same verdict. *timed says whether the verdict must be sought again at each interval. */
struct classad *rules_view(const struct classad *job, enum job_state state, bool *timed);
/* The first rule whose condition holds, or NULL. */
const struct rule *rules_judge(const struct classad *view, enum job_state state, bool at_interval);
/* For a job that has exited, and whose ad says how: the rule that keeps it queued, or NULL. */
const struct rule *rules_judge_exit(const struct classad *job);
/* Free it with g_free(). */
char *rule_reason(const struct rule *rule, const struct classad *job, int *subcode);

#endif
