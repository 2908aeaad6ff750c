/* lifecycle.h - makes a move of job_state.h: the job's attributes, its events, its class and its
 * row change together. */
#ifndef XP_SCHEDD_LIFECYCLE_H
#define XP_SCHEDD_LIFECYCLE_H

#include "base/outcome.h"
#include "job/traffic.h"
#include "schedd/queue.h"
#include "schedd/schedd.h"

/* A trigger, and what is known of it. All is borrowed. */
struct job_news {
    enum job_trigger trigger;
    const char *reason; /* from a user, or a rule */
    int hold_code;
    int hold_subcode;
    const char *slot; /* these two for ON_START */
    int64_t started_wall_ms;
    const struct outcome *outcome; /* at the end of an attempt */
    bool is_judged;                /* the trigger stands, whatever the job's exit policy says */
    const struct traffic *traffic; /* with an outcome, if the run had a sandbox */
};

/* Returns the move, or NULL if the job's state allows none. dispatch_move() adds DO_KILL. A move to
 * a final state may free the job. */
const struct job_move *lifecycle_move(struct schedd *schedd, struct job *job,
                                      const struct job_news *news);
/* Sets attributes, and leaves the state as it is. False if the ad would grow too large. */
bool lifecycle_edit(struct schedd *schedd, struct job *job, const struct classad *edits);
/* These two are for a job whose attempt has started. With no processes, it is no longer suspended.
 * Told twice, it notes that once. */
void lifecycle_note_usage(struct schedd *schedd, struct job *job, const struct usage *usage);
void lifecycle_note_suspension(struct schedd *schedd, struct job *job, int processes,
                               int64_t wall_s);
/* Whether a move has recorded the start of the job's attempt. */
bool lifecycle_has_started(struct schedd *schedd, struct job *job);

#endif
