/* rules.h - what a job's policy expressions, and the administrator's, ask for. No I/O. */
#ifndef XP_SCHEDD_RULES_H
#define XP_SCHEDD_RULES_H

#include "classad/classad.h"
#include "job/job_state.h"
#include "schedd/site_clauses.h"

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
    /* An administrator's rule has this in place of the attribute, the condition and the reason. */
    const struct site_clause *clause;
};

struct site_rules;

/* NULL if there are none, which all functions here accept. */
struct site_rules *site_rules_new(const struct config *config);
void site_rules_free(struct site_rules *site);
bool site_rules_equal(const struct site_rules *a, const struct site_rules *b);

/* All that the rules for this state read of the job, or NULL if none applies. Jobs that agree on it
 * get the same verdict. *timed says whether the verdict must be sought again at each interval. */
struct classad *rules_view(const struct site_rules *site, const struct classad *job,
                           enum job_state state, bool *timed);
/* The first rule whose condition holds, or NULL. */
const struct rule *rules_judge(const struct site_rules *site, const struct classad *view,
                               enum job_state state, bool at_interval);
/* The same, of the administrator's rules alone. */
const struct rule *rules_judge_for_site(const struct site_rules *site, const struct classad *view,
                                        enum job_state state, bool at_interval);
/* For a job that has exited, and whose ad says how: the rule that keeps it queued, or NULL. */
const struct rule *rules_judge_exit(const struct classad *job);
/* Free it with g_free(). */
char *rule_reason(const struct rule *rule, const struct classad *job, int *subcode);

#endif
