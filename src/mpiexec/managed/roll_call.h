/* roll_call.h - a machine manager's answer to the global manager's question of how it stands. */
#ifndef XP_MPIEXEC_MANAGED_ROLL_CALL_H
#define XP_MPIEXEC_MANAGED_ROLL_CALL_H

#include "mpiexec/post.h"

enum { ROLL_MOST_WAITERS = 8, ROLL_CALL_SIZE = 32 };

enum stance {
    STANCE_BUSY,
    STANCE_SPINNING, /* no rank does more than to poll */
    STANCE_STALLED,  /* nothing will happen there unless something comes */
};

struct waiter {
    int rank;
    char call[ROLL_CALL_SIZE]; /* empty for one that is not created, as it lacks an input */
    int peer;                  /* or RANK_ANY */
    int tag;
    bool is_replaying;
};

struct roll_answer {
    int64_t wave;
    int64_t activity; /* the same as before only if nothing has happened since */
    enum stance stance;
    int running;
    int blocked;
    int waiting;  /* to be created */
    bool is_full; /* of blocked ranks */
    bool is_empty;
    int waiter_count; /* the lowest ranks, unless it is busy */
    struct waiter waiters[ROLL_MOST_WAITERS];
};

/* Whether it can be sent away, as it was empty at the last call too and nothing has reached it
 * since. All that was routed to it has then gone back up. It keeps `empty_at`, which starts as 0.
 */
bool roll_answer_is_last(const struct roll_answer *answer, int64_t *empty_at);
/* Keeps the lowest ranks, in order. */
void roll_answer_add(struct roll_answer *answer, const struct waiter *waiter);
/* A whole POST_ANSWER. */
struct frame_buffer roll_answer_draft(int member, const struct roll_answer *answer);
struct roll_answer roll_answer_get(struct frame *in, int ranks);

#endif
