/* scope.h - a client's selection of jobs, ready to test them, and how much one page may cost. */
#ifndef XP_SCHEDD_SCOPE_H
#define XP_SCHEDD_SCOPE_H

#include "job/job_selection.h"
#include "schedd/queue.h"
#include "schedd/sessions.h"

struct scope {
    struct schedd *schedd;
    const struct session *session;
    struct job_selection selection; /* its ranges are in order, and do not overlap */
    struct classad_expr *constraint;
    struct allowance *allowance; /* for the caller to lend before it looks */
    int batch_cluster;           /* the latest that was found to be in the batch, or 0 */
    bool has_looked;
    bool wants_ads;
};

/* Reads a selection. Fails if its constraint is wrong. Clear the scope in either case. */
int scope_get(struct scope *scope, const struct session *session, struct frame *in,
              struct xp_error *err);
void scope_clear(struct scope *scope);
/* Counts a look at one job or cluster. False once the page has taken its part of the turn. */
bool scope_may_look(struct scope *scope);

/* Whether a batch or only ids are named, so that all others can be skipped. */
bool scope_is_by_id(const struct scope *scope);
/* The lowest id from this one on that could be selected, or INT64_MAX; the highest up to it, or 0.
 */
job_id scope_skip_up(struct scope *scope, job_id id);
job_id scope_skip_down(struct scope *scope, job_id id);
/* The two halves of the test. The second takes over the job's ad and returns, if the constraint
 * holds for it, the one that the client may see. */
bool scope_names(struct scope *scope, job_id id, const char *owner);
struct classad *scope_admit(const struct scope *scope, job_id id, const char *owner,
                            struct classad *ad);

/* Calls `each` for the selected jobs in the queue from the cursor on, until it returns false or the
 * page is full. It may free the job. Returns the next cursor, or 0 after the last job. The ad is
 * NULL unless there is a constraint or it is wanted. */
typedef bool scope_job_fn(struct job *job, const struct classad *ad, void *context);
job_id scope_walk_queue(struct scope *scope, job_id cursor, scope_job_fn *each, void *context);

#endif
