/* purse.h - what a daemon lets one user's expressions cost it.
 *
 * Any of a job's attributes may be a costly expression, and a user may have millions of jobs. So
 * all that is evaluated for one step in one job's life has a ration: far more than an ordinary job
 * needs, and beyond that what is in its owner's purse, which slowly fills again. */
#ifndef XP_MATCH_PURSE_H
#define XP_MATCH_PURSE_H

#include "classad/classad.h"
#include "classad/meter.h"

enum {
    PURSE_FREE_STEPS = 50000,
    PURSE_STEPS = 5 * CLASSAD_MAX_EVAL_STEPS,
    PURSE_STEPS_PER_MS = CLASSAD_STEPS_PER_MS / 20,
    PURSE_STRAY_STEPS = 4 * PURSE_FREE_STEPS, /* for an evaluation outside any ration */
};

/* What the user is told of a job whose ration was spent. */
#define PURSE_EXCESS                                                                               \
    "expressions take too long to evaluate: the limit is 2,000,000 steps at a time, or 50,000 "    \
    "for each of many such jobs"

/* Starts zeroed, and is then full. */
struct purse {
    int64_t missing;
    int64_t counted_ms;
};

struct spending {
    struct purse *purse;
    int64_t steps;
    int64_t outer_ration;
};

/* Begins a ration, */
struct spending purse_open(struct purse *purse, int64_t now_ms);
/* and ends it. False if it was spent. */
bool purse_close(struct spending spending);

#endif
