/* explain.h - why a job waits, and what would let it run. No I/O, and no clock but that of the
 * expressions.
 *
 * Machines are judged as they would be with no job on them, so that a job that must only wait its
 * turn is told apart from one that can never run. */
#ifndef XP_MATCH_EXPLAIN_H
#define XP_MATCH_EXPLAIN_H

#include "job/job_id.h"
#include "match/explain_pool.h"

enum explain_verdict {
    EXPLAIN_COSTLY,   /* its expressions take too long to tell */
    EXPLAIN_STARTING, /* a machine has room for it */
    EXPLAIN_BUSY,     /* those that would take it are in use */
    EXPLAIN_NOT_NOW,  /* all that is in the way may change by itself, as the clock does */
    EXPLAIN_NEVER,
    EXPLAIN_NO_MACHINES,
    EXPLAIN_DEFERRED,
    EXPLAIN_SENT,        /* it has its slot, and may be fetching its inputs */
    EXPLAIN_SUBMIT_HOST, /* it waits for other jobs there to end */
    EXPLAIN_HELD,
    EXPLAIN_PARTNER, /* a job with which it runs as one is held */
};

struct explain_clause {
    char *text;
    int rejected; /* machines */
};

struct explanation {
    enum explain_verdict verdict;
    char *brief; /* a few words */
    /* The smallest set of things that stand between the job and some machine, a sentence each. */
    GPtrArray *causes;
    GArray *clauses; /* a struct explain_clause for each of the job's */
    /* Each machine is counted in the first of these that fits. */
    int unsuited; /* the job's clauses reject it */
    int refusing; /* its START rejects the job */
    int busy;
    int free;
    int hesitant; /* of the first two kinds: all that is in the way may change by itself */
};

/* For a job that is idle or held; `now` is in seconds since the epoch. */
struct explanation *explain_job(const struct explain_pool *pool, const struct classad *job,
                                int64_t now);
/* The same as if it were idle and due. */
struct explanation *explain_match(const struct explain_pool *pool, const struct classad *job);
/* How much work, as classad_work() counts, one explanation may take. */
int64_t explain_most_steps(const struct explain_pool *pool);
/* Replaces all that it says. */
void explain_too_costly(struct explanation *explanation);
/* Puts that held job in place of whatever would pass by itself. `reason` may be NULL. */
void explain_held_partner(struct explanation *explanation, job_id partner, const char *reason);
void explanation_free(struct explanation *explanation);

#endif
