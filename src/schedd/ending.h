/* ending.h - how a gang's attempt ends, from all that is heard of its runs. No I/O, no clock.
 *
 * One fault makes every run end, each with news of its own and in any order. So each piece of news
 * has a weight, and the first of the heaviest counts. */
#ifndef XP_SCHEDD_ENDING_H
#define XP_SCHEDD_ENDING_H

#include "base/outcome.h"
#include "job/manager.h"
#include "match/layout.h"

/* The numbers are stored. */
enum ending_weight {
    ENDING_OPEN = 0,
    ENDING_HEADLESS = 1, /* the global manager ended without a verdict */
    ENDING_DECIDED = 2,  /* its verdict, or the order to end the attempt */
    ENDING_MEMBER = 3,   /* a member's end, of which the verdict tells less or nothing */
    ENDING_OBSTACLE = 4, /* a machine evicted it, or its files could not be moved */
};

/* Where a member's outputs are. */
enum ending_files {
    FILES_NONE, /* it was not launched, or was given up */
    FILES_IN_PLACE,
    FILES_OWED, /* in its sandbox */
};

/* Starts zeroed, and ends with ending_clear(). */
struct ending {
    enum ending_weight weight;
    bool has_verdict;
    bool has_lost_outputs;      /* a member's run was interrupted */
    char *manifest;             /* of the members that have ended; NULL before the first */
    int culprit;                /* 1 more than the member at fault, or 0 */
    enum manager_sequel sequel; /* which only a managed job heeds */
    struct outcome outcome;     /* with the usage of all runs so far, and a reason that it owns */
};

void ending_clear(struct ending *ending);
void ending_put(struct frame_buffer *out, const struct ending *ending);
void ending_get(struct frame *in, struct ending *ending);

/* The ranks have started, perhaps long ago. */
void ending_note_start(struct ending *ending);
/* `culprit` is a member, or -1. */
void ending_note_verdict(struct ending *ending, const struct outcome *verdict, int culprit,
                         enum manager_sequel sequel);
void ending_note_call_off(struct ending *ending);
/* The global manager shows no sign of life. What it may yet say does not count. */
void ending_note_silence(struct ending *ending);
/* `has_started` says whether the ranks have been started. */
void ending_note_run(struct ending *ending, const struct layout *layout, int node,
                     const struct outcome *run, bool has_started);
/* In place of that, for a member of an elastic gang, whose mere end decides nothing. */
void ending_note_departure(struct ending *ending, const struct layout *layout, int member,
                           const struct outcome *run, enum ending_files files);
/* No host is left on which a member could join. `failure` is that of roll.h. */
void ending_note_no_hosts(struct ending *ending, const struct layout *layout, int member,
                          int failure);
bool ending_went_well(const struct ending *ending);
/* After the last run. A listed output that no member made holds a job that succeeded. */
void ending_conclude(struct ending *ending);

#endif
