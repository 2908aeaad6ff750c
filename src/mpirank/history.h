/* history.h - the outcomes that may differ from run to run: noted in one life of a rank, and
 * relived in the next. No I/O, no clock.
 *
 * Questions and clock readings are two sequences, so that a loop that does both still shrinks to
 * runs. Each history_take() ends both at the same moment of the rank's life. */
#ifndef XP_MPIRANK_HISTORY_H
#define XP_MPIRANK_HISTORY_H

#include "base/frame.h"

enum history_question { HISTORY_REQUESTS, HISTORY_PROBE };

enum history_answer {
    HISTORY_OPEN,     /* no earlier life got this far: find out, and note it */
    HISTORY_FAILED,   /* the poll found nothing */
    HISTORY_KNOWN,    /* the outcome is given */
    HISTORY_DIVERGED, /* an earlier life did something else here */
};

struct history_track {
    struct frame past;
    int64_t run_left; /* failures or repeated readings still to relive */
    int64_t run_made; /* those that are new, and not yet written */
};

/* Starts zeroed; ends with history_clear(). */
struct history {
    struct frame past;
    struct history_track questions;
    struct history_track clock;
    struct frame_buffer gathered;
    int64_t shown_us;
    int64_t read_us;
    int64_t haste; /* grows while the clock is read without a pause */
};

/* Borrows what history_take() gave in earlier lives, joined. */
void history_relive(struct history *history, const void *bytes, size_t size);
void history_clear(struct history *history);

/* If KNOWN, `found` has what was noted, for frame_get_int(), until `found->at == found->end`. */
enum history_answer history_recall(struct history *history, enum history_question question,
                                   struct frame *found);
enum history_answer history_recall_clock(struct history *history, int64_t *time_us);
/* NULL if none was noted. */
const char *history_recall_name(const struct history *history);

void history_note_failure(struct history *history);
void history_note_found(struct history *history, enum history_question question,
                        const int64_t *numbers, size_t count);
/* Returns the time to show, which never goes back. For a rank that does nothing but read the clock,
 * it moves in longer steps, of a millisecond at most. */
int64_t history_note_clock(struct history *history, int64_t now_us);
void history_note_name(struct history *history, const char *name);

/* Whether so much is noted that it should be taken now. */
bool history_is_full(const struct history *history);
/* What was noted since the last take. Valid until the next note. */
const void *history_take(struct history *history, size_t *size);

#endif
