/* budgets.h - how much of the schedd's time and memory each user has taken, and may yet take.
 *
 * A job that is past a limit here is held, with a reason that names it. Work that merely takes long
 * is done in slices, and followed by a rest. */
#ifndef XP_SCHEDD_BUDGETS_H
#define XP_SCHEDD_BUDGETS_H

#include "match/purse.h"
#include "schedd/queue.h"
#include "schedd/schedd.h"

/* A view is a class, or what a job's policy reads. */
enum {
    VIEW_MOST_BYTES = 1 << 20, /* of text */
    VIEW_FREE_BYTES = 4 << 10, /* of memory, so that ordinary jobs may all differ */
};

enum { NAMES_MOST_BYTES = 64 << 20 }; /* that a user brings, for as long as the schedd runs */

/* For the last, a job is removed instead: it has missed news that it must not run without. */
enum excess { EXCESS_NONE, EXCESS_STEPS, EXCESS_VIEW, EXCESS_VIEWS, EXCESS_SET, EXCESS_RIVALS };

/* Of one kind of work that is done in slices. Starts zeroed. */
struct pace {
    int64_t rested_ms;
};

/* It lasts as long as the schedd. */
struct budget {
    struct purse jobs;   /* for their own attributes */
    struct purse claims; /* for matching them with the claims at hand */
    struct pace filing;
    struct pace judging;
    struct pace answering;
    struct pace starting;
    struct pace rivalry;
    int64_t local_work; /* in the look at local jobs */
    int64_t local_look; /* that has this number */
    int64_t view_bytes;
    int64_t request_bytes; /* of submits and other requests that are not finished */
    int64_t flow_bytes;
    int64_t name_bytes_left;
};

struct budgets *budgets_new(void);
void budgets_free(struct budgets *budgets);
/* The owner is interned. */
struct budget *budget_of(const struct schedd *schedd, const char *owner);
/* Of the purse for jobs. */
struct spending budget_spend(const struct schedd *schedd, const char *owner);

/* If it is, there will be a turn when the rest is over. */
bool pace_is_resting(const struct pace *pace, const struct schedd *schedd);
/* A slice has gone that far beyond its usual length, as classad_work() counts. */
void pace_note_overrun(struct pace *pace, const struct schedd *schedd, int64_t work);

/* Counts the memory of a view with so much text, unless that would pass a limit. Its caller gives
 * back what *counted then says. */
enum excess budget_take_view(const struct schedd *schedd, struct budget *budget,
                             const struct classad *view, size_t text_bytes, int64_t *counted);
/* Fails, and counts nothing, if that would pass MAX_REQUEST_MEMORY_PER_USER. */
int budget_take_memory(const struct schedd *schedd, struct budget *budget, int64_t bytes,
                       struct xp_error *err);

/* A sentence, as a hold's reason. */
const char *excess_text(enum excess excess);
/* Has the job held or removed soon, if its state allows that. Accepts EXCESS_NONE. */
void budgets_note_excess(const struct schedd *schedd, const struct job *job, enum excess excess);
/* Whether that job is the last to have been noted, and is yet to be held. */
bool budgets_last_noted(const struct schedd *schedd, const struct job *job);
/* Holds a slice of those jobs. */
void budgets_hold_excessive(struct schedd *schedd);

#endif
