/* trail.h - judges whether an undisturbed run of a flow could have left its outline.
 *
 * As it goes, a flow adds marks to its shared list `marks`: a kind, a blank and a place. That of a
 * result also has "=" and its Value, which is added to `total`. The flow returns that. */
#ifndef XP_SIMULATION_TRAIL_H
#define XP_SIMULATION_TRAIL_H

#include "simulation/ledger.h"

enum mark_kind {
    MARK_RESULT = 'v',
    MARK_BRANCH_END = 'b',
    MARK_TRY = 't', /* these three at the start of a block */
    MARK_CATCH = 'c',
    MARK_FINALLY = 'f',
    MARK_RETURN = 'r',
};

/* The job stands for a flow, and has just been recorded. */
void trail_check(const struct job *flow, const char *outline);

#endif
