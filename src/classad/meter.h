/* meter.h - counts the work that a process does on ads, and rations it.
 *
 * One evaluation has a limit, but a daemon makes millions for one user. It reads the meter before
 * and after to learn what they cost, in steps of about 10 ns. Unlike a clock, that gives the same
 * figure in every run. */
#ifndef XP_CLASSAD_METER_H
#define XP_CLASSAD_METER_H

#include <stdbool.h>
#include <stdint.h>

enum { CLASSAD_STEPS_PER_MS = 100000 };

struct classad_meter {
    int64_t work;        /* evaluating, compiled matching, parsing and printing, ever */
    int64_t steps_left;  /* for evaluations, of the ration in force */
    int64_t stray_steps; /* for each evaluation while there is none; a daemon may lower it */
};

extern struct classad_meter classad_meter;

static inline int64_t classad_work(void)
{
    return classad_meter.work;
}

/* For work on ads that is no evaluation, but should count against a ration. */
static inline void classad_charge(int64_t steps)
{
    classad_meter.work += steps;
    classad_meter.steps_left -= steps;
}

/* Until it ends, all evaluations together get that many steps. The one that passes them gives
 * error, and so does each later one but of a literal. A ration within another takes nothing from
 * it. Returns what classad_ration_end() needs. */
static inline int64_t classad_ration_begin(int64_t steps)
{
    int64_t outer = classad_meter.steps_left;

    classad_meter.steps_left = steps;
    return outer;
}

/* If so, results since it began may be wrong. */
static inline bool classad_ration_is_spent(void)
{
    return classad_meter.steps_left < 0;
}

/* Returns how many steps were left, which is negative if it was spent. */
static inline int64_t classad_ration_end(int64_t outer)
{
    return classad_ration_begin(outer);
}

/* A name lives as long as the process. While an allowance is lent, each new name in text that is
 * parsed is taken from it, and is a syntax error once it is used up. NULL ends the loan. */
void classad_lend_names(int64_t *bytes);

#endif
